"""Commands on whole objects: select, label, hide, lock, split, merge, swap, end and delete."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QColorDialog

from tracklens.errors import InputError
from tracklens.project import Label, Track
from tracklens_gui.actions import Action
from tracklens_gui.captions import frames_text, track_colour, track_title
from tracklens_gui.messages import ask_text, explaining, open_dialog
from tracklens_gui.objects.chooser import ObjectChooser
from tracklens_gui.objects.label_editor import LabelEditor
from tracklens_gui.session import LABEL_KEYS, Session


class Objects:
    def __init__(self, session: Session) -> None:
        self._session = session

    def rows(self) -> list[Action]:
        session = self._session
        row = partial(Action, menu="Object", enabled=session.can_edit_track)
        look = partial(row, group=30, enabled=lambda: session.editable and session.track is not None)
        anytime = partial(row, enabled=lambda: session.editable)
        select = partial(
            Action, menu="Go", group=35, enabled=lambda: bool(session.project and session.project.tracks)
        )
        return [
            select(
                "previous_object",
                "Previous object",
                "Select the object above",
                partial(self._select_next, -1),
                keys=("W",),
            ),
            select(
                "next_object",
                "Next object",
                "Select the object below",
                partial(self._select_next, 1),
                keys=("S",),
            ),
            *(
                anytime(
                    f"label_{key}",
                    "Pick a label",
                    "Give this label to the selected object, and to new ones",
                    partial(self._pick_label, index),
                    keys=(key,),
                    menu="Object/Label",
                    group=30,
                    caption=partial(self._label_name, index),
                )
                for index, key in enumerate(LABEL_KEYS)
            ),
            anytime(
                "labels",
                "Labels and attributes…",
                "Edit the label set, or load one from another project",
                lambda: open_dialog(LabelEditor(session)),
                keys=("Ctrl+L",),
                icon="label",
                menu="Edit",
                group=90,
            ),
            row(
                "rename", "Rename…", "Give the object a name of its own", self._rename, keys=("F2",), group=30
            ),
            look("colour", "Colour…", "Choose the object's colour", self._choose_colour),
            look(
                "hide",
                "Hidden",
                "Keep the object off the canvas",
                partial(self._toggle, "hidden"),
                keys=("H",),
                checked=lambda: bool(session.track and session.track.hidden),
            ),
            look(
                "lock",
                "Locked",
                "Guard the object against edits and trackers",
                partial(self._toggle, "locked"),
                keys=("L",),
                checked=lambda: bool(session.track and session.track.locked),
            ),
            row(
                "split",
                "Split here",
                "Make a new object of this frame and all later ones",
                self._split,
                keys=("Alt+M",),
                group=40,
            ),
            row(
                "merge",
                "Merge with…",
                "Join this object and another into one",
                self._merge,
                keys=("M",),
                group=40,
            ),
            row(
                "swap",
                "Swap ids from here…",
                "Exchange two objects' boxes from this frame on",
                self._swap,
                keys=("X",),
                group=40,
            ),
            row(
                "end", "End here", "Make this the object's last frame", self._end, keys=("Shift+O",), group=40
            ),
            row(
                "delete_frames",
                "Delete the selected frames, or this one",
                "Delete the object's boxes on this frame, or on the selected ones",
                self._delete_frames,
                keys=("Shift+Del", "Shift+Backspace"),
                group=50,
            ),
            row(
                "delete",
                "Delete the selected frames, or the object",
                "Delete the object on the selected frames, or else on every frame",
                self._delete,
                caption=lambda: "Delete the selected frames" if session.span else "Delete object",
                keys=("Del", "Backspace"),
                icon="delete",
                group=50,
            ),
        ]

    def set_label(self, name: str) -> None:
        """Label the selected object, if there is one, and the objects drawn from now on."""
        session = self._session
        if (track := session.track) and track.label != name:
            relabel = partial(session.require_project().update_track, track.id)
            relabel(label=name)
            session.undoable.emit(
                f"Relabelled #{track.id} from {track.label} to {name}. To name a new object, press N first.",
                partial(relabel, label=track.label),
            )
        elif name not in {label.name for label in session.labels}:
            fresh = Label(max((label.id for label in session.labels), default=-1) + 1, name)
            session.require_project().set_labels((*session.labels, fresh))
        session.label = name
        session.selection_changed.emit()

    def _label_name(self, index: int) -> str | None:
        labels = self._session.labels
        return labels[index].name if index < len(labels) else None

    def _pick_label(self, index: int) -> None:
        if name := self._label_name(index):
            self.set_label(name)

    def _select_next(self, direction: int) -> None:
        session = self._session
        ids = list(session.require_project().tracks)[::direction]
        session.select(ids[(ids.index(session.track.id) + 1) % len(ids)] if session.track else ids[0])

    def _toggle(self, flag: str) -> None:
        track = self._session.require_track()
        changes: dict[str, Any] = {flag: not getattr(track, flag)}
        self._session.require_project().update_track(track.id, **changes)

    def _rename(self) -> None:
        project, track = self._session.require_project(), self._session.require_track()

        def rename(name: str) -> None:
            project.update_track(track.id, name=name.strip())

        ask_text(self._session.window, "Rename", "A name, or nothing to show its label:", rename, track.name)

    def _choose_colour(self) -> None:
        project, track = self._session.require_project(), self._session.require_track()
        dialog = QColorDialog(track_colour(track), self._session.window)
        dialog.accepted.connect(
            explaining(
                self._session.window,
                lambda: project.update_track(track.id, colour=dialog.currentColor().name()),
            )
        )
        open_dialog(dialog)

    def _split(self) -> None:
        session = self._session
        later = session.require_project().split(session.require_track().id, session.frame)
        session.select(later)
        session.notice.emit(f"From frame {session.frame} on, it is #{later}.")

    def _merge(self) -> None:
        session, track = self._session, self._session.require_track()

        def merge(other: Track) -> None:
            kept = session.require_project().merge(track.id, other.id)
            session.select(kept)
            session.notice.emit(f"Merged #{track.id} and #{other.id} into #{kept}.")

        self._choose_other(f"Merge {track_title(track)} with:", "Merge", merge)

    def _swap(self) -> None:
        session, track, frame = self._session, self._session.require_track(), self._session.frame

        def swap(other: Track) -> None:
            session.require_project().swap(track.id, other.id, frame)
            session.notice.emit(f"Swapped #{track.id} and #{other.id} from frame {frame} on.")

        self._choose_other(f"From frame {frame} on, swap {track_title(track)} with:", "Swap", swap)

    def _choose_other(self, prompt: str, verb: str, chosen: Callable[[Track], None]) -> None:
        if len(self._session.require_project().tracks) < 2:
            raise InputError(f"There is no other object to {verb.lower()} with.")
        open_dialog(ObjectChooser(self._session, prompt, verb, chosen))

    def _end(self) -> None:
        session, track = self._session, self._session.require_track()
        session.require_project().end_track(track.id, session.frame)
        session.notice.emit(f"{track_title(track)} ends at frame {session.frame}.")

    def _delete_frames(self) -> None:
        session, track = self._session, self._session.require_track()
        session.require_project().delete_range(track.id, session.frames)
        session.notice.emit(f"Deleted #{track.id} on {frames_text(session.frames)}.")

    def _delete(self) -> None:
        if self._session.span:
            self._delete_frames()
            return
        track = self._session.require_track()
        self._session.require_project().delete_track(track.id)
        self._session.notice.emit(f"Deleted {track_title(track)}. Undo brings it back.")
