"""The discriminative model: which kinds of superpixel belong to the target, equations (8) to (10)."""

import numpy as np

from tracklens.trackers.kernel import Floats


class Clusters:
    """Mean-shift clusters of superpixel features, given each one's area inside and outside the target."""

    def __init__(self, features: Floats, inside: Floats, outside: Floats, bandwidth: float) -> None:
        self.centres = mean_shift(features, bandwidth)
        gaps = _gaps(features, self.centres)
        members = gaps.argmin(1)
        self._inside, self._outside = (np.bincount(members, a, len(self.centres)) for a in (inside, outside))
        # A cluster with one member has no spread, and would disown everything that came later.
        self.radii = np.full(len(self.centres), 2 * bandwidth)
        np.maximum.at(self.radii, members, gaps.min(1))

    def target_confidence(self, features: Floats) -> Floats:
        gaps = _gaps(features, self.centres)
        nearest = gaps.argmin(1)
        share = self._inside / np.maximum(self._inside + self._outside, 1e-6)
        return np.asarray(share[nearest] * np.exp(-2 * gaps.min(1) / self.radii[nearest]), np.float32)


def mean_shift(points: Floats, bandwidth: float) -> Floats:
    """The modes of `points` under a flat kernel, densest first."""
    modes = points
    for _ in range(8):
        near = (_gaps(modes, points) <= bandwidth).astype(np.float32)
        density = near.sum(1)
        modes = near @ points / np.maximum(density, 1)[:, None]
    apart = _gaps(modes, modes) > bandwidth / 2
    kept: list[int] = []
    for index in np.argsort(-density, kind="stable"):
        if apart[index, kept].all():
            kept.append(index)
    return modes[kept]


def _gaps(a: Floats, b: Floats) -> Floats:
    squared = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
    return np.asarray(np.sqrt(np.maximum(squared, 0)))
