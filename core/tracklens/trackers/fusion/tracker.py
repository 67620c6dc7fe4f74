"""The `fusion` tracker: what happens on each frame."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from msgspec.structs import replace

from tracklens.diagnostics import Diagnostics, Event, EventKind
from tracklens.geometry import Box, Frame, frame_box
from tracklens.progress import Progress
from tracklens.trackers.calibration import ramp
from tracklens.trackers.fusion.carrier import Carrier, Guess
from tracklens.trackers.fusion.confidence import Cues, chance
from tracklens.trackers.fusion.doubt import Doubt
from tracklens.trackers.fusion.hiding import Hiding
from tracklens.trackers.fusion.outliner import Opinion, Outliner
from tracklens.trackers.fusion.referee import DOUBTFUL, Verdict, settle
from tracklens.trackers.fusion.revision import Unconfirmed
from tracklens.trackers.fusion.spec import FusionParameters
from tracklens.trackers.fusion.witness import Testimony, Witness
from tracklens.trackers.parts.spec import PARTS
from tracklens.trackers.protocol import State, Step, Tracker, bounded
from tracklens.trackers.sam2.networks import load_networks
from tracklens.trackers.sam2.search import search_region
from tracklens.trackers.sam2.segmenter import region_around
from tracklens.trackers.siamese import model

MOMENTUM = 0.6
SURE = 0.7
"""Below this confidence a step is uncertain."""


def prepare(parameters: FusionParameters, progress: Progress) -> None:
    load_networks(parameters, progress)
    model.prepare(parameters.siamese(), progress, one_thread=True)
    PARTS.prepare(PARTS.parameters(), progress)


class FusionTracker(Tracker[FusionParameters]):
    def begin(self, frame: Frame, box: Box) -> None:
        self._box = box = bounded(box, frame)
        self._carrier = Carrier(frame, box, self.parameters)
        self._outliner = Outliner(frame, box, self.parameters)
        self._witness = Witness(frame, box) if self.parameters.parts else None
        self._unconfirmed = Unconfirmed(box)
        self._hiding = Hiding(box)
        self._velocity = np.zeros(2)
        self._doubt = Doubt(self.parameters.effort, on_evidence=self.parameters.on_evidence)
        self._agreement = self._mask_chance = 0.9
        self._missed = 0  # Calls in a row whose answer was not believed.
        self._lost = False

    def follow(self, frame: Frame) -> Step:
        last = self._box
        guess, testimony = self._look(frame)
        self._hiding.note(testimony.sees_occluder and guess.strength < 0.8, lost=self._lost)
        # An occluder hides the target where it is, so a weak peak elsewhere is something else.
        strays = self._hiding.suspected and not guess.fair and guess.box.iou(last) < 0.1
        held = strays or (self._missed > 0 and not guess.faint)
        box = last if held else self._hiding.keep_size(last, guess.box)
        carried = box if held or self._hiding.active else guess.answer

        opinion, verdict, clear = None, None, False
        moved = math.dist(guess.box.center, last.center) / math.sqrt(last.area)
        if self._doubt.calls_for_sam(
            guess,
            moved=moved,
            agreement=self._agreement,
            parts_confidence=testimony.confidence,
            missed=self._missed,
        ):
            opinion, verdict = self._consult(frame, guess, box, testimony)
            if verdict:
                box, guess = verdict.box, verdict.guess
                clear = self._outliner.believe(opinion) and not self._hiding.active
        leapt = verdict is not None and (verdict.leapt or held)
        self._box, self._lost = bounded(box, frame), self._is_lost(frame, guess, box)
        self._velocity += (np.subtract(self._box.center, last.center) * (not leapt) - self._velocity) / 2
        restarted = self._learn(frame, guess, testimony, clear=clear)

        step = self._step(guess, testimony, hidden=bool(verdict and opinion and opinion.hidden))
        revised: tuple[Step, ...] = ()
        if verdict is None:
            step = replace(step, box=bounded(carried, frame))
            self._unconfirmed.add(step, testimony)
        elif self.parameters.revise:
            revised = self._unconfirmed.revise(frame, step, None if leapt else carried)
        happened = {
            EventKind.REDETECTED: leapt,
            EventKind.TEMPLATE_UPDATED: clear,
            EventKind.REINITIALISED: restarted,
        }
        seen = self._diagnostics(guess, testimony, opinion, happened) if self.diagnostics else None
        return replace(step, box=testimony.joined(step.box), revised=revised, diagnostics=seen)

    def _look(self, frame: Frame) -> tuple[Guess, Testimony]:
        """The parts' word, and the carrier's guess near where they and the target's motion expect it."""
        expected = self._box.moved(*MOMENTUM * self.parameters.motion * self._velocity)
        with ThreadPoolExecutor(1, "tracklens search") as beside:
            search = beside.submit(self._carrier.search, frame, expected)
            witness = self._witness
            testimony = witness.testify(frame, self.diagnostics) if witness else Testimony(self._box)
        # The parts are slow to notice that a fast target has left them behind.
        speed = math.hypot(*self._velocity) / math.sqrt(expected.area)
        backing = self.parameters.motion * testimony.backs(expected) * ramp(speed, 0.2, 0.08)
        expected = expected.centred_on(*expected.toward(testimony.box, backing / 2).center)
        guess = self._carrier.guess(search.result(), bounded(expected, frame), backing)
        impostor = self._lost and guess.faint and self._carrier.is_impostor(guess)
        return guess._replace(strength=0.0) if impostor else guess, testimony

    def _consult(
        self, frame: Frame, guess: Guess, box: Box, testimony: Testimony
    ) -> tuple[Opinion, Verdict | None]:
        if not self._lost:
            self._carrier.remember_lookalikes(guess)
        opinion = self._ask(frame, guess, box)
        if opinion.box and not opinion.hidden:
            opinion = opinion._replace(box=self._hiding.complete(opinion.box, box))
        elif opinion.hidden:
            self._hiding.note(sign=True)
        if opinion.box and testimony.rules_out(opinion.box):
            opinion = opinion._replace(box=testimony.box, swollen=True)  # So its mask is not remembered.
        verdict = settle(
            frame,
            self._carrier,
            guess,
            box,
            opinion,
            testimony,
            lost=self._lost,
            mask_share=self.parameters.mask_share,
        )
        self._agreement += ((opinion.box.iou(box) if opinion.box else 0) - self._agreement) / 2
        self._mask_chance = opinion.chance if verdict else 0.0
        self._missed = 0 if verdict else self._missed + 1
        return opinion, verdict

    def _ask(self, frame: Frame, guess: Guess, box: Box) -> Opinion:
        """SAM 2's opinion of the carrier's place, or of ever farther ones while the target is missed."""
        if guess.strong:
            return self._outliner.ask(frame, box)
        expected = self._hiding.whole.centred_on(*box.center) if self._lost else box.toward(self._box, 0.5)
        nearby = region_around(expected)
        turn = self._missed if self.parameters.frame_search else self._missed % 2
        region = search_region(nearby, frame_box(frame), turn)
        opinion = self._outliner.ask(frame, expected, region)
        if opinion.chance < DOUBTFUL and not self._missed:
            opinion = self._outliner.ask(frame, expected, region := nearby.scaled(2))
        # A wide look shows the target small and off centre, so a second one confirms and outlines it.
        if region != nearby and opinion.box:
            opinion = self._outliner.ask(frame, expected.centred_on(*opinion.box.center))
        return opinion

    def _is_lost(self, frame: Frame, guess: Guess, box: Box) -> bool:
        if not guess.faint and box.intersection(frame_box(frame)).area < 0.4 * box.area:
            return True
        return self._missed > 0 and not (guess.strong if self._lost else guess.fair)

    def _learn(self, frame: Frame, guess: Guess, testimony: Testimony, *, clear: bool) -> bool:
        """`clear` is whether SAM 2 has just shown the target in plain view. Says if the parts start again."""
        if clear:
            self._hiding.seen_whole(self._box)
            self._carrier.target.memorise(frame, self._box, confirmed=True)
        # Against SAM 2's word, only a target that looks just as usual is learnt.
        if clear or guess.strength > (0.9 if self._missed else 0.6):
            self._carrier.adapt(guess, self._box)
        shaken = self._lost or self._hiding.active
        return bool(
            self._witness and self._witness.correct(frame, testimony, self._box, clear=clear, shaken=shaken)
        )

    def _step(self, guess: Guess, testimony: Testimony, *, hidden: bool) -> Step:
        witnessed = testimony.box.iou(self._box) if self._witness else self._agreement
        cues = Cues(
            guess.quality,
            guess.prominence,
            guess.rival,
            self._agreement,
            self._mask_chance,
            witnessed,
            testimony.occluded,
            self._lost,
        )
        confidence = chance(cues)
        if self._lost:
            return Step(self._box, confidence, State.LOST)
        if self._hiding.is_occluded(hidden or (testimony.occluded >= 0.5 and not guess.strong)):
            return Step(self._box, confidence, State.OCCLUDED)
        return Step(self._box, confidence, State.TRACKING if confidence >= SURE else State.UNCERTAIN)

    def _diagnostics(
        self, guess: Guess, testimony: Testimony, opinion: Opinion | None, happened: dict[EventKind, bool]
    ) -> Diagnostics:
        return Diagnostics(
            parts=testimony.diagnostics.parts,
            response=guess.record(),
            templates=self._carrier.target.mixture.record() if opinion else None,
            mask=opinion.sighting.record(opinion.mask) if opinion else None,
            events=(*testimony.diagnostics.events, *(Event(kind) for kind, did in happened.items() if did)),
        )
