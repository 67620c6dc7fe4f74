"""Tracks and their boxes, edits and undo, and the SQLite file that holds them."""

from tracklens.project.annotations import Annotations
from tracklens.project.blocks import Mark
from tracklens.project.document import Change
from tracklens.project.label_set import load_label_set, save_label_set
from tracklens.project.layer import Layer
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
from tracklens.project.places import VideoStatus, is_project_path, project_path_for
from tracklens.project.project import Project, footage_of, open_project
from tracklens.project.rows import ROW, Row, Rows, Source, Visibility, has_box, is_key, is_users, make_rows
from tracklens.project.store import set_aside
from tracklens.project.transfers import OnConflict

__all__ = [
    "DEFAULT_LABEL",
    "LABELS",
    "REFERENCE",
    "ROW",
    "Annotations",
    "Attribute",
    "AttributeKind",
    "Change",
    "Footage",
    "Label",
    "Layer",
    "Mark",
    "OnConflict",
    "Project",
    "Row",
    "Rows",
    "Run",
    "Series",
    "Source",
    "Track",
    "Value",
    "VideoStatus",
    "Visibility",
    "footage_of",
    "has_box",
    "is_key",
    "is_project_path",
    "is_users",
    "load_label_set",
    "make_rows",
    "open_project",
    "project_path_for",
    "save_label_set",
    "set_aside",
]
