"""How far a box from a Siamese tracker can be trusted."""

from tracklens.geometry import Box
from tracklens.trackers.protocol import State
from tracklens.trackers.siamese.model import Search


def judge(search: Search, box: Box) -> tuple[float, State]:
    seen, quality = search.box_at(*box.center)
    return quality, State.TRACKING
