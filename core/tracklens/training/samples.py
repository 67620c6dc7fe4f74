"""Training samples: two templates and a search crop of one object, made hard on purpose."""

import math
from typing import NamedTuple, TypeVar, cast

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from torch.utils.data import Dataset

from tracklens.geometry import Box, Frame
from tracklens.trackers.siamese.layout import SEARCH_SIZE, TEMPLATE_SIZE
from tracklens.training.footage import Footage, Subject, View
from tracklens.training.warping import Crop, Distortion, degraded, paste, recoloured, warped

SEQUENCE_SHARE = 0.3
"""Of samples, where there are stills too. Sequences show real change, but of few objects."""
CANDIDATES = 32
T = TypeVar("T")

_AS_IT_IS = Distortion(scale=0.03, aspect=0, angle=0, bend=0)
_SLIGHT = Distortion(scale=0.06, aspect=0.05, angle=0.06, bend=1.0)
_STRONG = Distortion(scale=0.06, aspect=0.13, angle=0.25, bend=4.0)


class Sample(NamedTuple):
    templates: Frame
    """The first frame's, then a recent one."""
    template_boxes: NDArray[np.float32]
    search: Frame
    box: NDArray[np.float32]
    present: bool
    candidates: NDArray[np.float32]
    """Boxes for SINT, on the target, beside it and on its rivals."""


class Samples(Dataset[Sample]):
    """Sample i depends on the seed and i alone, so that a resumed run sees what an unbroken one would."""

    def __init__(self, footage: Footage, names: list[str], seed: int, *, augment: bool = True) -> None:
        self.footage, self.seed, self.augment = footage, seed, augment
        self.subjects = [footage.subjects[name] for name in names]
        self.sequences = [subject for subject in self.subjects if len(subject) > 1]
        self.stills = [subject for subject in self.subjects if len(subject) == 1]

    def __getitem__(self, index: int) -> Sample:
        rng = np.random.default_rng((self.seed, index))
        from_sequence = not self.stills or (self.sequences and rng.random() < SEQUENCE_SHARE)
        views = _moments(_one_of(self.sequences if from_sequence else self.stills, rng), rng)
        if self.augment or not from_sequence:
            crops, present, rivals = self._hard(views, rng)
        else:
            crops, present, rivals = self._plain(views, rng), True, []
        *templates, search = crops
        return Sample(
            np.stack([template.picture for template in templates]),
            np.array([template.box for template in templates], np.float32),
            search.picture,
            np.array(search.box, np.float32),
            present,
            _candidates(search.box, rivals, rng),
        )

    def _plain(self, views: list[View], rng: Generator) -> list[Crop]:
        templates = [self._template(view, _AS_IT_IS, False, rng) for view in views[:2]]
        return [*templates, self._search(views[2], _AS_IT_IS, False, rng)]

    def _hard(self, views: list[View], rng: Generator) -> tuple[list[Crop], bool, list[Box]]:
        still = views[0] is views[2]
        if still and rng.random() < 0.25:
            views = [_piece_of(views[0], rng)] * 3
        flip = bool(rng.random() < 0.5)
        first = self._template(views[0], _STRONG if still else _SLIGHT, flip ^ (rng.random() < 0.25), rng)
        recent = self._template(views[1], _STRONG if rng.random() < 0.5 else _SLIGHT, flip, rng)
        if still:  # Or the unchanged background would give the answer away.
            first, recent = self._elsewhere(first, 0.5, rng), self._elsewhere(recent, 0.3, rng)
        if rng.random() < 0.2:
            self._occlude(recent, rng)
        recent = first if rng.random() < 0.2 else recent._replace(box=_jittered(recent.box, 0.04, rng))

        present = bool(rng.random() > 0.1)
        shown = views[2] if present else self._stranger(views[0], rng)
        search = self._search(shown, _STRONG if rng.random() < 0.25 else _SLIGHT, flip, rng)
        search = self._elsewhere(search, 0.12, rng)
        rivals = [self._add_rival(search, views[2], rng) for _ in range(rng.choice(3, p=(0.5, 0.3, 0.2)))]
        if rng.random() < 0.25:
            self._occlude(search, rng)

        grey, order = rng.random() < 0.12, rng.permutation(3) if rng.random() < 0.2 else np.arange(3)
        shared = np.full((3, 3), 1 / 3) if grey else np.eye(3)[order]
        crops = []
        for picture, box in (first, recent, search):
            lit = recoloured(degraded(picture, rng), 0.3 if rng.random() < 0.25 else 0.12, rng)
            crops.append(Crop(cast(Frame, cv2.transform(lit, shared)), box))
        return crops, present, rivals

    def _template(self, view: View, how: Distortion, flip: bool, rng: Generator) -> Crop:
        return warped(self.footage.picture(view), view.box, TEMPLATE_SIZE, np.zeros(2), how, flip, rng)

    def _search(self, view: View, how: Distortion, flip: bool, rng: Generator) -> Crop:
        shift = rng.uniform(-1, 1, 2) * SEARCH_SIZE * (0.38 if rng.random() < 0.6 else 0.15)
        how = how._replace(scale=0.18)
        # A large object on an empty ground would be found without a look at the template.
        backdrop = self._scene(SEARCH_SIZE, rng) if self.augment and rng.random() < 0.75 else None
        return warped(self.footage.picture(view), view.box, SEARCH_SIZE, shift, how, flip, rng, backdrop)

    def _scene(self, size: int, rng: Generator) -> Frame:
        view = _one_of(_one_of(self.subjects, rng), rng)
        side = math.ceil(min(view.height, view.width) * rng.uniform(0.5, 1))
        top, left = rng.integers(view.height - side + 1), rng.integers(view.width - side + 1)
        return cast(
            Frame, cv2.resize(self.footage.picture(view)[top : top + side, left : left + side], (size, size))
        )

    def _stranger(self, target: View, rng: Generator) -> View:
        """Another object, of about the target's shape."""
        views = [_one_of(_one_of(self.subjects, rng), rng) for _ in range(4)]
        return min(views, key=lambda view: abs(np.log(view.box.w / view.box.h * target.box.h / target.box.w)))

    def _elsewhere(self, crop: Crop, chance: float, rng: Generator) -> Crop:
        if rng.random() >= chance:
            return crop
        canvas = self._scene(len(crop.picture), rng)
        paste(canvas, crop.picture, crop.box.scaled(rng.uniform(1, 1.3)), 0, 0, rng)
        return Crop(canvas, crop.box)

    def _occlude(self, crop: Crop, rng: Generator) -> None:
        other = self._template(_one_of(_one_of(self.subjects, rng), rng), _SLIGHT, False, rng)
        size = np.array(crop.box[2:]) * rng.uniform(0.4, 1.0, 2)
        at = crop.box.center + _direction(rng) * crop.box[2:] * rng.uniform(0.25, 0.6)
        dx, dy = map(int, at - TEMPLATE_SIZE / 2)
        paste(
            crop.picture, other.picture, Box.around(TEMPLATE_SIZE / 2, TEMPLATE_SIZE / 2, *size), dx, dy, rng
        )

    def _add_rival(self, search: Crop, target: View, rng: Generator) -> Box:
        """Paste another object near the target, or its twin in other colours."""
        twin = rng.random() < 0.3
        picture, box = self._template(target if twin else self._stranger(target, rng), _STRONG, False, rng)
        if twin:
            picture = recoloured(np.roll(picture, rng.integers(1, 3), axis=2), 0.3, rng)
        at = search.box.center + _direction(rng) * search.box[2:] * rng.uniform(0.9, 2)
        dx, dy = map(int, at - box.center)
        paste(search.picture, picture, box, dx, dy, rng)
        return box.moved(dx, dy)


