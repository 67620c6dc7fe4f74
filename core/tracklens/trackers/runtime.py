"""Runs a torch network: through ONNX Runtime on a CPU, where that is faster, and through torch on a GPU."""

import hashlib
import logging
import os
import warnings
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import onnxruntime
from numpy.typing import NDArray

from tracklens.errors import InputError
from tracklens.files import cache_folder, replacing
from tracklens.trackers.apart import before_export

if TYPE_CHECKING:
    import torch

Network: TypeAlias = Callable[..., list[NDArray[Any]]]
"""Takes arrays and gives a list of arrays. Safe to call from several threads."""

onnxruntime.disable_telemetry_events()  # Windows builds have a channel of their own.


def resolve_device(device: str) -> str:
    """`device` as torch names it, with "auto" decided."""
    if device == "cpu" or (device == "auto" and version("torch").endswith("+cpu")):
        return "cpu"  # Known without the second that importing torch takes.
    import torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if device == "auto":
        return next((name for name, found in present.items() if found), "cpu")
    if not present[device]:
        raise InputError(
            f"This machine has no {device} device that torch can use; set device to cpu or auto."
        )
    return device


def torch_network(module: "torch.nn.Module", device: str) -> Network:
    import torch

    module = module.eval().to(device)

    def run(*inputs: NDArray[Any]) -> list[NDArray[Any]]:
        with torch.inference_mode():
            return [out.cpu().numpy() for out in module(*(torch.tensor(x, device=device) for x in inputs))]

    return run


def onnx_network(name: str, sources: list[Path], write: Callable[[Path], None]) -> Network:
    """The network that `write` exports. It is cached for as long as `sources`, its code and weights, last."""
    stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in sources]
    digest = hashlib.sha256(repr((stamps, onnxruntime.__version__)).encode()).hexdigest()[:16]
    path = cache_folder("networks") / f"{name}-{digest}.onnx"
    if not path.exists():
        before_export()
        with replacing(path) as draft:
            write(draft)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", 0))
    # Spinning threads would take the cores from the decoder and the window between calls.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    names = [given.name for given in session.get_inputs()]
    return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))


def export_onnx(
    module: "torch.nn.Module", example: tuple["torch.Tensor", ...], path: Path, dynamic_shapes: Any = None
) -> None:
    import torch

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.eval(), example, path, dynamic_shapes=dynamic_shapes, external_data=False, verbose=False
        )
