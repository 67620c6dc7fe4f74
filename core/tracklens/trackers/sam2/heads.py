"""SAM 2's memory attention, mask decoder and memory encoder, as stateless modules on nested tokens."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.models.sam2_video.modeling_sam2_video import get_1d_sine_pe

from tracklens.trackers.sam2.encoder import chained, linear, nested_order


def _tokens(feature_map: Tensor) -> Tensor:
    """A map at stride 16, shaped 1 x channels x height x width, as nested tokens."""
    order = nested_order(16 * feature_map.shape[-1], 16)
    return feature_map.flatten(2).transpose(1, 2)[:, order].contiguous()


def _paired(layer: Any, gain: float = 1.0) -> nn.Linear:
    """`layer` with its even outputs before its odd ones, so that rotating the pairs swaps two halves."""
    order = torch.arange(layer.out_features).view(-1, 2).T.flatten()
    return linear(gain * layer.weight[order], gain * layer.bias[order])


def _rotated(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    half = cos.shape[-1] // 2
    return x * cos + torch.cat([x[..., half:], x[..., :half]], -1) * sin


class MemoryLayer(nn.Module):
    def __init__(self, layer: Any) -> None:
        super().__init__()
        own, cross = layer.self_attn, layer.cross_attn_image
        self.norm1, self.norm2 = layer.layer_norm1, layer.layer_norm2
        self.own_query, self.own_key = _paired(own.q_proj, own.scaling), _paired(own.k_proj)
        self.query, self.key = _paired(cross.q_proj, cross.scaling), _paired(cross.k_proj)
        # With one head, whose weights sum to 1, values can be projected after mixing, while still narrow.
        self.own_out, self.out = chained(own.v_proj, own.o_proj), chained(cross.v_proj, cross.o_proj)
        self.mlp = nn.Sequential(layer.layer_norm3, layer.linear1, nn.ReLU(), layer.linear2)

    def forward(
        self, tokens: Tensor, memories: Tensor, pointers: Tensor, values: Tensor, cos: Tensor, sin: Tensor
    ) -> Tensor:
        normed = self.norm1(tokens)
        query, key = _rotated(self.own_query(normed), cos, sin), _rotated(self.own_key(normed), cos, sin)
        tokens = tokens + self.own_out((query @ key.transpose(1, 2)).softmax(-1) @ normed)
        query = _rotated(self.query(self.norm2(tokens)), cos, sin)
        key = _rotated(self.key(memories), cos, sin).reshape(1, -1, cos.shape[-1])
        key = torch.cat([key, self.key(pointers)], 1)
        tokens = tokens + self.out((query @ key.transpose(1, 2)).softmax(-1) @ values)
        result: Tensor = tokens + self.mlp(tokens)
        return result


class MemoryAttention(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        attention, side = model.memory_attention, model.image_size
        self.layers = nn.ModuleList(map(MemoryLayer, attention.layers))
        self.norm = attention.layer_norm
        like_a_map = (torch.Size([1, 1, side // 16, side // 16]), "cpu", torch.float32)
        self.position = nn.Buffer(0.1 * _tokens(model.vision_encoder.neck.position_encoding(*like_a_map)))
        self.memory_position = nn.Buffer(_tokens(model.memory_encoder.position_encoding(*like_a_map)))
        # The checkpoint keeps the prompted frame's code last.
        self.recency = nn.Buffer(model.memory_temporal_positional_encoding[:, 0].roll(1, 0))
        self.age_span, self.width = model.config.max_object_pointers_in_encoder - 1, model.hidden_dim
        self.age_code = model.temporal_positional_encoding_projection_layer
        turns = attention.rotary_emb(self.position, attention.position_ids[nested_order(side, 16)])
        cos, sin = (turn[..., ::2] for turn in turns)
        self.cos, self.sin = nn.Buffer(torch.cat([cos, cos], -1)), nn.Buffer(torch.cat([-sin, sin], -1))

    def forward(
        self, tokens: Tensor, memories: Tensor, recency: Tensor, pointers: Tensor, ages: Tensor
    ) -> tuple[Tensor]:
        """The features in the light of the memories, whose recency is 0 for the prompted one, 1 the last."""
        narrow = self.recency.shape[-1]
        pointers = pointers.reshape(-1, self.width // narrow, narrow)
        values = torch.cat([memories.reshape(1, -1, narrow), pointers.reshape(1, -1, narrow)], 1)
        memories = memories + self.memory_position + self.recency[recency]
        age_codes = self.age_code(get_1d_sine_pe(ages / self.age_span, self.width))
        pointers = (pointers + age_codes[:, None]).reshape(1, -1, narrow)
        tokens = tokens + self.position
        for layer in self.layers:
            tokens = layer(tokens, memories, pointers, values, self.cos, self.sin)
        return (self.norm(tokens),)


def _upscaling(convolution: Any) -> nn.Linear:
    """A 2 x 2 transposed convolution, as the linear layer that gives a token's four quarters."""
    return linear(convolution.weight.permute(2, 3, 1, 0).flatten(0, 2), convolution.bias.repeat(4))


