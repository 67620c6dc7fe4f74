"""The one network behind the Siamese trackers: a shared trunk, and heads for SiamFC, SINT and the box.

Boxes here are `x, y, w, h` in the pixels of the crop.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tracklens.trackers.siamese.layout import (
    COARSE_STRIDE,
    FINE_STRIDE,
    KERNEL_CELLS,
    SEARCH_SIZE,
    TEMPLATE_SIZE,
)
from tracklens.trackers.siamese.trunk import CHANNELS, Depthwise, Trunk

EMBEDDING_CHANNELS = 32
TOKEN_CHANNELS = 96
ROI_BINS = 4


class Features(NamedTuple):
    at_4: Tensor
    at_8: Tensor
    at_16: Tensor


def _pointwise(channels: int, out: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(channels, out, 1, bias=False), nn.BatchNorm2d(out))


def _separable(channels: int, out: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(Depthwise(channels, kernel, stride), *_pointwise(channels, out))


def _coverage(start: Tensor, length: Tensor, cells: int, stride: int) -> Tensor:
    """How much of each cell of a row lies within each interval: (...) to (..., cells)."""
    edges = torch.arange(cells, device=start.device) * stride - stride / 2 + 0.5
    low = torch.maximum(start[..., None], edges)
    high = torch.minimum((start + length)[..., None], edges + stride)
    return (high - low).clamp(min=0) / stride


def _box_mask(boxes: Tensor, cells: int, stride: int) -> Tensor:
    x, y, w, h = boxes.unbind(-1)
    return _coverage(y, h, cells, stride)[:, None, :, None] * _coverage(x, w, cells, stride)[:, None, None, :]


class SiamFcHead(nn.Module):
    """The embedding phi, and its cross-correlation (equations 1 and 2)."""

    def __init__(self) -> None:
        super().__init__()
        self.fine, self.coarse = _pointwise(CHANNELS[1], 64), _pointwise(CHANNELS[2], 64)
        self.mix = nn.Sequential(nn.ReLU(), _separable(64, 64), nn.ReLU(), _separable(64, EMBEDDING_CHANNELS))
        self.gain = nn.Parameter(torch.tensor(12.0))
        self.bias = nn.Parameter(torch.tensor(-4.0))

    def forward(self, features: Features) -> Tensor:
        coarse = functional.interpolate(self.coarse(features.at_16), scale_factor=2.0)
        return functional.normalize(self.mix(self.fine(features.at_8) + coarse).float(), dim=1)

    def kernels(self, embeddings: Tensor, boxes: Tensor) -> Tensor:
        """The middle of each template's embedding, weighted to respond with a mean cosine over the box."""
        cells = TEMPLATE_SIZE // FINE_STRIDE
        middle = slice((cells - KERNEL_CELLS) // 2, (cells + KERNEL_CELLS) // 2)
        weights = _box_mask(boxes, cells, FINE_STRIDE)[..., middle, middle] + 0.05
        return embeddings[..., middle, middle] * weights / weights.sum((2, 3), keepdim=True)

    def correlate(self, embeddings: Tensor, kernels: Tensor) -> Tensor:
        """Each search embedding against its own kernels, batch x kernels x channels x side x side."""
        batch, _, rows, columns = embeddings.shape
        count, side = kernels.shape[1], KERNEL_CELLS
        # A product for each row of the kernel and a sum along diagonals is much faster than a convolution.
        padded = functional.pad(embeddings, (side // 2,) * 4)
        strips = torch.cat([padded[:, :, row : row + rows + 1] for row in range(side)], 1).flatten(2)
        taps = kernels.permute(0, 4, 1, 3, 2).reshape(batch, side * count, -1)
        products = (taps @ strips).view(batch, side, count, rows + 1, columns + side)
        shifted = [products[:, column, ..., column : column + columns + 1] for column in range(side)]
        return torch.stack(shifted).sum(0)

    def logits(self, responses: Tensor) -> Tensor:
        return self.gain * responses + self.bias


class SintHead(nn.Module):
    """Describes boxes by the early layers, whose colour and texture tell look-alikes apart (equation 6)."""

    def __init__(self) -> None:
        super().__init__()
        self.finest = nn.Sequential(_pointwise(CHANNELS[0], 48), nn.ReLU(), _separable(48, 64, stride=2))
        self.fine = _pointwise(CHANNELS[1], 64)
        self.mix = nn.Sequential(nn.ReLU(), _separable(64, 64), nn.ReLU(), _separable(64, EMBEDDING_CHANNELS))

    def forward(self, at_4: Tensor, at_8: Tensor, boxes: Tensor) -> Tensor:
        """A unit vector for each of batch x count boxes."""
        embedding = self.mix(self.finest(at_4) + self.fine(at_8)).float()
        return functional.normalize(roi_pool(embedding, boxes).flatten(2), dim=2)


def roi_pool(embedding: Tensor, boxes: Tensor) -> Tensor:
    """The mean over each bin of each box: batch x count x bin rows x channels x bin columns."""
    batch, channels, rows, columns = embedding.shape
    x, y, w, h = boxes[..., None].unbind(-2)
    bins = torch.arange(ROI_BINS, device=boxes.device) / ROI_BINS
    down = _coverage(y + h * bins, h / ROI_BINS, rows, FINE_STRIDE) / (h / ROI_BINS)[..., None]
    across = _coverage(x + w * bins, w / ROI_BINS, columns, FINE_STRIDE) / (w / ROI_BINS)[..., None]
    bands = down.flatten(1, 2) @ embedding.transpose(1, 2).flatten(2)
    pooled = bands.view(batch, -1, ROI_BINS * channels, columns) @ across.transpose(2, 3)
    return pooled.view(batch, -1, ROI_BINS, channels, ROI_BINS) * FINE_STRIDE**2


class _Attend(nn.Module):
    """Each cell of the search region looks at the templates, then at its neighbours."""

    HEADS = 3

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key_value = _pointwise(width, width), _pointwise(width, 2 * width)
        self.merge = _pointwise(2 * width, width)
        self.local = nn.Sequential(_pointwise(width, 2 * width), nn.ReLU(), _separable(2 * width, width, 5))

    def forward(self, x: Tensor, keys_values: Tensor) -> Tensor:
        batch, width, rows, columns = x.shape
        keys, values = keys_values.reshape(batch, 2, self.HEADS, width // self.HEADS, -1).unbind(1)
        queries = self.query(x).reshape(batch, self.HEADS, -1, rows * columns)
        attention = (queries.transpose(2, 3) @ keys * (width // self.HEADS) ** -0.5).softmax(-1)
        seen = (values @ attention.transpose(2, 3)).reshape(x.shape)
        merged: Tensor = x + self.merge(torch.cat([seen, seen * queries.reshape(x.shape)], 1))
        mixed: Tensor = self.local(merged)
        return merged + mixed


class BoxHead(nn.Module):
    """Gives the target's box and its worth from every cell: one pass in place of a search over scales."""

    def __init__(self) -> None:
        super().__init__()
        width = TOKEN_CHANNELS
        self.fine, self.coarse = _separable(CHANNELS[1], width, stride=2), _pointwise(CHANNELS[2], width)
        self.place = nn.Sequential(nn.Conv2d(5, width, 1), nn.ReLU(), nn.Conv2d(width, width, 1))
        self.layers = [_Attend(width) for _ in range(3)]
        self.attend = nn.ModuleList(self.layers)
        self.out = nn.Sequential(nn.ReLU(), _separable(width, width, 5), nn.ReLU(), nn.Conv2d(width, 5, 1))

    def _tokens(self, features: Features) -> Tensor:
        tokens: Tensor = self.fine(features.at_8) + self.coarse(features.at_16)
        return tokens

    def memory(self, features: Features, boxes: Tensor) -> Tensor:
        """What each layer needs of each template: batch x layers x channels x cells."""
        cells = TEMPLATE_SIZE // COARSE_STRIDE
        x, y, w, h = boxes[..., None, None, None].unbind(1)
        across, down = _cell_centres(cells, boxes.device)
        sides = torch.cat([across - x, down - y, x + w - across, y + h - down], 1) / (TEMPLATE_SIZE / 2)
        tokens = self._tokens(features)
        tokens = tokens + self.place(torch.cat([sides, _box_mask(boxes, cells, COARSE_STRIDE)], 1))
        return torch.stack([layer.key_value(tokens).flatten(2) for layer in self.layers], 1)

    def forward(self, features: Features, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of the expected IoU, batch x rows x columns, and boxes, batch x rows x columns x 4."""
        x = self._tokens(features)
        for depth, layer in enumerate(self.layers):
            x = layer(x, memory[:, depth])
        out = self.out(x).float()
        left, top, right, bottom = (functional.softplus(out[:, 1:]) * (TEMPLATE_SIZE / 3)).unbind(1)
        across, down = _cell_centres(SEARCH_SIZE // COARSE_STRIDE, x.device)
        return out[:, 0] - 4, torch.stack([across - left, down - top, left + right, top + bottom], -1)


def _cell_centres(cells: int, device: torch.device) -> tuple[Tensor, ...]:
    centres = torch.arange(cells, device=device) * COARSE_STRIDE + 0.5
    return torch.meshgrid(centres, centres, indexing="xy")


class SiameseNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk, self.siamfc, self.sint, self.box = Trunk(), SiamFcHead(), SintHead(), BoxHead()

    def forward(self, pictures: Tensor) -> Features:
        """`pictures` are RGB, batch x height x width x 3, from 0 to 255."""
        return Features(*self.trunk(pictures.permute(0, 3, 1, 2).float()))
