"""The trained network as trackers use it: frames and frame boxes in, arrays out."""

import math
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tracklens.errors import ModelUnavailableError
from tracklens.geometry import Box, Frame, crop
from tracklens.progress import Progress
from tracklens.trackers import runtime
from tracklens.trackers.correlation import CorrelationFilter
from tracklens.trackers.kernel import Floats, compiling
from tracklens.trackers.siamese.layout import (
    COARSE_STRIDE,
    SEARCH_SIZE,
    TEMPLATE_SIZE,
    template_region,
    to_crop,
    to_frame,
)
from tracklens.trackers.siamese.spec import NetworkParameters

_GRAPHS = ("learn", "search", "describe")


class Template(NamedTuple):
    """The target on one frame, as each head needs it."""

    kernel: Floats
    descriptor: Floats
    memory: Floats


class Search(NamedTuple):
    """What the network saw in one square region of a frame."""

    region: Box
    responses: Floats
    """SiamFC's response to each kernel, from -1 to 1."""
    quality: Floats
    """The IoU that each coarse cell expects of its box."""
    boxes: Floats
    embedding: Floats
    at_4: Floats
    at_8: Floats

    @property
    def prominence(self) -> float:
        """The logarithm of how far the templates' peak stands out. A flat target matches all alike."""
        ranked = np.sort(self.responses[0] + self.responses.max(0), axis=None) / 2
        return math.log(ranked[-1] - ranked[len(ranked) * 7 // 8] + 0.005)

    def box_at(self, x: float, y: float) -> tuple[Box, float]:
        """The box head's answer, with its expected IoU, for an object near this point of the frame."""
        point = to_crop((x, y, 0, 0), self.region, SEARCH_SIZE)[:2]
        column, row = np.clip(np.rint(point / COARSE_STRIDE), 0, len(self.quality) - 1).astype(int)
        near = np.s_[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
        quality = self.quality[near].ravel().astype(np.float64)
        votes = (quality + 1e-6) ** 4
        box = votes @ self.boxes[near].reshape(-1, 4) / votes.sum()
        return Box(*to_frame(box, self.region, SEARCH_SIZE).tolist()), float(quality.max())


class SiameseModel:
    def __init__(self, weights: Path, device: str, one_thread: bool = False) -> None:
        networks = (_network(weights, device, name, one_thread) for name in _GRAPHS)
        self._learn, self._search, self._describe = networks

    def learn(self, frame: Frame, box: Box) -> Template:
        region = template_region(box)
        picture = crop(frame, region, TEMPLATE_SIZE, TEMPLATE_SIZE)
        return Template(*self._learn(picture, to_crop(box, region, TEMPLATE_SIZE)))

    def search(self, frame: Frame, region: Box, kernels: Floats, first: Template, recent: Template) -> Search:
        picture = crop(frame, region, SEARCH_SIZE, SEARCH_SIZE)
        memory = np.concatenate([first.memory, recent.memory], -1)
        return Search(region, *self._search(picture, kernels, memory))

    def describe(self, search: Search, boxes: ArrayLike) -> Floats:
        """SINT's unit vector for each frame box, from the trunk features that the search already has."""
        return self._describe(search.at_4, search.at_8, to_crop(boxes, search.region, SEARCH_SIZE))[0]


def load_model(parameters: NetworkParameters, *, one_thread: bool = False) -> SiameseModel:
    """`one_thread` is for a caller that has other work for the next core."""
    return SiameseModel(parameters.weights_file(), runtime.resolve_device(parameters.device), one_thread)


def prepare(parameters: NetworkParameters, progress: Progress, *, one_thread: bool = False) -> None:
    weights, device = parameters.weights_file(), runtime.resolve_device(parameters.device)
    for done, name in enumerate(_GRAPHS):
        progress("Preparing the Siamese network", done, len(_GRAPHS))
        _network(weights, device, name, one_thread)
    with compiling(progress):
        CorrelationFilter(np.ones((8, 8, 2), np.float32), (4, 4))


def _network(weights: Path, device: str, name: str, one_thread: bool) -> runtime.Network:
    if not weights.is_file():
        raise ModelUnavailableError(f"There is no weights file at {weights}.")
    return _loaded(weights, weights.stat().st_mtime_ns, device, name, one_thread)


@cache
def _loaded(weights: Path, written: int, device: str, name: str, one_thread: bool) -> runtime.Network:
    if device == "cpu":
        code = [Path(__file__).with_name(f"{module}.py") for module in ("trunk", "network", "graphs")]
        write = partial(_export, weights, name)
        return runtime.onnx_network(f"siamese-{name}", [weights, *code], write, one_thread=one_thread)
    from tracklens.trackers.siamese.graphs import load_graphs

    return runtime.torch_network(load_graphs(weights)[name], device)


def _export(weights: Path, name: str, path: Path) -> None:
    # Imported late: once the exported network is cached, tracking on a CPU starts without torch.
    from tracklens.trackers.siamese.graphs import export_graph

    export_graph(weights, name, path)
