"""What the window remembers from one start to the next."""

import os
from pathlib import Path
from typing import TypeVar

import msgspec
from PySide6.QtCore import QSettings

from tracklens.files import data_folder

T = TypeVar("T")

RECENT_LIMIT = 8


class Preferences:
    def __init__(self) -> None:
        self._store = QSettings(str(data_folder() / "preferences.ini"), QSettings.Format.IniFormat)
        self.recent = [Path(os.fsdecode(path)) for path in self.get("recent", list[bytes], [])]

    def get(self, name: str, kind: type[T], default: T) -> T:
        try:
            return msgspec.json.decode(str(self._store.value(name, "")), type=kind)
        except msgspec.DecodeError:
            return default

    def set(self, name: str, value: object) -> None:
        self._store.setValue(name, msgspec.json.encode(value).decode())

    def remember(self, path: Path) -> None:
        self.recent = list(dict.fromkeys((path, *self.recent)))[:RECENT_LIMIT]
        self.set("recent", [os.fsencode(each) for each in self.recent])  # A path need not be valid UTF-8.
