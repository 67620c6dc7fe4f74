"""A dialog that works out on a worker what its choices would do, and says so before anything is done."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QSize, QTimer
from PySide6.QtWidgets import QDialog, QFormLayout, QFrame, QPlainTextEdit, QSizePolicy, QVBoxLayout, QWidget

from tracklens.errors import TracklensError
from tracklens.progress import Progress
from tracklens_gui.messages import plain_label, tipped
from tracklens_gui.session import Session
from tracklens_gui.tasks import Task
from tracklens_gui.widgets import dialog_buttons

Plan = TypeVar("Plan")

_SETTLE_MS = 150


class PlanningDialog(QDialog, Generic[Plan]):
    """Its button carries out the plan for the choices as they stand, and only once its notes were shown."""

    def __init__(self, session: Session, title: str, verb: str) -> None:
        super().__init__(session.window)
        self.session = session
        self.plan: Plan | None = None
        self.setWindowTitle(title)
        self.setMinimumWidth(620)
        self.form = QFormLayout()
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.form.setVerticalSpacing(8)
        self.form.setHorizontalSpacing(12)
        self.headline = plain_label()
        bold = self.headline.font()
        bold.setBold(True)
        self.headline.setFont(bold)
        self.notes = tipped(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "What you should know first")
        self.notes.setAccessibleName("Notes")
        self.notes.setFrameShape(QFrame.Shape.NoFrame)
        self.notes.viewport().setAutoFillBackground(False)
        self.notes.document().setDocumentMargin(0)
        self.notes.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.notes.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        buttons, self.go = dialog_buttons(self, verb, title)
        buttons.accepted.connect(self._go)
        fields = QWidget()
        fields.setLayout(self.form)
        self.form.setContentsMargins(0, 0, 0, 0)
        self._rows = (fields, self.headline, self.notes, buttons)

        self._is_awaited = False
        self._task: Task | None = None
        self._soon = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._soon.timeout.connect(self._start)
        self.finished.connect(self._stop)
        session.closing.connect(self.reject)

    def lay_out(self) -> None:
        """Call it once `form` is filled, since Tab follows the order in which widgets join the dialog."""
        layout = QVBoxLayout(self)
        for widget in self._rows:
            layout.addWidget(widget, stretch=widget is self.notes)
        layout.insertSpacing(1, 8)

    def sizeHint(self) -> QSize:
        """With room for more notes than the least, where the screen has it."""
        wanted = super().sizeHint() + QSize(0, 3 * self.fontMetrics().lineSpacing())
        return wanted.boundedTo(self.screen().availableSize() * 0.9)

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
        self.plan, self._is_awaited = None, False
        self.go.setEnabled(True)
        self.headline.setText("Checking…")
        self._soon.start()

    def show_plan(self, plan: Plan | None, headline: str, notes: list[str]) -> None:
        self.plan = plan
        self.go.setEnabled(plan is not None)
        self.headline.setText(headline)
        text, awaited, self._is_awaited = "\n".join(notes), self._is_awaited, False
        if text != self.notes.toPlainText():
            self.notes.setPlainText(text)
        elif awaited and plan is not None:
            self.confirm()

    def _go(self) -> None:
        """Enter often follows a typed name sooner than its plan does."""
        self._is_awaited = self.plan is None
        if not self._is_awaited:
            self.confirm()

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
