"""What the lanes' colours and patterns mean, painted by the code that paints the lanes."""

from itertools import accumulate, islice

import numpy as np
from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from tracklens.project import Mark
from tracklens_gui.theme import colours
from tracklens_gui.timeline.lanes import LANE, paint_lane

_SAMPLE, _GAP = 22, 10
_ENTRIES = {
    "unsure to sure": (Mark.BOX, 0.0, 1.0),
    "checked": (Mark.BOX, np.nan, np.nan),
    "occluded": (Mark.BOX | Mark.OCCLUDED, 1.0, 1.0),
    "outside": (Mark.OUTSIDE, np.nan, np.nan),
    "lost": (Mark.LOST, np.nan, np.nan),
}


class Legend(QWidget):
    """It takes the room that is spare, and shows the entries that fit."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.setToolTip("In a lane, a diamond is a key frame, and a thin line is interpolated")

    def sizeHint(self) -> QSize:
        return QSize(0, LANE)

    def paintEvent(self, event: QPaintEvent) -> None:
        ends = [end for end in accumulate(map(self._width, _ENTRIES), initial=0) if end <= self.width()]
        ratio, left, top = self.devicePixelRatio(), self.width() - ends[-1], (self.height() - LANE) // 2
        columns = round(_SAMPLE * ratio)
        with QPainter(self) as painter:
            painter.setPen(QColor(colours().muted))
            for text, (marks, low, high) in islice(_ENTRIES.items(), len(ends) - 1):
                pixels = np.full((round(LANE * ratio), columns), QColor(colours().window).rgb(), np.uint32)
                confidence = np.linspace(low, high, columns, dtype=np.float32)
                paint_lane(pixels, np.full(columns, marks, np.uint8), confidence, np.empty(0, np.intp))
                sample = QImage(pixels.data, columns, len(pixels), QImage.Format.Format_RGB32)
                painter.drawImage(QRect(left, top, _SAMPLE, LANE), sample)
                painter.drawText(
                    QRect(left + _SAMPLE + 4, top, self.width(), LANE), Qt.AlignmentFlag.AlignVCenter, text
                )
                left += self._width(text)

    def _width(self, text: str) -> int:
        return _SAMPLE + 4 + self.fontMetrics().horizontalAdvance(text) + _GAP
