"""Tools that explain a tracker: its panels and overlays, the event log, its parameters, and trial runs."""

from functools import partial

from tracklens_gui.actions import Action
from tracklens_gui.contribution import Contribution, Dock, Place
from tracklens_gui.debugger.compare import Compare
from tracklens_gui.debugger.events import EventLog
from tracklens_gui.debugger.parameters import ParameterEditor
from tracklens_gui.debugger.trials import Trials
from tracklens_gui.panels.curves import ApcePanel, ConfidencePanel
from tracklens_gui.panels.feed import Feed
from tracklens_gui.panels.overlays import Overlays
from tracklens_gui.panels.panel import Panel
from tracklens_gui.panels.parts import FeaturePanel, ParticlesPanel, PartsPanel, TargetMapPanel
from tracklens_gui.panels.response import MaskPanel, ResponsePanel, TemplatesPanel
from tracklens_gui.panels.saving import ask_table
from tracklens_gui.session import Session

# Each panel's id, place, and whether it is open at first.
_PANELS: dict[str, tuple[type[Panel], Place, bool]] = {
    "parts": (PartsPanel, Place.RIGHT_TOP, True),
    "mask": (MaskPanel, Place.RIGHT_TOP, True),
    "particles": (ParticlesPanel, Place.RIGHT_TOP, True),
    "feature": (FeaturePanel, Place.RIGHT_TOP, False),
    "target_map": (TargetMapPanel, Place.RIGHT_TOP, False),
    "confidence": (ConfidencePanel, Place.RIGHT_MIDDLE, True),
    "response": (ResponsePanel, Place.RIGHT_BOTTOM, True),
    "apce": (ApcePanel, Place.RIGHT_BOTTOM, True),
    "templates": (TemplatesPanel, Place.RIGHT_BOTTOM, True),
}


def contribute(session: Session) -> Contribution:
    feed, trials = Feed(session), Trials(session)
    panels = {name: kind(feed) for name, (kind, _, _) in _PANELS.items()}
    overlays, events, compare = Overlays(feed), EventLog(feed), Compare(feed, trials)
    parameters = ParameterEditor(session, trials.run_chosen_tracker)
    docks = [
        *(
            Dock(id=name, title=kind.title, tip=kind.tip, widget=panels[name], place=place, shown=shown)
            for name, (kind, place, shown) in _PANELS.items()
        ),
        Dock(
            id="events",
            title="Events",
            tip="What happened in each run",
            widget=events,
            place=Place.LEFT_BOTTOM,
        ),
        Dock(
            id="parameters",
            title="Parameters",
            tip="The chosen tracker's settings",
            widget=parameters,
            place=Place.LEFT_TOP,
            shown=False,
            height=420,
        ),
        Dock(
            id="compare",
            title="Compare",
            tip="Trial runs side by side, and their errors against ground truth",
            widget=compare,
            place=Place.BOTTOM,
            shown=False,
            height=240,
        ),
    ]
    exportable = [*panels.items(), ("compare", compare.side_by_side), ("compare", compare.accuracy)]
    exports = [_export_row(session, dock, panel) for dock, panel in exportable]
    actions = [*overlays.rows(), *events.rows(), *_rows(feed, trials), *exports]
    return Contribution(
        docks=docks,
        actions=actions,
        overlays=[overlays.paint, compare.paint_boxes],
        key_widgets=[events.listing],
    )


def _rows(feed: Feed, trials: Trials) -> list[Action]:
    session = feed.session
    row = partial(Action, menu="Track", group=80)
    return [
        row(
            "edit_parameters",
            "Parameters…",
            "Change the chosen tracker's settings",
            partial(session.dock_wanted.emit, "parameters"),
            icon="settings",
            enabled=lambda: session.project is not None,
        ),
        row(
            "run_trials",
            "Run trials…",
            "Compare trackers or settings from the selected box, without touching the labels",
            trials.ask,
            enabled=trials.possible,
        ),
        row(
            "backward_pass",
            "Show the backward pass",
            "A fill tracks both ways; have the panels show the backward pass",
            lambda: feed.show_pass(not feed.backward),
            menu="View",
            group=50,
            checked=lambda: feed.backward,
        ),
        row(
            "export_diagnostics",
            "Export diagnostics…",
            "Write the tracker's numbers for each frame of the selected object as CSV",
            partial(ask_table, feed),
            menu="File",
            group=55,
            enabled=lambda: session.track is not None,
        ),
    ]


def _export_row(session: Session, dock: str, panel: Panel) -> Action:
    def export() -> None:
        session.dock_wanted.emit(dock)  # A panel out of view is not kept up to date.
        panel.ask_export("png")

    return Action(
        f"export_panel_{panel.title.lower().replace(' ', '_')}",
        f"{panel.title}…",
        "Save this panel as PNG or SVG",
        export,
        menu="File/Export a panel",
        group=55,
        enabled=lambda: session.project is not None,
    )
