"""Commands on one object's boxes: draw, nudge, paste, mark, interpolate, and undo."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QGuiApplication

from tracklens.errors import InputError
from tracklens.geometry import Box
from tracklens.project import Visibility
from tracklens_gui.actions import Action
from tracklens_gui.canvas.pointer import Pointer, Tool
from tracklens_gui.control.corrections import Corrections
from tracklens_gui.messages import explaining
from tracklens_gui.session import Session

_DIRECTIONS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
_NUDGES = {"": "Nudge by a pixel", "Shift+": "Nudge by 10 pixels", "Alt+": "Resize by a pixel"}


class Editing:
    def __init__(self, session: Session, pointer: Pointer, corrections: Corrections) -> None:
        self._session, self._pointer, self._corrections = session, pointer, corrections
        pointer.placed.connect(explaining(session.window, self.place))

    def rows(self) -> list[Action]:
        session = self._session
        edit = partial(Action, menu="Edit", enabled=session.can_edit_track)
        draw = partial(edit, menu="Object", group=10)
        mark = partial(edit, menu="Object", group=20)
        return [
            edit(
                "undo",
                "Undo",
                "Take back the last edit or run",
                self._undo,
                keys=("Ctrl+Z",),
                icon="undo",
                group=10,
                enabled=lambda: bool(self._undo_name()),
                caption=lambda: f"Undo {self._undo_name().lower()}",
            ),
            edit(
                "redo",
                "Redo",
                "Bring back what was undone",
                self._redo,
                keys=("Ctrl+Shift+Z", "Ctrl+Y"),
                icon="redo",
                group=10,
                enabled=lambda: bool(self._redo_name()),
                caption=lambda: f"Redo {self._redo_name().lower()}",
            ),
            edit(
                "copy",
                "Copy box",
                "Copy the box as x, y, w, h",
                self._copy,
                keys=("Ctrl+C",),
                group=20,
                enabled=lambda: self._box() is not None,
            ),
            edit(
                "paste",
                "Paste box",
                "Give the copied box to the selected object, or to a new one",
                self._paste,
                keys=("Ctrl+V",),
                group=20,
                enabled=lambda: session.editable,
            ),
            *(
                edit(
                    f"nudge_{modifier}{arrow}",
                    text,
                    text,
                    partial(self._nudge, modifier, *shift),
                    keys=(modifier + arrow,),
                    menu="Edit/Nudge",
                    group=30 + index,
                    enabled=lambda: session.can_edit_track() and self._box() is not None,
                    caption=partial("{}: {}".format, text, arrow.lower()),
                )
                for index, (modifier, text) in enumerate(_NUDGES.items())
                for arrow, shift in _DIRECTIONS.items()
            ),
            draw(
                "new",
                "New object",
                "Draw the first box of a new object",
                self._begin_object,
                keys=("N",),
                icon="new",
                enabled=lambda: session.editable,
                checked=lambda: self._pointer.tool is Tool.NEW,
            ),
            draw(
                "redraw",
                "Redraw the box",
                "Draw the selected object's box afresh",
                partial(self._pointer.take, Tool.REDRAW),
                keys=("Shift+N",),
            ),
            mark(
                "key",
                "Key frame",
                "A key frame is a box of yours, which no tracker changes",
                self._toggle_key,
                keys=("K",),
                icon="key",
                checked=self._is_key,
            ),
            mark(
                "occluded",
                "Occluded",
                "The object is partly or wholly hidden on this frame, or on the selected ones",
                partial(self._toggle, Visibility.OCCLUDED),
                keys=("Q",),
                icon="occluded",
                checked=partial(self._is, Visibility.OCCLUDED),
            ),
            mark(
                "outside",
                "Outside",
                "The object is not there on this frame, or on the selected ones",
                partial(self._toggle, Visibility.OUTSIDE),
                keys=("O",),
                icon="outside",
                checked=partial(self._is, Visibility.OUTSIDE),
            ),
            edit(
                "interpolate",
                "Interpolate",
                "Join the key frames by straight lines, with no tracker",
                self._interpolate,
                keys=("I",),
                menu="Track",
                group=30,
            ),
        ]

    def place(self, track: int | None, frame: int, box: Box) -> None:
        """Give `track` its box on `frame`; None makes a new object."""
        session, project = self._session, self._session.require_project()
        if track is not None:
            self._corrections.correct(track, frame, box)
            return
        with project.step("New object"):
            if not project.labels and session.standard_labels:
                project.set_labels(session.standard_labels)
            track = project.add_track(session.label, frame, box)
        session.select(track)

    def adjust(self, box: Box) -> None:
        self._session.sought.emit()
        self.place(self._session.selected, self._session.frame, box)

    def _box(self) -> Box | None:
        return row.box if (row := self._session.row) else None

    def _undo_name(self) -> str:
        return (self._session.project and self._session.project.undo_name) or ""

    def _redo_name(self) -> str:
        return (self._session.project and self._session.project.redo_name) or ""

    def _undo(self) -> None:
        project = self._session.require_project()
        self._reverse(project.undo, f"Undone: {self._undo_name()}", "Undoing" if project.is_bulk() else "")

    def _redo(self) -> None:
        project = self._session.require_project()
        title = "Redoing" if project.is_bulk(redo=True) else ""
        self._reverse(project.redo, f"Redone: {self._redo_name()}", title)

    def _reverse(self, work: Callable[[], object], remark: str, title: str) -> None:
        """With a `title`, the step is large enough to need a worker."""
        tell = partial(self._session.notice.emit, remark)
        if title:
            self._session.tasks.run(lambda _: work(), lambda _: tell(), title=title)
        else:
            work()
            tell()

    def _begin_object(self) -> None:
        self._session.select(None)  # So that a number key labels the new object, and not the last one.
        self._pointer.take(Tool.SELECT if self._pointer.tool is Tool.NEW else Tool.NEW)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(", ".join(map(repr, self._box() or ())))

    def _paste(self) -> None:
        text = QGuiApplication.clipboard().text().strip(" \t\r\n()[]")
        try:
            box = Box(*map(float, re.split(r"[\s,;]+", text, maxsplit=4)))
        except (TypeError, ValueError):
            raise InputError("The clipboard holds no box. Copy one, or four numbers: x, y, w, h.") from None
        video = self._session.video
        if video and not box.intersection(Box(0, 0, video.width, video.height)).is_valid:
            raise InputError(f"The copied box, {tuple(box)}, is empty or lies outside the frame.")
        if box == self._box() and self._is_key():
            self._session.select(None)  # Pasting a box onto itself makes a twin.
        self.adjust(box)

    def _nudge(self, modifier: str, dx: int, dy: int) -> None:
        if box := self._box():
            if modifier == "Alt+":
                self.adjust(box._replace(w=max(box.w + dx, 1), h=max(box.h + dy, 1)))
            else:
                self.adjust(box.moved(dx * 10, dy * 10) if modifier else box.moved(dx, dy))

    def _is_key(self) -> bool:
        return self._session.row is not None and self._session.row.is_key

    def _toggle_key(self) -> None:
        self._session.require_project().toggle_key(self._session.require_track().id, self._session.frame)

    def _is(self, visibility: Visibility) -> bool:
        session = self._session
        frame = min(max(session.frame, session.frames[0]), session.frames[-1])
        row = session.project.row(session.track.id, frame) if session.project and session.track else None
        return row is not None and row.visibility is visibility

    def _toggle(self, visibility: Visibility) -> None:
        session = self._session
        wanted = Visibility.VISIBLE if self._is(visibility) else visibility
        track, is_here = session.require_track().id, session.frames == range(session.frame, session.frame + 1)
        if visibility is Visibility.OCCLUDED and is_here and self._is_key():
            self._corrections.mark_key(track, session.frame, wanted)
        else:
            session.require_project().mark(track, session.frames, wanted)
        if wanted is Visibility.OUTSIDE and not session.span:
            session.notice.emit(
                "Outside on this frame. For more, select them in its lane; Shift+O ends the object here."
            )

    def _interpolate(self) -> None:
        self._session.require_project().interpolate(self._session.require_track().id, self._session.span)
