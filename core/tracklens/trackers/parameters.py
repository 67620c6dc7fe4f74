"""Typed, documented tracker parameters."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self, TypeAlias

import msgspec

from tracklens.errors import InputError


def setting(description: str, least: float | None = None, most: float | None = None) -> msgspec.Meta:
    """A parameter's help text and range: `rate: Annotated[float, setting("How fast.", 0, 1)] = 0.5`."""
    return msgspec.Meta(description=description, ge=least, le=most)


Device: TypeAlias = Annotated[
    Literal["auto", "cpu", "cuda", "mps"],
    setting("Where the networks run; auto takes a GPU if there is one."),
]


class Parameters(msgspec.Struct, frozen=True):
    """The base of each tracker's parameters. Fields are bool, int, float, str or a Literal, with defaults."""

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> Self:
        """The defaults with `values` applied. Values may be text, as typed on a command line."""
        if unknown := [name for name in values if name not in cls.__struct_fields__]:
            known = ", ".join(cls.__struct_fields__) or "none"
            raise InputError(f"Unknown parameter {unknown[0]!r}. This tracker's parameters are: {known}.")
        try:
            return msgspec.convert(dict(values), cls, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"Bad parameter value: {error}".replace("`$.", "`")) from None

    def as_dict(self) -> dict[str, object]:
        return msgspec.structs.asdict(self)
