"""Histograms of oriented gradients, after Felzenszwalb et al. (2010)."""

import cv2
import numpy as np

from tracklens.trackers.kernel import Bytes, Floats, kernel

CELL = 4
DIRECTIONS = 8
HOG_CHANNELS = 3 * DIRECTIONS + 1


def hog(grey: Bytes, tiles: int = 1) -> Floats:
    """Features of `tiles` equal images, one above the other: tiles x rows x columns x HOG_CHANNELS."""
    dx, dy = _gradients(grey)
    shape = (tiles, -1, grey.shape[1])
    magnitude, angle = (np.asarray(a, np.float32).reshape(shape) for a in cv2.cartToPolar(dx, dy))
    return _normalise(_vote(magnitude, angle))


@kernel
def _gradients(grey: Bytes) -> tuple[Floats, Floats]:
    dx, dy = np.zeros(grey.shape, np.float32), np.zeros(grey.shape, np.float32)
    for y in range(grey.shape[0] - 2):
        for x in range(grey.shape[1] - 2):
            dx[y + 1, x + 1] = np.float32(grey[y + 1, x + 2]) - np.float32(grey[y + 1, x])
            dy[y + 1, x + 1] = np.float32(grey[y + 2, x + 1]) - np.float32(grey[y, x + 1])
    return dx, dy


@kernel
def _vote(magnitude: Floats, angle: Floats) -> Floats:
    """Each pixel votes in its two nearest directions and four nearest cells, with a border of one cell."""
    tiles, height, width = magnitude.shape
    columns, turns = width // CELL + 2, 2 * DIRECTIONS
    cells = np.zeros((tiles, height // CELL + 2, columns * turns), np.float32)
    line = np.empty(columns * turns, np.float32)
    for tile in range(tiles):
        for y in range(1, height - 1):
            line[:] = 0
            for x in range(width):
                place = angle[tile, y, x] * np.float32(DIRECTIONS / np.pi)
                turn = int(place)
                ahead = magnitude[tile, y, x] * (place - np.float32(turn))
                behind = magnitude[tile, y, x] - ahead
                cell, right = (x + CELL // 2) // CELL, np.float32(((x + CELL // 2) % CELL + 0.5) / CELL)
                for direction, strength in ((turn % turns, behind), ((turn + 1) % turns, ahead)):
                    line[np.uint32(cell * turns + direction)] += strength - strength * right
                    line[np.uint32(cell * turns + turns + direction)] += strength * right
            row, down = (y + CELL // 2) // CELL, np.float32(((y + CELL // 2) % CELL + 0.5) / CELL)
            for k in range(len(line)):
                cells[tile, row, k] += line[k] - line[k] * down
            for k in range(len(line)):
                cells[tile, row + 1, k] += line[k] * down
    return cells.reshape(tiles, -1, columns, turns)


@kernel
def _normalise(cells: Floats) -> Floats:
    """Divide each cell by the energy of the four blocks that hold it, clip, and add the four up."""
    tiles, rows, columns, _ = cells.shape
    out = np.empty((tiles, rows - 2, columns - 2, HOG_CHANNELS), np.float32)
    energy, scale = np.empty((rows, columns), np.float32), np.empty((rows, columns), np.float32)
    clip, half = np.float32(0.2), np.float32(0.5)
    for t in range(tiles):
        for y in range(rows):
            for x in range(columns):
                total = np.float32(0)
                for d in range(DIRECTIONS):
                    both = cells[t, y, x, d] + cells[t, y, x, d + DIRECTIONS]
                    total += both * both
                energy[y, x] = total
        for y in range(rows - 1):
            for x in range(columns - 1):
                block = energy[y, x] + energy[y, x + 1] + energy[y + 1, x] + energy[y + 1, x + 1]
                # The constant keeps compression noise in flat areas from passing for texture.
                scale[y, x] = np.float32(1) / np.sqrt(block + np.float32(1000))
        for y in range(rows - 2):
            for x in range(columns - 2):
                a, b, c, e = scale[y, x], scale[y, x + 1], scale[y + 1, x], scale[y + 1, x + 1]
                for d in range(2 * DIRECTIONS):
                    v = cells[t, y + 1, x + 1, d]
                    out[t, y, x, d] = half * (
                        min(v * a, clip) + min(v * b, clip) + min(v * c, clip) + min(v * e, clip)
                    )
                texture = np.float32(0)
                for d in range(DIRECTIONS):
                    v = cells[t, y + 1, x + 1, d] + cells[t, y + 1, x + 1, d + DIRECTIONS]
                    v = half * (min(v * a, clip) + min(v * b, clip) + min(v * c, clip) + min(v * e, clip))
                    out[t, y, x, 2 * DIRECTIONS + d] = v
                    texture += v
                out[t, y, x, HOG_CHANNELS - 1] = np.float32(0.25) * texture
    return out