class MaskDecoder(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.decoder, self.prompts = model.mask_decoder, model.prompt_encoder
        self.pointer = model.object_pointer_proj
        self.position = nn.Buffer(_tokens(model.get_image_wide_positional_embeddings()))
        self.to_middle = _upscaling(self.decoder.upscale_conv1)
        self.to_fine = _upscaling(self.decoder.upscale_conv2)
        self.grid = model.image_size // 4
        self.row_major = nn.Buffer(nested_order(model.image_size, 4).argsort().view(self.grid, self.grid))
        # Row 0 is for "no point", whose label is -1.
        self.labels = nn.Buffer(
            torch.cat([self.prompts.not_a_point_embed.weight, self.prompts.point_embed.weight])
        )

    def forward(
        self, tokens: Tensor, middle: Tensor, fine: Tensor, points: Tensor, labels: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Four masks' logits, predicted IoUs and object pointers, and the logit that the object is there.

        Points run from 0 to 1 across the crop.
        """
        decoder, norm = self.decoder, self.decoder.upscale_layer_norm
        prompt = self.prompts.shared_embedding(points) * (labels >= 0)[:, None] + self.labels[labels + 1]
        asked = [decoder.obj_score_token.weight, decoder.iou_token.weight, decoder.mask_tokens.weight, prompt]
        image = tokens + self.prompts.no_mask_embed.weight
        answers, image = decoder.transformer(
            torch.cat(asked)[None, None], image.transpose(1, 2), self.position.transpose(1, 2), None
        )
        answers = answers[0, 0]
        image = self.to_middle(image).reshape(middle.shape) + middle
        image = functional.gelu(
            functional.layer_norm(image, norm.normalized_shape, norm.weight, norm.bias, norm.eps)
        )
        image = functional.gelu(self.to_fine(image).reshape(fine.shape) + fine)
        kernels = [mlp(answers[2 + i : 3 + i]) for i, mlp in enumerate(decoder.output_hypernetworks_mlps)]
        return (
            (image[0] @ torch.cat(kernels).T)[self.row_major].permute(2, 0, 1),
            decoder.iou_prediction_head(answers[1:2])[0],
            self.pointer(answers[2 : 2 + len(kernels)]),
            decoder.pred_obj_score_head(answers[:1])[0],
        )


class MemoryEncoder(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.encoder, self.grid = model.memory_encoder, model.image_size // 16
        self.gain, self.offset = model.config.sigmoid_scale_for_mem_enc, model.config.sigmoid_bias_for_mem_enc
        self.order = nn.Buffer(nested_order(model.image_size, 16))
        self.row_major = nn.Buffer(self.order.argsort())

    def forward(self, tokens: Tensor, mask: Tensor) -> tuple[Tensor]:
        """The memory of a crop's features and its mask, which runs from 0 to 1 and has the crop's size."""
        features = tokens.index_select(1, self.row_major).transpose(1, 2).reshape(1, -1, self.grid, self.grid)
        memory, _ = self.encoder(features, mask[None, None] * self.gain + self.offset)
        return (memory[0].flatten(1).T.index_select(0, self.order),)
