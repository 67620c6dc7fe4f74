"""A dialog that works out on a worker what its choices would do, and says so before anything is done."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QPlainTextEdit, QVBoxLayout

from tracklens.errors import TracklensError
from tracklens.progress import Progress
from tracklens_gui.messages import plain_label, tipped
from tracklens_gui.session import Session
from tracklens_gui.tasks import Task

Plan = TypeVar("Plan")

_SETTLE_MS = 150


class PlanningDialog(QDialog, Generic[Plan]):
    """Its button works only while there is a plan for the choices as they stand."""

    def __init__(self, session: Session, title: str, verb: str) -> None:
        super().__init__(session.window)
        self.session = session
        self.plan: Plan | None = None
        self.setWindowTitle(title)
        self.setMinimumWidth(600)
        self.form = QFormLayout()
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.headline = plain_label()
        self.notes = tipped(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "What you should know first")
        self.notes.setMaximumHeight(9 * self.fontMetrics().lineSpacing())
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.go = tipped(buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole), title)
        buttons.accepted.connect(self.confirm)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addLayout(self.form)
        layout.addWidget(self.headline)
        layout.addWidget(self.notes, 1)
        layout.addWidget(buttons)
        self.go.setDefault(True)  # Only once it is in the dialog does that learn of it.

        self._task: Task | None = None
        self._soon = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._soon.timeout.connect(self._start)
        self.finished.connect(self._stop)
        session.closing.connect(self.reject)

    def planner(self) -> Callable[[Progress], Plan]:
        """The work for the choices as they stand. It must touch no widget."""
        raise NotImplementedError

    def describe(self, plan: Plan) -> tuple[str, list[str]]:
        """A headline and notes."""
        raise NotImplementedError

    def confirm(self) -> None:
        """Carry out the plan."""
        raise NotImplementedError

    def refused(self, error: Exception) -> None:
        if not isinstance(error, TracklensError | OSError):
            raise error
        self.show_plan(None, "This cannot be done as it stands:", [str(error)])

    def replan(self) -> None:
        self._stop()
        self.show_plan(None, "Checking…", [])
        self._soon.start()

    def show_plan(self, plan: Plan | None, headline: str, notes: list[str]) -> None:
        self.plan = plan
        self.go.setEnabled(plan is not None)
        self.headline.setText(headline)
        self.notes.setPlainText("\n".join(notes))

    def _start(self) -> None:
        try:
            work = self.planner()
        except TracklensError as error:
            self.refused(error)
            return
        self._task = self.session.tasks.run(
            work, lambda plan: self.show_plan(plan, *self.describe(plan)), failed=self.refused
        )

    def _stop(self) -> None:
        self._soon.stop()
        if self._task:
            self._task.cancel()
