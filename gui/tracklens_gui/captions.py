"""How an object, a row and a span of frames are shown, the same in every part of the window."""

from PySide6.QtGui import QColor

from tracklens.project import Row, Track, Visibility
from tracklens_gui.theme import series_colour

LOST_ADVICE = (
    "Space plays it: look at its ends, and draw the box where you see it. "
    "If it is hidden, I bridges the gap, or draw and press Q. If it is gone, Enter marks it outside."
)


def track_colour(track: Track) -> QColor:
    return QColor(track.colour) if track.colour else series_colour(track.id - 1)


def track_title(track: Track) -> str:
    """Such as "#3 person", or "#3 Ada" once it has a name."""
    return f"#{track.id} {track.name or track.label}"


def row_text(row: Row | None) -> str:
    """Such as "tracked, occluded, 87% sure"."""
    if row is None:
        return "no box"
    if row.box is None:
        return row.visibility.name.lower()
    words = [row.source.name.lower()]
    words += ["occluded"] if row.visibility is Visibility.OCCLUDED else []
    words += [f"{row.confidence:.0%} sure"] if row.confidence is not None and not row.source.is_users else []
    return ", ".join(words)


def frames_text(frames: range) -> str:
    return f"frame {frames[0]}" if len(frames) == 1 else f"frames {frames[0]} to {frames[-1]}"
