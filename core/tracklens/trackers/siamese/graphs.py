"""The network cut into the calls that a tracker makes, each from arrays to arrays."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from tracklens.errors import ModelUnavailableError
from tracklens.trackers.runtime import export_onnx
from tracklens.trackers.siamese.layout import SEARCH_SIZE, TEMPLATE_SIZE
from tracklens.trackers.siamese.network import SiameseNetwork


class _Graph(nn.Module):
    def __init__(self, network: SiameseNetwork) -> None:
        super().__init__()
        self.network = network


class _Learn(_Graph):
    def forward(self, picture: Tensor, box: Tensor) -> tuple[Tensor, ...]:
        net, boxes = self.network, box[None]
        features = net(picture[None])
        return (
            net.siamfc.kernels(net.siamfc(features), boxes)[0],
            net.sint(features.at_4, features.at_8, boxes[None])[0, 0],
            net.box.memory(features, boxes)[0],
        )


class _Search(_Graph):
    def forward(self, picture: Tensor, kernels: Tensor, memory: Tensor) -> tuple[Tensor, ...]:
        net = self.network
        features = net(picture[None])
        embedding = net.siamfc(features)
        logits, boxes = net.box(features, memory[None])
        responses = net.siamfc.correlate(embedding, kernels[None])
        return responses[0], logits[0].sigmoid(), boxes[0], embedding[0], features.at_4, features.at_8


class _Describe(_Graph):
    def forward(self, at_4: Tensor, at_8: Tensor, boxes: Tensor) -> tuple[Tensor, ...]:
        return (self.network.sint(at_4, at_8, boxes[None])[0],)


def load_graphs(weights: Path) -> dict[str, nn.Module]:
    network = SiameseNetwork()
    try:
        network.load_state_dict(load_file(weights))
    except (SafetensorError, RuntimeError) as error:
        raise ModelUnavailableError(f"{weights} does not hold weights made by `tracklens train`.") from error
    network.eval().requires_grad_(False)
    return {"learn": _Learn(network), "search": _Search(network), "describe": _Describe(network)}


def export_graph(weights: Path, name: str, path: Path) -> None:
    graphs = load_graphs(weights)
    template, search = (
        torch.zeros(size, size, 3, dtype=torch.uint8) for size in (TEMPLATE_SIZE, SEARCH_SIZE)
    )
    box = torch.tensor([32.0, 32, 64, 64])
    kernel, _, memory = graphs["learn"](template, box)
    searched = (search, torch.stack([kernel] * 3), torch.cat([memory] * 2, -1))
    *_, at_4, at_8 = graphs["search"](*searched)
    example, varying = {
        "learn": ((template, box), []),
        "search": (searched, [1]),
        "describe": ((at_4, at_8, torch.stack([box] * 3)), [2]),
    }[name]
    export_onnx(graphs[name], example, varying, path)
