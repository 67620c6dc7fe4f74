"""The training loop: seeded, resumable, and validated on objects that it never trains on."""

import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch.utils.data import DataLoader

from tracklens.errors import InputError, ModelUnavailableError
from tracklens.files import replacing
from tracklens.progress import Progress, silent
from tracklens.trackers.siamese.network import SiameseNetwork
from tracklens.training.footage import Footage
from tracklens.training.losses import measure
from tracklens.training.samples import Sample, Samples

BACKBONE = "timm/mobilenetv3_large_100.ra_in1k"
BACKBONE_REVISION = "96f46a1c52932f27492dff66c72378eb99b443a7"
TRUNK_RATE_SHARE = 0.25
"""The trunk learns more slowly than the heads, to keep what ImageNet taught it."""
VALIDATION_BATCHES = 8

Scores = dict[str, float]


@dataclass(frozen=True)
class Recipe:
    """All that decides the result. A checkpoint resumes only under the same recipe and data."""

    steps: int
    batch: int
    rate: float
    seed: int
    start: Path | None = None
    """Weights to go on from: a tracklens network or the ImageNet backbone, which is otherwise downloaded."""


def split(footage: Footage) -> tuple[list[str], list[str]]:
    """The objects to train on, and an eighth of the sequences (or else of the stills) to validate on."""
    names = sorted(footage.subjects, key=lambda name: zlib.crc32(name.encode()))
    if len(names) < 2:
        raise InputError(
            "Training needs at least two labelled objects, since one is set aside to validate on."
        )
    pool = [name for name in names if len(footage.subjects[name]) > 1] or names
    aside = pool[: math.ceil(len(pool) / 8)]
    return sorted(set(names) - set(aside)), aside


def train(
    footage: Footage,
    out: Path,
    recipe: Recipe,
    *,
    device: str = "cpu",
    workers: int = 0,
    save_every: int = 500,
    progress: Progress = silent,
    validated: Callable[[int, Scores], None] = lambda step, scores: None,
) -> None:
    """Write the weights to `out`. A checkpoint lies beside it until they are finished."""
    torch.manual_seed(recipe.seed)
    training, aside = split(footage)
    network = SiameseNetwork().train().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    heads = [p for name, p in network.named_parameters() if not name.startswith("trunk.")]
    optimiser = torch.optim.AdamW(
        [{"params": heads}, {"params": list(network.trunk.parameters())}], weight_decay=0.02, fused=True
    )
    checkpoint = out.with_name(out.name + ".checkpoint")
    identity = repr((asdict(recipe), zlib.crc32(repr(footage.subjects).encode())))
    if checkpoint.exists():
        done = _resume(checkpoint, identity, network, optimiser)
    else:
        done = 0
        _initialise(network, recipe.start)

    checks = Samples(footage, aside, seed=0, augment=False)
    held_out = list(_batches(checks, range(VALIDATION_BATCHES), recipe.batch, device, workers))
    batches = _batches(
        Samples(footage, training, recipe.seed), range(done, recipe.steps), recipe.batch, device, workers
    )
    for step, batch in enumerate(batches, done + 1):
        warm_up = min(1, 25 * step / recipe.steps)
        rate = recipe.rate * warm_up * (1 + math.cos(math.pi * (step - 1) / recipe.steps)) / 2
        for group, share in zip(optimiser.param_groups, (1, TRUNK_RATE_SHARE), strict=True):
            group["lr"] = rate * share
        optimiser.zero_grad()
        torch.autograd.backward(measure(network, batch)["loss"])
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        optimiser.step()
        if step % save_every == 0 or step == recipe.steps:
            _save(checkpoint, _state(network, optimiser), {"identity": identity, "step": str(step)})
            validated(step, _validate(network, held_out))
        progress("Training", step, recipe.steps)
    _save(out, network.state_dict(), {"backbone": BACKBONE})
    checkpoint.unlink()


def _batches(samples: Samples, steps: range, size: int, device: str, workers: int) -> Iterator[Sample]:
    indices = [range(step * size, (step + 1) * size) for step in steps]
    loader = DataLoader(
        samples,
        batch_sampler=indices,  # type: ignore[arg-type]
        num_workers=workers,
        pin_memory=device == "cuda",
        worker_init_fn=_one_thread,
        multiprocessing_context="spawn" if workers else None,
    )
    for batch in loader:
        yield Sample._make(field.to(device, non_blocking=True) for field in batch)


def _one_thread(worker: int) -> None:
    cv2.setNumThreads(1)


def _validate(network: SiameseNetwork, batches: list[Sample]) -> Scores:
    network.eval()
    with torch.no_grad():
        measured = [measure(network, batch) for batch in batches]
    network.train()
    return {name: sum(float(one[name]) for one in measured) / len(measured) for name in measured[0]}


def _initialise(network: SiameseNetwork, start: Path | None) -> None:
    try:
        weights = load_file(
            start or hf_hub_download(BACKBONE, "model.safetensors", revision=BACKBONE_REVISION)
        )
        if "conv_stem.weight" in weights:
            network.trunk.load_state_dict({name: weights[name] for name in network.trunk.state_dict()})
        else:
            network.load_state_dict(weights)
    except Exception as error:  # Downloading and loading have many error types, and the remedy is the same.
        raise ModelUnavailableError(
            f"Could not start from {start or BACKBONE}: {str(error).splitlines()[0]}\n"
            f"--start takes tracklens weights, or the model.safetensors of {BACKBONE}."
        ) from error


def _state(network: SiameseNetwork, optimiser: torch.optim.Optimizer) -> dict[str, torch.Tensor]:
    moments = optimiser.state_dict()["state"]
    return network.state_dict() | {
        f"{index}/{name}": value for index, state in moments.items() for name, value in state.items()
    }


def _save(path: Path, tensors: dict[str, torch.Tensor], metadata: dict[str, str]) -> None:
    with replacing(path) as draft:
        save_file({name: value.cpu().contiguous() for name, value in tensors.items()}, draft, metadata)


def _resume(
    checkpoint: Path, identity: str, network: SiameseNetwork, optimiser: torch.optim.Optimizer
) -> int:
    with safe_open(checkpoint, "pt") as file:
        metadata = file.metadata()
    if metadata["identity"] != identity:
        raise InputError(
            f"{checkpoint} is from a run with other data or settings. Delete it, or choose another --out."
        )
    tensors = load_file(checkpoint)
    network.load_state_dict({name: tensors.pop(name) for name in network.state_dict()})
    state = optimiser.state_dict()
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    for key, value in tensors.items():
        index, name = key.split("/")
        # The fused optimiser needs each moment laid out in memory as its parameter is.
        laid_out = (
            torch.empty_like(parameters[int(index)]).copy_(value)
            if value.shape == parameters[int(index)].shape
            else value
        )
        state["state"].setdefault(int(index), {})[name] = laid_out
    optimiser.load_state_dict(state)
    return int(metadata["step"])
