"""Checking a tracker's work: the queue of doubtful spans, and the contact sheet."""

from tracklens_gui.contribution import Contribution, Dock, Place
from tracklens_gui.review.queue import ReviewQueue
from tracklens_gui.review.sheet import ContactSheet
from tracklens_gui.session import Session


def contribute(session: Session) -> Contribution:
    queue, sheet = ReviewQueue(session), ContactSheet(session)
    docks = [
        Dock(
            id="review",
            title="Review",
            tip="The spans most worth checking, worst first",
            widget=queue,
            place=Place.LEFT_BOTTOM,
        ),
        Dock(
            id="contact_sheet",
            title="Contact sheet",
            tip="Hundreds of the selected object's crops: ◆ drawn, ✓ accepted, ? unsure, ◐ occluded",
            widget=sheet,
            place=Place.BOTTOM,
            shown=False,
            height=340,
        ),
    ]
    return Contribution(
        docks=docks, actions=[*queue.rows(), *sheet.rows()], key_widgets=[queue.listing, sheet.grid]
    )
