"""The choice between the system's colour scheme, light and dark."""

from functools import partial

from tracklens_gui.actions import Action
from tracklens_gui.session import Session
from tracklens_gui.theme import Scheme, theme


def appearance_rows(session: Session) -> list[Action]:
    """Apply the remembered scheme, and give the rows that change it."""
    theme().apply(session.preferences.get("scheme", Scheme, Scheme.SYSTEM))

    def choose(scheme: Scheme) -> None:
        session.preferences.set("scheme", scheme)
        theme().apply(scheme)

    def is_chosen(scheme: Scheme) -> bool:
        return theme().scheme is scheme

    row = partial(Action, menu="View/Theme", group=90)
    return [
        row(
            f"theme_{scheme.lower()}",
            scheme,
            f"Use the {scheme.lower()} colours",
            partial(choose, scheme),
            checked=partial(is_chosen, scheme),
        )
        for scheme in Scheme
    ]
