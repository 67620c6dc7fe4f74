"""Measures of a response's peak."""

import numpy as np
from numpy.typing import NDArray


def apce(response: NDArray[np.float32]) -> float:
    """Average peak-to-correlation energy (the Siamese paper's equation 10): high for one sharp peak."""
    above = response - response.min()
    return float(above.max() ** 2 / max(float(np.mean(above**2)), 1e-12))


def summit(line: NDArray[np.float32], at: int) -> float:
    """The top of the parabola through a maximum and its neighbours."""
    if not 0 < at < len(line) - 1:
        return at
    before, middle, after = line[at - 1 : at + 2].tolist()
    bend = 2 * middle - before - after
    return float(at + min(max((after - before) / (2 * bend), -0.5), 0.5)) if bend > 1e-9 else at