def _one_of(items: list[T], rng: Generator) -> T:
    return items[rng.integers(len(items))]


def _moments(subject: Subject, rng: Generator) -> list[View]:
    """Any view, one near in time to the searched one, and the searched one."""
    first, searched = rng.integers(len(subject), size=2)
    recent = np.clip(searched + rng.integers(3, 25) * rng.choice((-1, 1)), 0, len(subject) - 1)
    return [subject[first], subject[recent], subject[searched]]


def _piece_of(view: View, rng: Generator) -> View:
    """People also box a head or a wheel, so the network must follow the box that it is given."""
    x, y, w, h = view.box
    side = np.sqrt(w * h) * rng.uniform(0.3, 0.7)
    across, down = np.minimum(side * np.exp(rng.normal(0, 0.2, 2)), (w, h))
    if min(across, down) < 20:
        return view
    return view._replace(
        box=Box(x + (w - across) * rng.beta(2, 2), y + (h - down) * rng.beta(1, 2), across, down)
    )


def _direction(rng: Generator) -> NDArray[np.float64]:
    step = rng.normal(size=2)
    return np.asarray(step / np.abs(step).max())


def _jittered(box: Box, spread: float, rng: Generator) -> Box:
    dx, dy, wider, taller = rng.normal(0, spread, 4)
    return Box.around(*box.center, box.w * np.exp(wider), box.h * np.exp(taller)).moved(
        dx * box.w, dy * box.h
    )


def _candidates(target: Box, rivals: list[Box], rng: Generator) -> NDArray[np.float32]:
    boxes = np.tile(np.array(target, np.float32), (CANDIDATES, 1))
    boxes[-10:, :2] = rng.uniform(0, SEARCH_SIZE, (10, 2)) - boxes[-10:, 2:] / 2
    for i, rival in enumerate(rivals):
        boxes[16 + 3 * i : 19 + 3 * i] = rival
    spread = np.where((np.arange(CANDIDATES) >= 8) & (np.arange(CANDIDATES) < 16), 0.3, 0.05)[:, None]
    sizes = boxes[:, 2:] * np.exp(rng.normal(size=(CANDIDATES, 2)) * spread)
    centres = boxes[:, :2] + boxes[:, 2:] * (0.5 + rng.normal(size=(CANDIDATES, 2)) * spread)
    return np.hstack([centres - sizes / 2, sizes]).astype(np.float32)
