"""An input for each of a tracker's parameters, made from its type."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msgspec import inspect
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QLineEdit, QSizePolicy, QWidget

from tracklens.trackers.parameters import Parameters
from tracklens_gui.widgets import without_wheel

_UNBOUNDED = 2**31 - 1
_DECIMALS = 9


@dataclass(frozen=True)
class Field:
    name: str
    help: str
    """Its description, range and default."""
    widget: QWidget
    show: Callable[[Any], object]


def make_fields(parameters: type[Parameters], edited: Callable[[str, object], object]) -> list[Field]:
    """`edited` gets a parameter's name and value as it is typed, since a click on Track ends no editing."""
    struct = inspect.type_info(parameters)
    assert isinstance(struct, inspect.StructType)
    inherited = {name for base in parameters.__bases__ for name in getattr(base, "__struct_fields__", ())}
    own_first = sorted(struct.fields, key=lambda field: field.name in inherited)
    return [_field(field, edited) for field in own_first]


def _field(field: inspect.Field, edited: Callable[[str, object], object]) -> Field:
    kind, words = field.type, []
    if isinstance(kind, inspect.Metadata):
        words, kind = [(kind.extra_json_schema or {}).get("description", "")], kind.type

    def report(value: object) -> None:
        edited(field.name, value)

    widget: QWidget
    show: Callable[[Any], object]
    match kind:
        case inspect.BoolType():
            widget = box = QCheckBox()
            box.clicked.connect(report)
            show = box.setChecked
        case inspect.IntType() | inspect.FloatType():
            widget = number = _Number(kind)
            whole = isinstance(kind, inspect.IntType)
            number.valueChanged.connect(lambda value: report(int(value) if whole else value))
            show = number.setValue
            words.append(_range_text(kind.ge, kind.le))
        case inspect.LiteralType(values=values):
            widget = choice = QComboBox()
            choice.addItems([str(value) for value in values])
            choice.activated.connect(lambda index: report(values[index]))
            show = lambda value: choice.setCurrentIndex(values.index(value))  # noqa: E731
        case _:
            widget = line = QLineEdit()
            line.textEdited.connect(report)
            show = lambda value: line.setText(str(value))  # noqa: E731
    widget.setAccessibleName(field.name)
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    widget.setMinimumWidth(widget.fontMetrics().horizontalAdvance("0" * 9))
    without_wheel(widget)
    words.append(f"Default: {field.default}." if field.default != "" else "")
    return Field(field.name, " ".join(filter(None, words)), widget, show)


def _range_text(least: float | None, most: float | None) -> str:
    if least is not None and most is not None:
        return f"From {least:g} to {most:g}."
    return f"At least {least:g}." if least is not None else f"At most {most:g}." if most is not None else ""


class _Number(QDoubleSpinBox):
    def __init__(self, kind: inspect.IntType | inspect.FloatType) -> None:
        super().__init__()
        whole = isinstance(kind, inspect.IntType)
        self.setDecimals(0 if whole else _DECIMALS)
        self.setRange(-_UNBOUNDED if kind.ge is None else kind.ge, _UNBOUNDED if kind.le is None else kind.le)
        span = min(self.maximum() - self.minimum(), 10) or 1
        self.setSingleStep(kind.multiple_of or (1 if whole else 10 ** round(math.log10(span) - 2)))
        self.setCorrectionMode(self.CorrectionMode.CorrectToNearestValue)

    def textFromValue(self, value: float) -> str:
        text = f"{value:.{_DECIMALS}f}".rstrip("0").rstrip(".")
        return text.replace(".", self.locale().decimalPoint())
