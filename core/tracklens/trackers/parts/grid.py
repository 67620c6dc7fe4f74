"""The geometry of the working crops."""

from tracklens.geometry import Box


def grid_size(aspect: float, side: float, most_aspect: float) -> tuple[float, float]:
    """The width and height of area `side` squared that are nearest in shape to `aspect`."""
    stretch = min(max(aspect, 1 / most_aspect), most_aspect) ** 0.5
    return side * stretch, side / stretch


def mapped(box: Box, source: Box, destination: Box) -> Box:
    """Where `box` goes when `source` is stretched onto `destination`."""
    return box.relative_to(source).placed_in(destination)


def pixel_edges(box: Box) -> tuple[int, ...]:
    """Left, top, right and bottom, fit for slicing."""
    return tuple(max(round(edge), 0) for edge in box.corners)
