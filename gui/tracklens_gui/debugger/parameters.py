"""The editor of the chosen tracker's parameters."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QApplication, QComboBox, QFormLayout, QLabel, QScrollArea, QWidget

from tracklens.errors import TracklensError
from tracklens.trackers.registry import tracker_spec, tracker_specs
from tracklens_gui.debugger.fields import Field, make_fields
from tracklens_gui.messages import plain_label, plain_tip
from tracklens_gui.panels.page import Page
from tracklens_gui.session import Session
from tracklens_gui.widgets import push_button, tab_through

DEFAULTS = "defaults"
_HINT = "Changed values are bold. They apply from the next run."


class ParameterEditor(Page):
    def __init__(self, session: Session, try_out: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self._tracker = self._editing = ""
        self.fields: dict[str, Field] = {}
        self._labels: dict[str, QLabel] = {}
        self.presets = QComboBox()
        self.presets.setAccessibleName("Preset")
        self.presets.setToolTip("Set all of this tracker's parameters at once")
        self.presets.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.presets.activated.connect(lambda: self._apply(self._presets()[self.presets.currentData()]))
        self._form = QScrollArea(widgetResizable=True)
        self._form.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.help = plain_label(_HINT, muted=True, wrap=True)
        tip = "Run these settings from the selected box, without touching the labels"
        trial = push_button("Try as a trial", tip, try_out)
        for widget in (self.presets, self._form, self.help, trial):
            self.column.addWidget(widget, stretch=widget is self._form)
        session.setup_changed.connect(self.outdate)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow_focus)

    def refresh(self) -> None:
        if self._tracker != self._session.tracker:
            self._build()
        changed = self._changed(self._session.overrides(self._tracker))
        values = tracker_spec(self._tracker).parameters.parse(changed).as_dict()
        for name, field in self.fields.items():
            if name != self._editing:
                with QSignalBlocker(field.widget):
                    field.show(values[name])
            font = self._labels[name].font()
            font.setBold(name in changed)
            self._labels[name].setFont(font)
        same = [self._changed(preset) == changed for preset in self._presets().values()]
        self.presets.setCurrentIndex(same.index(True) if any(same) else -1)

    def _presets(self) -> dict[str, Mapping[str, object]]:
        return presets(self._session, self._tracker)

    def _changed(self, values: Mapping[str, object]) -> dict[str, object]:
        return changed_parameters(self._tracker, values)

    def _build(self) -> None:
        self._tracker = self._session.tracker
        self.fields = {f.name: f for f in make_fields(tracker_spec(self._tracker).parameters, self._edit)}
        self._labels = {name: plain_label(name) for name in self.fields}
        sheet = QWidget()
        form = QFormLayout(sheet)
        form.setContentsMargins(4, 4, 4, 4)
        form.setVerticalSpacing(3)
        form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, field in self.fields.items():
            form.addRow(self._labels[name], field.widget)
            for widget in (self._labels[name], field.widget):
                widget.setToolTip(plain_tip(field.help))
        self._form.setWidget(sheet)
        tab_through(self.presets, *(field.widget for field in self.fields.values()))
        self.help.setText(_HINT if self.fields else f"{self._tracker} has no parameters.")
        self.presets.clear()
        self.presets.setPlaceholderText(f"{self._tracker}: your own")
        for name in self._presets():
            self.presets.addItem(f"{self._tracker}: {name}", name)

    def _edit(self, name: str, value: object) -> None:
        self._editing = name
        self.help.setText(self.fields[name].help)
        self._apply(self._session.overrides(self._tracker) | {name: value})
        self._editing = ""

    def _apply(self, values: Mapping[str, object]) -> None:
        try:
            self._session.set_overrides(self._tracker, self._changed(values))
        except TracklensError as error:
            self.help.setText(str(error))

    def _follow_focus(self, left: QWidget | None, focused: QWidget | None) -> None:
        for field in self.fields.values():
            if field.widget is left:
                self.outdate()  # Takes back a value that was refused.
            if field.widget is focused:
                self.help.setText(field.help)


def presets(session: Session, tracker: str) -> dict[str, Mapping[str, object]]:
    """The tracker's presets. They keep the user's files, which are the parameters with empty defaults."""
    spec = tracker_spec(tracker)
    defaults = spec.parameters().as_dict()
    files = {name: value for name, value in session.overrides(tracker).items() if defaults.get(name) == ""}
    return {name: {**files, **values} for name, values in {DEFAULTS: {}, **spec.presets}.items()}


def changed_parameters(tracker: str, values: Mapping[str, object]) -> dict[str, object]:
    """Those of `values` that are not the tracker's defaults. All of them, if the tracker is not installed."""
    specs = tracker_specs()
    defaults = specs[tracker].parameters().as_dict() if tracker in specs else {}
    return {name: value for name, value in values.items() if name not in defaults or defaults[name] != value}
