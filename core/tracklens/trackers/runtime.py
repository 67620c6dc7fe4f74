"""Runs a torch network: through ONNX Runtime on a CPU, where that is faster, and through torch on a GPU."""

import hashlib
import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import onnxruntime
from numpy.typing import NDArray

from tracklens.cores import thread_limit
from tracklens.errors import InputError
from tracklens.files import cache_folder, replacing
from tracklens.trackers.apart import before_slow_work

if TYPE_CHECKING:
    import torch

Network: TypeAlias = Callable[..., list[NDArray[Any]]]
"""Takes arrays and gives a list of arrays. Safe to call from several threads."""

KEPT_EXPORTS = 4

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


def onnx_network(
    name: str, sources: list[Path], write: Callable[[Path], None], *, one_thread: bool = False
) -> Network:
    """The network that `write` exports. It is cached for as long as `sources`, its code and weights, last."""
    digest = hashlib.sha256(b"".join(map(_stamp, sources)) + onnxruntime.__version__.encode()).hexdigest()
    path = cache_folder("networks") / f"{name}-{digest[:16]}.onnx"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1 if one_thread else thread_limit() or 0
    # Spinning threads would take the cores from the decoder and the window between calls.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 4
    load = partial(onnxruntime.InferenceSession, path, options, providers=["CPUExecutionProvider"])
    try:
        session = load()
    except Exception:  # The file is missing or damaged, and ONNX Runtime's errors share no base class.
        before_slow_work()
        with replacing(path) as draft:
            write(draft)
        # Each release and each set of weights would otherwise leave its copy behind.
        for old in sorted(path.parent.glob(f"{name}-*"), key=os.path.getmtime)[:-KEPT_EXPORTS]:
            old.unlink(missing_ok=True)
        session = load()
    names = [given.name for given in session.get_inputs()]
    return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))


def _stamp(path: Path) -> bytes:
    """Code is known by its text, which outlasts an install. Weights take too long to read."""
    status = path.stat()
    return (
        path.read_bytes()
        if status.st_size < 10_000_000
        else repr((status.st_size, status.st_mtime_ns)).encode()
    )


def export_onnx(
    module: "torch.nn.Module", example: Sequence["torch.Tensor"], varying: Iterable[int], path: Path
) -> None:
    """`varying` are the positions of the inputs whose first axis may have any length."""
    import torch

    names = [f"input{position}" for position in range(len(example))]
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        # Tracing takes a fraction of the time of torch.export, and a new user is waiting.
        torch.onnx.export(
            module.eval(),
            tuple(example),
            path,
            dynamo=False,
            opset_version=20,
            input_names=names,
            dynamic_axes={names[position]: [0] for position in varying},
        )
