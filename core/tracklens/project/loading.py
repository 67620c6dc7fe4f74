"""Reads a project's tables, which anyone may have edited, and checks that they make sense."""

import sqlite3
from collections import Counter
from collections.abc import Mapping

import msgspec
import numpy as np

from tracklens.project.blocks import SPAN, blocks_from
from tracklens.project.draft import Catalogue, Contents
from tracklens.project.images import ParkedByImage
from tracklens.project.label_set import checked
from tracklens.project.layer import Layer
from tracklens.project.model import LABELS, REFERENCE, Footage, Run, Track
from tracklens.project.rows import ROW, check_rows
from tracklens.project.tables import BlockIds, Stored, checksum
from tracklens.video.base import MAX_FRAMES

_BLOCKS_AT_ONCE = 240


def read_tables(connection: sqlite3.Connection) -> tuple[Stored, BlockIds]:
    """Raises `ValueError`, `LookupError` or `TypeError` where the tables make no sense."""
    run = connection.execute
    settings = dict(run("SELECT name, value FROM settings").fetchall())
    layers = {id: Layer(id, str(name)) for id, name in run("SELECT id, name FROM layers") if name}
    _require({LABELS, REFERENCE} <= layers.keys(), "a layer is missing")
    catalogue = msgspec.json.decode(settings.pop("catalogue"), type=Catalogue)
    labels = checked(catalogue.labels)
    names = {label.name for label in labels}
    for layer, id, record in run("SELECT layer, id, record FROM tracks ORDER BY layer, id"):
        track = msgspec.json.decode(record, type=Track)
        even = all(len(each.frames) == len(each.values) for each in track.series.values())
        known = layer in layers and (layer != LABELS or track.label in names)
        if not (even and known and track.id == id):
            raise ValueError(f"the id, layer, label or attributes of object {id} make no sense")
        layers[layer].tracks[track.id] = track
    ids = _read_blocks(connection, layers)
    runs = {id: msgspec.json.decode(record, type=Run) for id, record in run("SELECT id, record FROM runs")}
    _require(all(0 < id < 2**31 for id in runs), "the id of a run is out of range")
    next_track = max(catalogue.next_track, max(layers[LABELS].tracks, default=0) + 1)
    stored = Stored(Contents(Catalogue(labels, next_track), layers), runs, settings)
    values = {name: stored.setting(name) for name in settings}
    _require(is_sound(values.get("footage") or Footage()), "the video's length, size or rate makes no sense")
    _check_parked(values.get("parked") or {})
    return stored, ids


def _read_blocks(connection: sqlite3.Connection, layers: Mapping[int, Layer]) -> BlockIds:
    ids: BlockIds = {}
    placements = connection.execute("""
        SELECT layer, track, position, block, crc, data FROM placements LEFT JOIN blocks ON blocks.id = block
    """)
    while batch := placements.fetchmany(_BLOCKS_AT_ONCE):
        for layer, id, _, _, crc, data in batch:
            if not data or len(data) % ROW.itemsize or checksum(data) != crc:
                raise ValueError(f"some boxes of object {id} are missing or fail their checksum")
            if layer not in layers or id not in layers[layer].tracks:
                raise ValueError(f"there are boxes for an unknown object, {id}")
        pieces = [data for *_, data in batch]
        rows = np.frombuffer(b"".join(pieces), ROW)
        check_rows(rows)
        counts = [len(piece) // ROW.itemsize for piece in pieces]
        offsets = rows["frame"] - np.repeat([position for _, _, position, *_ in batch], counts) * SPAN
        cells = offsets + np.repeat(np.arange(len(batch)) * SPAN, counts)
        in_place = (offsets >= 0).all() and (offsets < SPAN).all() and (np.diff(cells) > 0).all()
        _require(in_place, "some boxes are out of order, or placed on other frames than their own")
        for (layer, id, position, block_id, _, _), block in zip(
            batch, blocks_from(pieces, rows), strict=True
        ):
            layers[layer].blocks.setdefault(id, {})[position] = block
            ids[block] = block_id
    # An edit drops the block that it replaces, which it must not do to one that is placed twice.
    uses = Counter(ids.values())
    return {block: id for block, id in ids.items() if uses[id] == 1}


def is_sound(footage: Footage) -> bool:
    numbers = (footage.frames, footage.width, footage.height, footage.fps)
    return (
        all(number is None or 0 < number < 2**31 for number in numbers)
        and (footage.width is None) == (footage.height is None)
        and (footage.frames or 0) <= MAX_FRAMES
        and {len(footage.times), len(footage.images)} <= {0, footage.frames}
    )


def _check_parked(parked: ParkedByImage) -> None:
    for image, entries in parked.items():
        for entry in entries:
            _require(len(entry.row) == ROW.itemsize, f"a row of the image {image} is cut short")
            check_rows(np.frombuffer(entry.row, ROW))


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)
