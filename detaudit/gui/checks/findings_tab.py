"""What is amiss, worst first."""

from detaudit.checks.findings import Finding, Severity
from detaudit.gui.actions import Handlers
from detaudit.gui.checks.audit import Audit
from detaudit.gui.checks.finding_panel import SEVERITY_COLOURS, FindingPanel
from detaudit.gui.state import AppState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import STRETCH, button, card, column, frame, row, text
from detaudit.gui.widgets.table import Column, Table
from detaudit.gui.widgets.tiles import OrEmpty
from detaudit.wording import counted


class FindingsTab(View):
    def __init__(self, state: AppState, audit: Audit) -> None:
        super().__init__(state)
        self._audit = audit
        self._findings: list[Finding] = []
        self.summary, self._pending = text("", "title"), text("", "muted")
        self.resume = button("Check the pictures", audit.look_at_pictures, "link")
        self.table, self.panel = Table("findings", stretch=1), FindingPanel(state, audit)
        self.table.row_chosen.connect(self._choose)
        self.table.doubleClicked.connect(self.panel.open_boxes)
        heading = row(self.summary, self._pending, self.resume, STRETCH, self.table.export_button())
        self._body = OrEmpty(frame(row((card(heading, self.table), 4), (self.panel, 5))))
        self.setLayout(column(self._body, margin=10))
        self.setFocusProxy(self.table)
        self.follow(audit.changed)

    def handlers(self) -> Handlers:
        return self.panel.handlers()

    def refresh(self) -> None:
        audit, row = self._audit, self.table.current_row
        earlier = self._findings[row] if row is not None and row < len(self._findings) else None
        self._findings = findings = audit.findings
        if not findings:
            if audit.dataset is None or audit.is_looking:
                self._body.show_empty("Checking…")
            else:
                checked = (
                    "Boxes and classes" if audit.was_cancelled else "Boxes, classes and pictures"
                )
                self._body.show_empty(
                    "Nothing is amiss", f"{checked} pass every check. Go on to Review or Metrics."
                )
            return
        severities = [finding.severity for finding in findings]
        self.summary.setText(
            ", ".join(
                counted(severities.count(each), each) for each in (Severity.ERROR, Severity.WARNING)
            )
        )
        self._pending.setText("checking the pictures…" if audit.is_looking else "")
        self.resume.setVisible(audit.was_cancelled)
        self.table.show_columns(
            [
                Column(
                    "Severity",
                    [each.capitalize() for each in severities],
                    colour=lambda at: SEVERITY_COLOURS[severities[at]],
                ),
                Column("Finding", [finding.title for finding in findings]),
                Column(
                    "In",
                    [each.subject.name if each.subject else "" for each in findings],
                    _shortened,
                ),
                Column("Count", [finding.count for finding in findings]),
            ]
        )
        kinds = [(each.code, each.subject) for each in findings]
        kind = earlier and (earlier.code, earlier.subject)
        row = kinds.index(kind) if kind and kind in kinds else min(row or 0, len(findings) - 1)
        self.table.set_current_row(row)
        self._choose(row)
        self._body.show_content()

    def _choose(self, row: int) -> None:
        self.panel.present(self._findings[row])


def _shortened(name: str) -> str:
    return name if len(name) <= 20 else f"{name[:9]}…{name[-10:]}"
