"""How long work reports its progress and learns that it should stop."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, int, int | None], None]
"""Called with what is being done, the units done, and their total if known. It raises `Cancelled` to stop."""


class Cancelled(Exception):
    """Raised by a `Progress` callback to stop the work that called it."""


def silent(what: str, done: int, total: int | None) -> None:
    """The `Progress` that shows nothing and never cancels."""
