"""Finds SAM 2.1's files: in the user's folder, in Hugging Face's cache, or by downloading them."""

import os
import threading
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub import constants
from tqdm import tqdm

from tracklens.errors import ModelUnavailableError
from tracklens.progress import Cancelled, Progress

REPOSITORY = "facebook/sam2.1-hiera-tiny"
REVISION = "de431c4043854a71d8101e17995dfe596bf101a5"
"""The commit that the trackers were measured with. A later upload changes nobody's boxes."""
FILES = ("config.json", "model.safetensors")
FOLDER_VARIABLE = "TRACKLENS_SAM2_FOLDER"
_POLL_SECONDS = 0.1


def unavailable(cause: str) -> ModelUnavailableError:
    return ModelUnavailableError(
        f"SAM 2 is not available: {cause}\n"
        f"Put {' and '.join(FILES)} from huggingface.co/{REPOSITORY} in a folder and name it in the "
        f"parameter model_folder or in {FOLDER_VARIABLE}, "
        "or choose the tracker siamfc-redetect, which needs no download."
    )


def local_model(chosen_folder: str) -> Path | None:
    """The folder that holds the model's files, or None if they must be downloaded. It uses no network."""
    if chosen := chosen_folder or os.environ.get(FOLDER_VARIABLE):
        folder = Path(chosen).expanduser()
        if missing := [name for name in FILES if not (folder / name).is_file()]:
            raise unavailable(f"there is no {' and no '.join(missing)} in {folder}.")
        return folder
    cached = [huggingface_hub.try_to_load_from_cache(REPOSITORY, name, revision=REVISION) for name in FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    return None


def download_model(progress: Progress) -> Path:
    """Fetch the files into Hugging Face's cache, and give their folder."""
    download = _Download()
    progress(*download.report)
    download.start()
    try:
        while download.is_alive():
            download.join(_POLL_SECONDS)
            progress(*download.report)
    finally:
        download.unwanted.set()
        download.join(_POLL_SECONDS * 10)
    if download.folder is None:
        raise unavailable(f"the download failed. {download.failure}")
    return download.folder


class _Download(threading.Thread):
    """A thread of its own, since on a stalled line the hub retries for minutes and reports nothing."""

    def __init__(self) -> None:
        super().__init__(name="tracklens download", daemon=True)
        self.report: tuple[str, int, int | None] = ("Downloading SAM 2", 0, None)
        self.unwanted = threading.Event()
        self.folder: Path | None = None
        self.failure: BaseException | None = None

    def run(self) -> None:
        # Xet cannot be stopped from its reports, and the default is one report for each 10 MB.
        constants.HF_HUB_DISABLE_XET = True
        constants.DOWNLOAD_CHUNK_SIZE = 2**17
        constants.HF_HUB_DISABLE_TELEMETRY = True  # It would fetch and send more than the files need.
        try:
            # Without a network this fails at once, where the download would retry for 23 seconds.
            huggingface_hub.get_hf_file_metadata(
                huggingface_hub.hf_hub_url(REPOSITORY, FILES[0], revision=REVISION),
                timeout=constants.HF_HUB_ETAG_TIMEOUT,
            )
            paths = [self._fetch(name) for name in FILES]
            self.folder = paths[-1].parent
        except Exception as error:  # The hub, its HTTP client and the disk share no base class.
            self.failure = error.__cause__ or error

    def _fetch(self, name: str) -> Path:
        download = self

        class Bar(tqdm):  # type: ignore[misc]
            def __init__(self, **options: Any) -> None:
                super().__init__(**options | {"disable": True})

            def update(self, n: int = 1) -> None:
                if download.unwanted.is_set():
                    raise Cancelled
                self.n += n
                if size := round((self.total or 0) / 1e6):
                    download.report = f"Downloading SAM 2 ({size} MB)", round(self.n / 1e6), size

        return Path(huggingface_hub.hf_hub_download(REPOSITORY, name, revision=REVISION, tqdm_class=Bar))
