"""SAM 2's image encoder (Hiera and its neck), rearranged for small crops. The results are the same.

Tokens stay in one nested order from the patches to the mask (see `nested_order`), so that cutting windows,
pooling and upsampling are all reshapes.
"""

from typing import Any

import torch
from torch import Tensor, nn

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


def nested_order(side: int, stride: int) -> Tensor:
    """The row-major index of each token of a map, for an image of `side` pixels.

    Tokens 4i to 4i + 3 are the quarters of token i of the next coarser map; stride 32 is row-major.
    """
    cells, depth = side // 32, (32 // stride).bit_length() - 1
    axes = [cells, *[2] * depth]
    rows_and_columns = [axis for row in range(len(axes)) for axis in (row, row + len(axes))]
    return torch.arange((side // stride) ** 2).view(axes * 2).permute(rows_and_columns).flatten()


def linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    layer.weight, layer.bias = nn.Parameter(weight.contiguous()), nn.Parameter(bias.contiguous())
    return layer


def chained(first: Any, second: Any) -> nn.Linear:
    """Two linear layers, or 1 x 1 convolutions, as one."""
    outer = second.weight.flatten(1)
    return linear(outer @ first.weight.flatten(1), outer @ first.bias + second.bias)


def _pooled(tokens: Tensor) -> Tensor:
    return tokens.reshape(1, -1, 4, tokens.shape[-1]).amax(2)


def _window_bias(side: int, stride: int, window: int) -> Tensor:
    """Attention logits that keep each token to its window, with a last column for the padding.

    Hiera pads windows at the edge with zero tokens. These are all alike, so one token whose logit is raised
    by the log of their number stands for them all.
    """
    order, grid = nested_order(side, stride), side // stride
    windows = order // grid // window * grid + order % grid // window
    together = windows[:, None] == windows
    counts = torch.cat([together, window**2 - together.sum(1, keepdim=True)], 1)
    return counts.float().log().clamp(min=-1e4)


class Block(nn.Module):
    """One of Hiera's blocks, on the map of the given stride."""

    def __init__(self, block: Any, side: int, stride: int) -> None:
        super().__init__()
        attention, window = block.attn, block.window_size
        self.heads, self.pools = attention.num_attention_heads, block.query_stride is not None
        self.norm1, self.norm2, self.out = block.layer_norm1, block.layer_norm2, attention.proj
        self.shortcut = block.proj if self.pools else None
        self.mlp = nn.Sequential(block.mlp.proj_in, nn.GELU(), block.mlp.proj_out)
        weights, biases = attention.qkv.weight.chunk(3), attention.qkv.bias.chunk(3)
        self.query = linear(weights[0] * attention.scale, biases[0] * attention.scale)
        self.key, self.value = linear(weights[1], biases[1]), linear(weights[2], biases[2])
        nested = window > 0 and 32 % (window * stride) == 0
        self.windows = (side // stride // window) ** 2 if nested else 1
        self.window_bias = (
            nn.Buffer(_window_bias(side, stride, window)[:: 4 if self.pools else 1].contiguous())
            if window and not nested
            else None
        )

    def forward(self, tokens: Tensor) -> Tensor:
        normed = self.norm1(tokens)
        query = self.query(normed)
        if self.shortcut is not None:
            tokens, query = _pooled(self.shortcut(normed)), _pooled(query)
        if self.window_bias is not None:
            normed = torch.cat([normed, torch.zeros(1, 1, normed.shape[-1], device=normed.device)], 1)
        query, key, value = (
            x.reshape(self.windows, -1, self.heads, x.shape[-1] // self.heads)
            for x in (query, self.key(normed), self.value(normed))
        )
        logits = query.transpose(1, 2) @ key.permute(0, 2, 3, 1)
        if self.window_bias is not None:
            logits = logits + self.window_bias
        mixed = logits.softmax(-1) @ value.transpose(1, 2)
        tokens = tokens + self.out(mixed.transpose(1, 2).reshape(tokens.shape))
        result: Tensor = tokens + self.mlp(self.norm2(tokens))
        return result


class ImageEncoder(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        trunk, side = model.vision_encoder.backbone, model.image_size
        self.mean = nn.Buffer(255 * torch.tensor(IMAGENET_MEAN).view(3, 1, 1))
        self.gain = nn.Buffer(1 / (255 * torch.tensor(IMAGENET_STD).view(3, 1, 1)))
        self.patches = trunk.patch_embed.projection
        self.order = nn.Buffer(nested_order(side, 4))
        self.position = nn.Buffer(trunk._get_pos_embed((side // 4, side // 4)).flatten(1, 2)[:, self.order])
        stages, stride = [nn.Sequential()], 4
        for block in trunk.blocks:
            if block.query_stride:
                stages.append(nn.Sequential())
            stages[-1].append(Block(block, side, stride))
            stride *= 2 if block.query_stride else 1
        self.stages = nn.ModuleList(stages)
        top, coarse, middle, fine = model.vision_encoder.neck.convs
        self.necks = nn.ModuleList(
            [
                chained(fine, model.mask_decoder.conv_s0),
                chained(middle, model.mask_decoder.conv_s1),
                *(linear(conv.weight.flatten(1), conv.bias) for conv in (coarse, top)),
            ]
        )
        self.no_memory = model.no_memory_embedding

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """From RGB bytes: the features, the same marked as having no memory, and those at stride 8 and 4."""
        pixels = (image.permute(2, 0, 1)[None].float() - self.mean) * self.gain
        patches = self.patches(pixels).permute(0, 2, 3, 1).flatten(1, 2)
        tokens = patches.index_select(1, self.order) + self.position
        maps = []
        for stage, neck in zip(self.stages, self.necks, strict=True):
            tokens = stage(tokens)
            maps.append(neck(tokens))
        fine, middle, coarse, top = maps
        features = (coarse.reshape(1, -1, 4, coarse.shape[-1]) + top[:, :, None]).flatten(1, 2)
        return features, features + self.no_memory, middle, fine
