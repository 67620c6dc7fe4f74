"""A field for each kind of attribute."""

import math
from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QSizePolicy, QWidget

from tracklens.errors import InputError
from tracklens.project import Attribute, AttributeKind, Value
from tracklens_gui.messages import explaining
from tracklens_gui.widgets import leaving_focus, without_wheel


class Field(NamedTuple):
    widget: QWidget
    show: Callable[[Value | None], None]


def attribute_field(attribute: Attribute, edited: Callable[[Value | None], None]) -> Field:
    if attribute.kind is AttributeKind.CHECKBOX:
        box = leaving_focus(QCheckBox())
        box.clicked.connect(lambda: edited(box.isChecked()))
        return Field(box, lambda value: box.setChecked(bool(value)))
    if attribute.kind is AttributeKind.CHOICE:
        choices: list[Value | None] = [None, *attribute.choices]
        combo = without_wheel(leaving_focus(QComboBox()))
        combo.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        combo.addItems([value_text(choice) for choice in choices])
        combo.activated.connect(lambda index: edited(choices[index]))
        return Field(
            combo, lambda value: combo.setCurrentIndex(choices.index(value) if value in choices else 0)
        )
    line = QLineEdit()

    def finish() -> None:
        if line.isModified():
            line.setModified(False)
            edited(parse_value(attribute, line.text()))

    def show(value: Value | None) -> None:
        if not line.isModified():
            line.setText(value_text(value))

    line.editingFinished.connect(explaining(line, finish))
    return Field(line, show)


def value_text(value: Value | None) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def parse_value(attribute: Attribute, text: str) -> Value | None:
    """What was typed, as `attribute` takes it. Nothing typed is no value."""
    if not text.strip():
        return None
    if attribute.kind is AttributeKind.CHECKBOX:
        answers = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
        if (answer := answers.get(text.strip().lower())) is None:
            raise InputError(f"The attribute {attribute.name!r} takes true or false, not {text!r}.")
        return answer
    if attribute.kind is not AttributeKind.NUMBER:
        return text
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"The attribute {attribute.name!r} takes a number, not {text!r}.")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
