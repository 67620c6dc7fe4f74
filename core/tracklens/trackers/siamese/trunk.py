"""MobileNetV3-Large (Howard et al. 2019) down to stride 16.

The attribute names are those of the published ImageNet checkpoint, so that it loads as it is.
"""

from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional


class _Shape(NamedTuple):
    kernel: int
    expanded: int
    out: int
    stride: int = 1
    squeezed: int = 0


_STAGES = (
    (_Shape(3, 64, 24, stride=2), _Shape(3, 72, 24)),
    (_Shape(5, 72, 40, 2, squeezed=24), _Shape(5, 120, 40, squeezed=32), _Shape(5, 120, 40, squeezed=32)),
    (_Shape(3, 240, 80, stride=2), _Shape(3, 200, 80), _Shape(3, 184, 80), _Shape(3, 184, 80)),
    (_Shape(3, 480, 112, squeezed=120), _Shape(3, 672, 112, squeezed=168)),
)
CHANNELS = (24, 40, 112)
"""At strides 4, 8 and 16."""


class Depthwise(nn.Conv2d):
    def __init__(self, channels: int, kernel: int, stride: int = 1) -> None:
        super().__init__(channels, channels, kernel, stride, kernel // 2, groups=channels, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        if self.training and x.is_cpu and (self.stride[0] > 1 or self.kernel_size[0] > 3):
            # On a CPU these gradients take up to ten times as long in bfloat16.
            with torch.autocast("cpu", enabled=False):
                return super().forward(x.float()).to(x.dtype)
        return super().forward(x)


class _SqueezeExcite(nn.Module):
    def __init__(self, channels: int, squeezed: int) -> None:
        super().__init__()
        self.conv_reduce = nn.Conv2d(channels, squeezed, 1)
        self.conv_expand = nn.Conv2d(squeezed, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        summary = self.conv_reduce(x.mean((2, 3), keepdim=True)).relu()
        return x * functional.hardsigmoid(self.conv_expand(summary))


class _FirstBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv_dw, self.bn1 = Depthwise(16, 3), nn.BatchNorm2d(16)
        self.conv_pw, self.bn2 = nn.Conv2d(16, 16, 1, bias=False), nn.BatchNorm2d(16)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.bn2(self.conv_pw(self.bn1(self.conv_dw(x)).relu()))
        return x + y


class _InvertedResidual(nn.Module):
    def __init__(self, channels: int, shape: _Shape, activation: nn.Module) -> None:
        super().__init__()
        wide = shape.expanded
        self.conv_pw, self.bn1 = nn.Conv2d(channels, wide, 1, bias=False), nn.BatchNorm2d(wide)
        self.conv_dw, self.bn2 = Depthwise(wide, shape.kernel, shape.stride), nn.BatchNorm2d(wide)
        self.se = _SqueezeExcite(wide, shape.squeezed) if shape.squeezed else nn.Identity()
        self.conv_pwl, self.bn3 = nn.Conv2d(wide, shape.out, 1, bias=False), nn.BatchNorm2d(shape.out)
        self.activation = activation
        self.residual = shape.stride == 1 and channels == shape.out

    def forward(self, x: Tensor) -> Tensor:
        wide = self.activation(self.bn1(self.conv_pw(x)))
        wide = self.se(self.activation(self.bn2(self.conv_dw(wide))))
        y: Tensor = self.bn3(self.conv_pwl(wide))
        return x + y if self.residual else y


class Trunk(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.conv_stem, self.bn1 = nn.Conv2d(3, 16, 3, 2, 1, bias=False), nn.BatchNorm2d(16)
        self.blocks = nn.ModuleList([nn.Sequential(_FirstBlock())])
        channels = 16
        for depth, shapes in enumerate(_STAGES):
            stage = nn.Sequential()
            for shape in shapes:
                stage.append(_InvertedResidual(channels, shape, nn.ReLU() if depth < 2 else nn.Hardswish()))
                channels = shape.out
            self.blocks.append(stage)
        mean, deviation = 255 * torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
        self.register_buffer("mean", mean, persistent=False)
        self.register_buffer("scale", 1 / deviation, persistent=False)

    def train(self, mode: bool = True) -> Self:
        """The layers before stride 8 stay as ImageNet left them: they cost most and have least to learn."""
        super().train(mode)
        for layers in (self.conv_stem, self.bn1, self.blocks[0], self.blocks[1]):
            layers.eval().requires_grad_(False)
        return self

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Features at strides 4, 8 and 16 of RGB pictures, batch x 3 x height x width, from 0 to 255."""
        x = functional.hardswish(self.bn1(self.conv_stem((pictures - self.mean) * self.scale)))
        at_4 = self.blocks[1](self.blocks[0](x))
        at_8 = self.blocks[2](at_4)
        return at_4, at_8, self.blocks[4](self.blocks[3](at_8))
