"""SAM 2's four networks, loaded once in a process. Once exported, a CPU needs no torch to run them."""

import threading
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tracklens.progress import Progress, silent
from tracklens.trackers.runtime import Network, onnx_network, resolve_device, torch_network
from tracklens.trackers.sam2.spec import SegmenterParameters
from tracklens.trackers.sam2.weights import FILES, download_model, local_model

if TYPE_CHECKING:
    import torch


class Networks(NamedTuple):
    """See the `forward` of `ImageEncoder`, `MemoryAttention`, `MaskDecoder` and `MemoryEncoder`."""

    encode: Network
    attend: Network
    decode: Network
    memorise: Network


_loaded: dict[tuple[Path, int, str, bool], Networks] = {}
_loading = threading.Lock()


def load_networks(parameters: SegmenterParameters, progress: Progress = silent) -> Networks:
    """The networks, downloaded and exported first if need be. Raises `ModelUnavailableError`."""
    device = resolve_device(parameters.device)
    while not _loading.acquire(timeout=0.1):
        progress("Waiting for SAM 2", 0, None)
    try:
        folder = local_model(parameters.model_folder) or download_model(progress)
        key = (folder, parameters.crop_side, device, parameters.int8)
        if key not in _loaded:
            _loaded[key] = _load(*key, progress)
        return _loaded[key]
    finally:
        _loading.release()


def _load(folder: Path, side: int, device: str, int8: bool, progress: Progress) -> Networks:
    @cache
    def modules() -> dict[str, "torch.nn.Module"]:
        from tracklens.trackers.sam2.export import build_modules

        return build_modules(folder, side)

    def write(name: str, path: Path) -> None:
        progress("Preparing SAM 2 for this computer (first use only)", len(networks), len(Networks._fields))
        from tracklens.trackers.sam2.export import write_onnx

        write_onnx(name, modules()[name], side, int8, path)

    sources = [folder / name for name in FILES]
    sources += [Path(__file__).with_name(name) for name in ("encoder.py", "heads.py", "export.py")]
    networks: list[Network] = []
    progress("Loading SAM 2", 0, None)
    for name in Networks._fields:
        if device == "cpu":
            label = f"sam2-{name}-{side}-{'int8' if int8 else 'float'}"
            networks.append(onnx_network(label, sources, partial(write, name)))
        else:
            networks.append(torch_network(modules()[name], device))
    return Networks(*networks)
