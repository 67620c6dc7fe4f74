"""All that the Siamese network knows of one target."""

from tracklens.geometry import Box, Frame
from tracklens.trackers.kernel import Floats
from tracklens.trackers.siamese.layout import search_region
from tracklens.trackers.siamese.mixture import Mixture, thumbnail
from tracklens.trackers.siamese.model import Search, SiameseModel
from tracklens.trackers.siamese.online import OnlineFilter
from tracklens.trackers.siamese.response import on_response_grid

HEAD_WEIGHT = 0.3
"""Of the box head's expected IoU in the response."""
CENTRE_RATE = 0.5


class Target:
    def __init__(
        self,
        model: SiameseModel,
        frame: Frame,
        box: Box,
        components: int = 2,
        rate: float = 0.1,
        *,
        online: bool = False,
    ) -> None:
        self.model = model
        self.first = self.recent = self._confirmed = model.learn(frame, box)
        self.mixture = Mixture(self.first.kernel, thumbnail(frame, box), components, rate)
        self.first_search = self.search(frame, search_region(box))
        self._filter = OnlineFilter(self.first_search, box) if online else None
        # The box head errs alike on every frame of one object, and on the first frame the error is known.
        headed, _ = self.first_search.box_at(*box.center)
        self._style = box.relative_to(headed) if headed.iou(box) > 0.5 else Box(0, 0, 1, 1)

    def search(self, frame: Frame, region: Box) -> Search:
        return self.model.search(frame, region, self.mixture.means, self.first, self._confirmed)

    def votes(self, search: Search, *, box_head: bool = True) -> Floats:
        """What the box head and the online filter add to the templates' response."""
        votes = HEAD_WEIGHT * box_head * on_response_grid(search.quality)
        return votes + self._filter.respond(search) if self._filter else votes

    def adapt(self, search: Search, box: Box) -> None:
        """Teach the online filter that the target was at `box`, and nowhere else in the search."""
        if self._filter:
            self._filter.learn(search, box)

    def box_at(self, search: Search, x: float, y: float) -> tuple[Box, float]:
        """The box head's answer near a point, in the style of the drawn box, and the IoU that it expects."""
        box, quality = search.box_at(x, y)
        return self._style.placed_in(box), quality

    def memorise(self, frame: Frame, box: Box, *, confirmed: bool) -> None:
        """The box head learns only a box that another model has `confirmed`: on its own boxes it drifts."""
        self.recent = self.model.learn(frame, box)
        if confirmed:
            self._confirmed = self.recent
        self.mixture.add(self.recent.kernel, thumbnail(frame, box))


def shaped(box: Box, headed: Box, quality: float, rate: float) -> Box:
    """`box`, with its shape and centre moved toward the box head's, the farther the surer that is."""
    return box.toward(headed, rate * quality).centred_on(*box.toward(headed, CENTRE_RATE * quality).center)
