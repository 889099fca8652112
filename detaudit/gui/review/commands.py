"""Verdicts on errors, and edits that take a prediction's word."""

from collections.abc import Callable
from functools import partial

from detaudit.boxes.dataset import LabelSet
from detaudit.editing.changes import Edit
from detaudit.editing.review_edits import judge
from detaudit.editing.snapshot import Decision, ErrorKey, Verdict
from detaudit.gui.actions import Handlers
from detaudit.gui.keymap import hint
from detaudit.gui.review.review_state import ReviewState
from detaudit.review import fixes
from detaudit.review.overlay import BoxKey


class ReviewCommands:
    def __init__(self, review: ReviewState) -> None:
        self._review, self._state = review, review.state

    def handlers(self) -> Handlers:
        handlers: Handlers = {
            "error.next": partial(self._review.step, 1),
            "error.previous": partial(self._review.step, -1),
        }
        if self._state.result is not None:
            handlers |= {
                f"verdict.{decision}": partial(self.decide, decision) for decision in Decision
            }
            handlers |= {
                "verdict.clear": partial(self.decide, None),
                "verdict.fix": self.apply_fix,
                "box.accept": self._accept,
                "box.snap": self._snap,
            }
        return handlers

    @property
    def targets(self) -> list[ErrorKey]:
        """The errors that a verdict would go to: those marked in the grid, or the selected one."""
        review, result = self._review, self._state.result
        if review.queue and len(review.marked) > 1:
            errors = review.marked[review.queue.items.is_error[review.marked]].tolist()
            return [review.queue.error_key(review.queue.box_key(index)) for index in errors]
        if result is None or review.selected is None or review.item is None:
            return []
        key = ErrorKey(result.run.name, result.label_set.name, *review.selected)
        is_sampled = review.sample is not None and review.index is not None
        judged = key in self._state.project.snapshot.verdicts
        return [key] if review.item.is_error[0] or judged or is_sampled else []

    @property
    def verdict(self) -> Verdict | None:
        verdicts = {self._state.project.snapshot.verdicts.get(key) for key in self.targets}
        return verdicts.pop() if len(verdicts) == 1 else None

    @property
    def fix(self) -> fixes.Fix | None:
        result, item = self._state.result, self._review.item
        if result is None or item is None or len(self._review.marked) > 1:
            return None
        return fixes.fix_for(result, item, 0)

    def decide(self, decision: Decision | None, note: str | None = None) -> None:
        """`note` may hold #tags; None keeps the note that there is."""
        if self._commit(lambda: self._judging(decision, note)) and decision is not None:
            self._review.advance(labels_changed=decision is Decision.IGNORE_REGION)

    def annotate(self, note: str) -> bool:
        """Change the note of a verdict that has been given."""
        verdict = self.verdict
        return verdict is not None and self._commit(lambda: self._judging(verdict.decision, note))

    def apply_fix(self, note: str | None = None) -> None:
        fix = self.fix
        if fix is None:
            self._state.notify("No one-key fix fits this box.")
        elif self._commit(
            lambda: fix.edit(self._state.label_set).then(self._judging(Decision.LABEL_WRONG, note))
        ):
            self._review.advance(labels_changed=True, mended=fix.mends)

    def _judging(self, decision: Decision | None, note: str | None) -> Edit:
        state, verdict = self._state, Verdict.noted(decision, note or "") if decision else None
        snapshot = state.project.snapshot
        return judge(snapshot, self.targets, verdict, state.image, keep_notes=note is None)

    def _commit(self, edit: Callable[[], Edit]) -> bool:
        state = self._state
        if not self.targets:
            state.notify(f"Select a miss or a false alarm first. {hint('error.next')}")
            return False
        return state.attempt(lambda: state.project.apply(edit()))

    def _pair(self) -> tuple[int | None, int | None]:
        result, item = self._state.result, self._review.item
        return fixes.pair_of(result, item, 0) if result and item is not None else (None, None)

    def _edit_labels(self, edit: Callable[[LabelSet], Edit]) -> bool:
        state = self._state
        return state.attempt(lambda: state.project.apply(edit(state.label_set)))

    def _accept(self) -> None:
        result, (row, _), new_id = self._state.result, self._pair(), self._state.label_set.next_id
        if result is None or row is None:
            self._state.notify("Select a prediction first.")
        elif self._edit_labels(partial(fixes.accept, result.run, row)):
            self._review.select(BoxKey(True, new_id))

    def _snap(self) -> None:
        result, (row, label_id) = self._state.result, self._pair()
        if result is None or row is None or label_id is None:
            self._state.notify("Select a label that has a prediction on it, or the reverse.")
        elif self._edit_labels(partial(fixes.snap, result.run, row, label_id)):
            self._review.select(BoxKey(True, label_id))
