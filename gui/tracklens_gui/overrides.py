"""Keeps an error in a method that Qt calls, such as `mousePressEvent`, from ending the process.

PySide6 6.12 reads such an error's arguments when Qt was itself called from Python, as by `super().event`.
Python 3.11 makes the exception object for an error like `1 / 0` only once something catches it, so the read
is a segmentation fault. From Python 3.12 on the object always exists.
"""

import inspect
import sys
from collections.abc import Callable, Iterator
from functools import cache, wraps

from shiboken6 import Shiboken


@cache
def guard_overrides() -> None:
    """Call it before making any widget, since Qt remembers the methods that it has looked up."""
    if sys.version_info >= (3, 12):
        return
    for kind in set(_subclasses(Shiboken.Object)):
        if kind.__module__.startswith(__name__.partition(".")[0]):
            qt_bases = [base for base in kind.__mro__ if base.__module__.startswith("PySide6")]
            for name, method in list(vars(kind).items()):
                if (
                    inspect.isfunction(method)
                    and name[0] != "_"
                    and any(hasattr(qt, name) for qt in qt_bases)
                ):
                    setattr(kind, name, _catching(method))


def _subclasses(kind: type) -> Iterator[type]:
    subclass: type
    for subclass in kind.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


def _catching(method: Callable[..., object]) -> Callable[..., object]:
    @wraps(method)
    def guarded(*args: object, **kwargs: object) -> object:
        try:
            return method(*args, **kwargs)
        except Exception:
            raise

    return guarded
