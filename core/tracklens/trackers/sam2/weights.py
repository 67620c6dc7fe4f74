"""Finds SAM 2.1's files: in the user's folder, in Hugging Face's cache, or by downloading them."""

import io
import os
from pathlib import Path
from typing import Any

import huggingface_hub
from tqdm import tqdm

from tracklens.errors import ModelUnavailableError
from tracklens.progress import Cancelled, Progress

REPOSITORY = "facebook/sam2.1-hiera-tiny"
FILES = ("config.json", "model.safetensors")
FOLDER_VARIABLE = "TRACKLENS_SAM2_FOLDER"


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
    cached = [huggingface_hub.try_to_load_from_cache(REPOSITORY, name) for name in FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    return None


def download_model(progress: Progress) -> Path:
    """Fetch the files into Hugging Face's cache, and give their folder."""

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def update(self, n: int = 1) -> None:
            self.n += n
            if megabytes := round((self.total or 0) / 1e6):
                progress(f"Downloading SAM 2 ({megabytes} MB)", round(self.n / 1e6), megabytes)

    # Xet reports from threads of its own, where raising `Cancelled` would not stop it.
    huggingface_hub.constants.HF_HUB_DISABLE_XET = True
    progress("Downloading SAM 2", 0, None)
    try:
        paths = [huggingface_hub.hf_hub_download(REPOSITORY, name, tqdm_class=Bar) for name in FILES]
    except Cancelled:
        raise
    except Exception as error:  # The hub, its HTTP client and the disk share no base class.
        raise unavailable(f"the download failed. {error.__cause__ or error}") from error
    return Path(paths[-1]).parent
