"""Builds the four torch modules from SAM 2's checkpoint, and writes them as ONNX."""

import logging
from pathlib import Path
from typing import Any

import torch
import transformers

from tracklens.trackers.runtime import export_onnx
from tracklens.trackers.sam2.encoder import ImageEncoder
from tracklens.trackers.sam2.heads import MaskDecoder, MemoryAttention, MemoryEncoder
from tracklens.trackers.sam2.weights import unavailable


def load_model(folder: Path, side: int) -> Any:
    """transformers' `Sam2VideoModel`, set up for images of `side` pixels."""
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    try:
        config = transformers.Sam2VideoConfig.from_json_file(folder / "config.json")
        config.image_size = config.prompt_encoder_config.image_size = side
        config.vision_config.backbone_config.image_size = [side, side]
        config.vision_config.backbone_feature_sizes = [[side // stride] * 2 for stride in (4, 8, 16)]
        config.memory_attention_rope_feat_sizes = [side // 16] * 2
        model, report = transformers.Sam2VideoModel.from_pretrained(
            folder, config=config, dtype=torch.float32, attn_implementation="eager", output_loading_info=True
        )
    except Exception as error:  # JSON, safetensors and transformers each raise their own.
        raise unavailable(f"the files in {folder} cannot be read. {error}") from error
    if report["missing_keys"]:
        raise unavailable(f"the weights in {folder} are not those of a SAM 2.1 video model.")
    return model.eval().requires_grad_(False)


def build_modules(folder: Path, side: int) -> dict[str, torch.nn.Module]:
    """The modules, by their names in `Networks`."""
    model = load_model(folder, side)
    return {
        "encode": ImageEncoder(model),
        "attend": MemoryAttention(model),
        "decode": MaskDecoder(model),
        "memorise": MemoryEncoder(model),
    }


def write_onnx(name: str, module: torch.nn.Module, side: int, int8: bool, path: Path) -> None:
    tokens, zeros = (side // 16) ** 2, torch.zeros
    features = zeros(1, tokens, 256)
    fixed, varying = {
        "encode": ([zeros(side, side, 3, dtype=torch.uint8)], []),
        "attend": ([features], [zeros(2, tokens, 64), zeros(2).long(), zeros(3, 256), zeros(3)]),
        "decode": (
            [features, zeros(1, 4 * tokens, 64), zeros(1, 16 * tokens, 32)],
            [zeros(3, 2), zeros(3).long()],
        ),
        "memorise": ([features, zeros(side, side)], []),
    }[name]
    inputs = [*fixed, *varying]
    export_onnx(module, inputs, range(len(fixed), len(inputs)), path)
    # The decoder is cheap, and its rounding errors would land straight on the mask's edge.
    if int8 and name != "decode":
        _quantise(path)


def _quantise(path: Path) -> None:
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    logging.disable(logging.WARNING)  # It advises, on the root logger, a step that does not help here.
    try:
        # Weights of 7 bits cannot overflow the 16-bit sums of CPUs without VNNI.
        quantize_dynamic(
            onnx.load(path), path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True
        )
    finally:
        logging.disable(logging.NOTSET)
