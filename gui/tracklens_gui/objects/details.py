"""The selected object's label, its box as numbers, and its attributes."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QFrame,
    QGridLayout,
    QLineEdit,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from tracklens.geometry import Box
from tracklens.project import Attribute, Value
from tracklens_gui.captions import row_text
from tracklens_gui.messages import explaining, plain_label, tipped
from tracklens_gui.objects.attributes import Field, attribute_field
from tracklens_gui.session import Session
from tracklens_gui.widgets import tab_through, without_wheel

_COORDINATES = {"x": "The left edge", "y": "The top edge", "w": "The width", "h": "The height"}
_FARTHEST = 99_999
_LONGEST_CAPTION = 90


class Details(QScrollArea):
    def __init__(
        self, session: Session, set_label: Callable[[str], None], set_box: Callable[[Box], None]
    ) -> None:
        super().__init__()
        self._session, self._set_box = session, set_box
        self._set_label = explaining(self, set_label)
        self._fields: dict[Attribute, Field] = {}
        self._label = without_wheel(QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert))
        self._label.setAccessibleName("Label")
        self._label.setObjectName("label")
        self._label.setToolTip(
            "The label of the selected object, and of new ones. Type a name to add a label."
        )
        self._label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._label.setCompleter(None)  # type: ignore[arg-type]
        self._label.activated.connect(self._take_label)
        if line := self._label.lineEdit():
            line.editingFinished.connect(lambda: self._take_label() if line.isModified() else None)
            line.returnPressed.connect(session.typing_done)
        self._state = plain_label(muted=True)
        self._state.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._numbers = {name: self._number_field(name) for name in _COORDINATES}
        self._attributes = QFormLayout()

        grid = QGridLayout()
        grid.addWidget(plain_label("Label"), 0, 0)
        grid.addWidget(self._label, 0, 1, 1, 3)
        for index, (name, number) in enumerate(self._numbers.items()):
            row, column = 1 + index // 2, index % 2 * 2
            grid.addWidget(plain_label(name), row, column, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(number, row, column + 1)
            grid.setColumnStretch(column + 1, 1)
        grid.addWidget(self._state, 3, 0, 1, 4)
        page = QWidget()
        layout = QVBoxLayout(page)
        layout.setContentsMargins(8, 6, 8, 4)
        layout.setSpacing(4)
        layout.addLayout(grid)
        layout.addLayout(self._attributes)
        layout.addStretch()
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        for signal in (session.opened, session.selection_changed):
            signal.connect(self._show_object)
        session.labels_changed.connect(
            lambda change: self._show_object() if change.structure else self._show_frame()
        )
        session.frame_changed.connect(self._show_frame)

    def sizeHint(self) -> QSize:
        page = self.widget()
        return QSize(220, page.sizeHint().height() if page else 0)

    def _number_field(self, name: str) -> QDoubleSpinBox:
        number = without_wheel(QDoubleSpinBox(decimals=2, maximum=_FARTHEST))
        number.setObjectName(name)
        number.setKeyboardTracking(False)
        number.setMinimum(-_FARTHEST if name in "xy" else 0.01)
        number.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        number.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        tipped(number, f"{_COORDINATES[name]}, in pixels of the frame", name)
        number.valueChanged.connect(explaining(self, partial(self._take_number, name)))
        self._watch_typing(number.lineEdit())
        return number

    def _watch_typing(self, line: QLineEdit) -> None:
        line.textEdited.connect(self._session.sought)  # What is typed is meant for this frame, so hold it.
        line.returnPressed.connect(self._session.typing_done, Qt.ConnectionType.QueuedConnection)

    def _take_label(self) -> None:
        name = self._label.currentText()
        if line := self._label.lineEdit():
            name = name.strip() if line.isModified() else name
            line.setModified(False)
        if name:
            self._set_label(name)
        self._show_object()
        if self._label.hasFocus():
            self._session.typing_done.emit()

    def _take_number(self, name: str, value: float) -> None:
        self._numbers[name].lineEdit().setModified(False)
        row = self._session.row
        if row and row.box:
            self._set_box(row.box._replace(**{name: value}))

    def _take_attribute(self, attribute: Attribute, value: Value | None) -> None:
        session = self._session
        frames = (session.span or session.frame) if attribute.per_frame else None
        session.require_project().set_attribute(session.require_track().id, attribute.name, value, frames)

    def _show_object(self) -> None:
        session, track = self._session, self._session.track
        with QSignalBlocker(self._label):
            self._label.clear()
            self._label.addItems([label.name for label in session.labels])
            self._label.setCurrentIndex(self._label.findText(track.label if track else session.label))
            self._label.setEditText(track.label if track else session.label)
        if line := self._label.lineEdit():
            line.setCursorPosition(0)  # A long label shows its start.
        self._label.setEnabled(session.can_edit_track() if track else session.editable)
        attributes = next(
            (label.attributes for label in session.labels if track and label.name == track.label), ()
        )
        if attributes != tuple(self._fields):
            self._build_fields(attributes)
        self._show_frame()

    def _build_fields(self, attributes: tuple[Attribute, ...]) -> None:
        while self._attributes.rowCount():  # Deleted later, as this may be running in one of their signals.
            row = self._attributes.takeRow(0)
            for widget in filter(None, (row.labelItem.widget(), row.fieldItem.widget())):
                widget.hide()
                widget.deleteLater()
        self._fields = {
            each: attribute_field(each, explaining(self, partial(self._take_attribute, each)))
            for each in attributes
        }
        for attribute, field in self._fields.items():
            reach = "the selected frames, or from this frame on" if attribute.per_frame else "the whole track"
            tipped(field.widget, f"{attribute.name}, for {reach}", attribute.name)
            if isinstance(field.widget, QLineEdit):
                self._watch_typing(field.widget)
            caption = self.fontMetrics().elidedText(
                attribute.name, Qt.TextElideMode.ElideRight, _LONGEST_CAPTION
            )
            self._attributes.addRow(plain_label(caption), field.widget)
        tab_through(self._numbers["h"], *(field.widget for field in self._fields.values()))
        QTimer.singleShot(0, self, self.updateGeometry)  # The new fields count once they are shown.

    def _show_frame(self) -> None:
        session, track, row = self._session, self._session.track, self._session.row
        box = row.box if row else None
        self._state.setText(row_text(row).capitalize() if track else "No object is selected")
        for index, number in enumerate(self._numbers.values()):
            if not (number.hasFocus() and number.lineEdit().isModified()):
                with QSignalBlocker(number):
                    number.setValue(box[index]) if box else number.clear()
            number.setEnabled(box is not None and session.can_edit_track())
        values = track.attributes_at(session.frame) if track else {}
        for attribute, field in self._fields.items():
            field.show(values.get(attribute.name, attribute.default))
            field.widget.setEnabled(session.can_edit_track())
