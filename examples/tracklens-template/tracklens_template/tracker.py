import cv2
import numpy as np

from tracklens import Box, State, Step, Tracker
from tracklens.diagnostics import Diagnostics, Peak, ResponseRecord
from tracklens.geometry import Frame, crop
from tracklens_template import TemplateParameters

SIDE = 32


class TemplateTracker(Tracker[TemplateParameters]):
    def begin(self, frame: Frame, box: Box) -> None:
        self.box = box
        self.template = crop(frame, box, SIDE, SIDE)

    def follow(self, frame: Frame) -> Step:
        side = round(SIDE * self.parameters.search)
        search = crop(frame, self.box.scaled(side / SIDE), side, side)
        response = cv2.matchTemplate(search, self.template, cv2.TM_CCOEFF_NORMED).astype(np.float32)
        low, high, _, (column, row) = cv2.minMaxLoc(response)

        # The response has one cell for each place that the box's centre can take.
        region = self.box.scaled(len(response) / SIDE)
        x = region.x + (column + 0.5) * self.box.w / SIDE
        y = region.y + (row + 0.5) * self.box.h / SIDE
        found = high >= self.parameters.lost_below and high > low
        if found:
            self.box = Box.around(x, y, self.box.w, self.box.h)

        seen = None
        if self.diagnostics:
            apce = (high - low) ** 2 / (float(np.mean((response - low) ** 2)) + 1e-9)
            record = ResponseRecord(region=region, response=response, peaks=(Peak(x, y, 1.0),), apce=apce)
            seen = Diagnostics(response=record)
        confidence = min(high, 1.0) if found else 0.0
        return Step(self.box, confidence, State.TRACKING if found else State.LOST, diagnostics=seen)
