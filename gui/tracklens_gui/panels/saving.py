"""Writes a panel as PNG or SVG, and the numbers behind the panels as CSV."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QColor, QImage, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView

from tracklens.errors import InputError
from tracklens.files import replacing
from tracklens.progress import Progress
from tracklens.recordings import Recorded
from tracklens.recordings.history import all_steps, spans
from tracklens.recordings.table import write_table
from tracklens_gui.messages import choose_target
from tracklens_gui.panels.feed import Feed
from tracklens_gui.session import Session
from tracklens_gui.theme import colours

_PNG_SCALE = 2


def suggested_path(session: Session, name: str) -> Path:
    return session.output_folder / (f"{session.video.path.stem}-{name}" if session.video else name)


def save_picture(session: Session, view: QGraphicsView, path: Path) -> None:
    """Write `view` as it looks now, as PNG or SVG by `path`'s suffix."""
    encode = {".png": _png, ".svg": _svg}.get(path.suffix.lower())
    if encode is None:
        raise InputError(f"A panel is exported as .png or .svg, not as {path.name}.")
    encode(view, buffer := QBuffer())
    contents = bytes(buffer.data().data())

    def write(_: Progress) -> None:
        with replacing(path) as draft:
            draft.write_bytes(contents)

    session.tasks.run(write, lambda _: session.notice.emit(f"Wrote {path}."))


def ask_table(feed: Feed) -> None:
    session = feed.session
    suggestion = suggested_path(session, f"diagnostics-{session.require_track().id}.csv")
    choose_target(
        session.window, "Export diagnostics", partial(save_table, feed), suggestion, "Tables (*.csv)"
    )


def save_table(feed: Feed, path: Path) -> None:
    """Write the numbers of every recorded frame of the selected object."""
    session = feed.session
    project, track = session.require_project(), session.require_track()
    layer, runs = feed.layer or project.layer(), project.runs

    def write(progress: Progress) -> str:
        recorded = spans(layer.rows(track.id), runs)
        total, frames = sum(len(span.frames) for span in recorded), set()

        def steps() -> Iterator[Recorded]:
            for step in all_steps(feed.cache, recorded):
                frames.add(step.frame)
                progress("Exporting diagnostics", len(frames), total)
                yield step
            if not frames:
                raise InputError("No internals are kept for this object. Track it, then export them.")

        write_table(steps(), path)
        return f"Wrote the diagnostics of {len(frames):,} of {total:,} tracked frames to {path.name}"

    session.tasks.run(write, session.notice.emit, title="Exporting diagnostics")


def _png(view: QGraphicsView, buffer: QBuffer) -> None:
    image = QImage(view.viewport().size() * _PNG_SCALE, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PNG_SCALE)
    _render(view, image)
    image.save(buffer, "PNG")  # type: ignore[call-overload]  # The stubs want bytes, which Qt refuses.


def _svg(view: QGraphicsView, buffer: QBuffer) -> None:
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    generator.setOutputDevice(buffer)
    generator.setTitle(view.accessibleName())
    generator.setResolution(view.logicalDpiY())
    generator.setViewBox(view.viewport().rect())
    _render(view, generator)


def _render(view: QGraphicsView, device: QPaintDevice) -> None:
    area = QRectF(view.viewport().rect())
    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(area, QColor(colours().base))
        view.scene().render(painter, area, area)
