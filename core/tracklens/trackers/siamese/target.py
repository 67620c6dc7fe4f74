"""All that the Siamese network knows of one target."""

from tracklens.geometry import Box, Frame
from tracklens.trackers.siamese.layout import search_region
from tracklens.trackers.siamese.mixture import Mixture, thumbnail
from tracklens.trackers.siamese.model import Search, SiameseModel


class Target:
    def __init__(
        self, model: SiameseModel, frame: Frame, box: Box, components: int = 2, rate: float = 0.1
    ) -> None:
        self.model = model
        self.first = self.recent = model.learn(frame, box)
        self.mixture = Mixture(self.first.kernel, thumbnail(frame, box), components, rate)
        self.first_search = self.search(frame, search_region(box))
        # The box head errs alike on every frame of one object, and on the first frame the error is known.
        headed, _ = self.first_search.box_at(*box.center)
        self._style = box.relative_to(headed) if headed.iou(box) > 0.5 else Box(0, 0, 1, 1)

    def search(self, frame: Frame, region: Box) -> Search:
        return self.model.search(frame, region, self.mixture.means, self.first, self.recent)

    def box_at(self, search: Search, x: float, y: float) -> tuple[Box, float]:
        """The box head's answer near a point, in the style of the drawn box, and the IoU that it expects."""
        box, quality = search.box_at(x, y)
        return self._style.placed_in(box), quality

    def memorise(self, frame: Frame, box: Box) -> None:
        self.recent = self.model.learn(frame, box)
        self.mixture.add(self.recent.kernel, thumbnail(frame, box))


def shaped(box: Box, headed: Box, shape_rate: float, centre_rate: float) -> Box:
    """`box`, with its shape and its centre each moved some of the way to the box head's."""
    return box.toward(headed, shape_rate).centred_on(*box.toward(headed, centre_rate).center)
