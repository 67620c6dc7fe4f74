"""Tracks and their boxes, edits and undo, and the SQLite file that holds them."""

from tracklens.project.annotations import Annotations
from tracklens.project.label_set import load_label_set, save_label_set
from tracklens.project.model import (
    DEFAULT_LABEL,
    LABELS,
    REFERENCE,
    Attribute,
    AttributeKind,
    Footage,
    Label,
    Run,
    Series,
    Track,
    Value,
)
from tracklens.project.rows import ROW, Row, Rows, Source, Visibility, has_box, is_key, is_users, make_rows

__all__ = [
    "DEFAULT_LABEL",
    "LABELS",
    "REFERENCE",
    "ROW",
    "Annotations",
    "Attribute",
    "AttributeKind",
    "Footage",
    "Label",
    "Row",
    "Rows",
    "Run",
    "Series",
    "Source",
    "Track",
    "Value",
    "Visibility",
    "has_box",
    "is_key",
    "is_users",
    "load_label_set",
    "make_rows",
    "save_label_set",
]
