"""Moves the playhead: stepping, jumping, and playing at the video's own timing."""

import time
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from tracklens_gui.actions import Action
from tracklens_gui.messages import ask_text
from tracklens_gui.session import Session
from tracklens_gui.timeline.clock import parse_position

SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0)
_TICK_MS = 4
_MOST_LAG = 0.25
"""Seconds that playback may fall behind. Past that the clock slips, or each seek would be longer."""


class Playback(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.speed = 1.0
        self._position = 0.0
        self._ticked = 0.0
        self._loop: range | None = None
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        session.sought.connect(self.pause)
        session.closing.connect(self.pause)
        self.changed.connect(session.actions_changed)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def rows(self) -> list[Action]:
        session = self._session
        row = partial(Action, menu="Go", enabled=lambda: session.length > 1)
        key_row = partial(Action, menu="Go", group=30, enabled=lambda: session.track is not None)

        def by(frames: int) -> partial[None]:
            return partial(self._step, frames)

        return [
            row(
                "play",
                "Play or pause",
                "Play or pause. Within selected frames, it plays those over and over",
                self._toggle,
                keys=("Space",),
                icon="play",
                group=10,
                enabled=lambda: session.ready,
            ),
            *(
                row(
                    f"speed_{speed}",
                    speed_text(speed),
                    "How fast to play",
                    partial(self.set_speed, speed),
                    menu="Go/Playback speed",
                    group=10,
                    checked=partial(self._is_at, speed),
                    exclusive=True,
                )
                for speed in SPEEDS
            ),
            row(
                "previous",
                "Previous frame",
                "Go back one frame",
                by(-1),
                keys=("D",),
                icon="previous",
                group=20,
            ),
            row("next", "Next frame", "Go on one frame", by(1), keys=("F",), icon="next", group=20),
            row("back_10", "10 frames back", "Go back ten frames", by(-10), keys=("C",), group=20),
            row("on_10", "10 frames on", "Go on ten frames", by(10), keys=("V",), group=20),
            key_row(
                "previous_key",
                "Previous key frame",
                "Go to the selected object's previous key frame",
                partial(self._to_key, -1),
                keys=("E",),
                icon="previous-key",
            ),
            key_row(
                "next_key",
                "Next key frame",
                "Go to the selected object's next key frame",
                partial(self._to_key, 1),
                keys=("R",),
                icon="next-key",
            ),
            row("first", "First frame", "Go to the start", lambda: session.seek(0), keys=("Home",), group=40),
            row(
                "last",
                "Last frame",
                "Go to the end",
                lambda: session.seek(session.length),
                keys=("End",),
                group=40,
            ),
            row(
                "go_to",
                "Go to frame or time…",
                "Type a frame or a time",
                self._ask_position,
                keys=("Ctrl+G",),
                group=40,
            ),
        ]

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self.changed.emit()

    def pause(self) -> None:
        if self.playing:
            self._timer.stop()
            self.changed.emit()

    def go_to(self, text: str) -> None:
        self._session.seek(parse_position(text, self._session.video if self._session.ready else None))

    def _is_at(self, speed: float) -> bool:
        return self.speed == speed

    def _step(self, frames: int) -> None:
        self._session.seek(self._session.frame + frames)

    def _to_key(self, direction: int) -> None:
        session = self._session
        key = session.require_project().layer().next_key(session.require_track().id, session.frame, direction)
        if key is None:
            session.warning.emit(f"There is no {'later' if direction > 0 else 'earlier'} key frame.")
        else:
            session.seek(key)

    def _ask_position(self) -> None:
        prompt = "A frame, such as 214, or a time, such as 0:07.13 or 7s:"
        ask_text(self._session.window, "Go to", prompt, self.go_to, str(self._session.frame))

    def _toggle(self) -> None:
        session = self._session
        if self.playing:
            self.pause()
            return
        span = session.span
        self._loop = span if span and len(span) > 1 and session.frame in span else None
        session.seek(session.frame if self._loop or session.frame < session.length - 1 else 0)
        self._position, self._ticked = session.require_video().time(session.frame), time.monotonic()
        self._timer.start()
        self.changed.emit()

    def _tick(self) -> None:
        session, video, now = self._session, self._session.require_video(), time.monotonic()
        loop = self._loop if self._loop == session.span else None
        last = loop[-1] if loop else session.length - 1
        if session.frame == last and not loop:
            self.pause()
            return
        due = video.time(session.frame + 1) if session.frame < last else video.time(last) + 1 / video.fps
        self._position = min(self._position + (now - self._ticked) * self.speed, due + _MOST_LAG * self.speed)
        self._ticked = now
        if self._position < due or session.loader.busy:
            return
        if loop and session.frame == last:
            self._position = video.time(loop.start)
        session.advance(min(video.index_at(self._position), last))


def speed_text(speed: float) -> str:
    return f"{speed:g}\N{MULTIPLICATION SIGN}"
