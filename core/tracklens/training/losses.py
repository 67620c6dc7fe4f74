"""The losses of the three heads, and how often each head is right."""

import torch
from torch import Tensor
from torch.nn import functional

from tracklens.trackers.siamese.layout import COARSE_STRIDE, FINE_STRIDE
from tracklens.trackers.siamese.network import SiameseNetwork
from tracklens.training.samples import Sample

POSITIVE_RADIUS = 1.5 * FINE_STRIDE
MARGIN = 1.0
POSITIVE_IOU, NEGATIVE_IOU = 0.7, 0.5


def logistic_loss(logits: Tensor, positive: Tensor) -> Tensor:
    """log(1 + exp(-y v)) over maps (equations 3 and 4).

    Positives and negatives weigh the same, and half of the negatives' weight goes to the highest of them.
    """
    losses = functional.softplus(torch.where(positive, -logits, logits))
    negatives = (losses * ~positive).flatten(-2)
    return (
        _mean_where(losses, positive) / 2
        + (_mean_where(losses, ~positive) + negatives.topk(8).values.mean()) / 4
    )


def contrastive_loss(squared_distances: Tensor, same: Tensor) -> Tensor:
    """SINT's loss for each pair (equation 7)."""
    return torch.where(same, squared_distances, (MARGIN - squared_distances).clamp(min=0)) / 2


def measure(network: SiameseNetwork, batch: Sample) -> dict[str, Tensor]:
    """The total under "loss", and each head's accuracy on the samples that show the target."""
    templates, template_boxes, search, truth, present, candidates = map(torch.as_tensor, batch)
    count, boxes = len(search), template_boxes.flatten(0, 1)
    fast_bfloat16 = search.is_cuda or (
        search.is_cpu and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    )
    with torch.autocast(search.device.type, torch.bfloat16, enabled=fast_bfloat16):
        known, seen = network(templates.flatten(0, 1)), network(search)
        kernels = torch.unflatten(network.siamfc.kernels(network.siamfc(known), boxes), 0, (count, 2))
        responses = network.siamfc.correlate(network.siamfc(seen), kernels).float()
        wanted = network.sint(known.at_4, known.at_8, boxes[:, None]).float().view(count, 2, -1)
        described = network.sint(seen.at_4, seen.at_8, candidates).float()
        memory = torch.cat(torch.unflatten(network.box.memory(known, boxes), 0, (count, 2)).unbind(1), -1)
        logits, predicted = network.box(seen, memory)

    on_target = _offsets(truth, responses.shape[-1], FINE_STRIDE).norm(dim=-1) <= POSITIVE_RADIUS
    positive = (on_target & present[:, None, None])[:, None].expand_as(responses)
    siamfc_loss = logistic_loss(network.siamfc.logits(responses), positive)
    peak_offset = _at_best(_offsets(truth, responses.shape[-1], FINE_STRIDE), responses[:, 0]).norm(dim=-1)

    overlap = _overlaps(candidates, truth[:, None])[0] * present[:, None]
    squared = 2 - 2 * wanted @ described.transpose(1, 2)
    same, different = (
        (test)[:, None].expand_as(squared) for test in (overlap >= POSITIVE_IOU, overlap < NEGATIVE_IOU)
    )
    pairs = contrastive_loss(squared, same)
    hardest = (pairs * different).topk(3).values.mean()
    sint_loss = _mean_where(pairs, same) + _mean_where(pairs, different) + hardest

    box_loss, box_overlap = _box_loss(logits, predicted, truth, present)
    return {
        "loss": 2 * siamfc_loss + 2 * sint_loss + box_loss,
        "siamfc": _mean_where(peak_offset <= 2 * FINE_STRIDE, present),
        "sint": _mean_where(_at_best(overlap, -squared[:, 0]) >= NEGATIVE_IOU, present),
        "box": _mean_where(_at_best(box_overlap, logits), present),
    }


def _box_loss(logits: Tensor, boxes: Tensor, truth: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
    """Cells near the target's centre learn its box, and every cell learns the IoU of its box."""
    reach = (truth[:, None, None, 2:] * 0.25).clamp(min=0.6 * COARSE_STRIDE)
    central = (_offsets(truth, logits.shape[-1], COARSE_STRIDE).abs() <= reach).all(-1) & present[
        :, None, None
    ]
    overlap, generalised = _overlaps(boxes, truth[:, None, None])
    wanted = overlap.detach() * central
    focus = (logits.sigmoid() - wanted).square()
    quality = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none") * focus
    return quality.sum() / central.sum().clamp(min=1) + 2 * _mean_where(1 - generalised, central), overlap


def _offsets(boxes: Tensor, cells: int, stride: int) -> Tensor:
    """From each box's centre to each cell: batch x rows x columns x 2."""
    ticks = torch.arange(cells, device=boxes.device) * stride
    grid = torch.stack(torch.meshgrid(ticks, ticks, indexing="xy"), -1)
    return grid - (boxes[:, :2] + boxes[:, 2:] / 2)[:, None, None]


def _overlaps(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU, with gradients."""
    a_low, b_low = a[..., :2], b[..., :2]
    a_high, b_high = a_low + a[..., 2:], b_low + b[..., 2:]
    shared_w, shared_h = (torch.minimum(a_high, b_high) - torch.maximum(a_low, b_low)).clamp(min=0).unbind(-1)
    hull_w, hull_h = (torch.maximum(a_high, b_high) - torch.minimum(a_low, b_low)).unbind(-1)
    shared = shared_w * shared_h
    union = a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - shared
    return shared / union, shared / union + union / (hull_w * hull_h) - 1


def _at_best(values: Tensor, scores: Tensor) -> Tensor:
    return values.flatten(1, scores.ndim - 1)[
        torch.arange(len(scores), device=scores.device), scores.flatten(1).argmax(1)
    ]


def _mean_where(values: Tensor, chosen: Tensor) -> Tensor:
    return (values * chosen).sum() / chosen.sum().clamp(min=1)
