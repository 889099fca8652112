"""Are the boxes read as they were meant? The rival readings, to compare and choose from."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from detaudit.api.checks import DISMISSED
from detaudit.boxes.arrays import Ints
from detaudit.boxes.dataset import Dataset
from detaudit.checks.diagnosis.comparison import (
    chosen_by_hand,
    metrics_of,
    telling_images,
    with_runners_up,
)
from detaudit.checks.diagnosis.readings import BoxReading
from detaudit.checks.diagnosis.rivals import Diagnosis, Rival
from detaudit.checks.subjects import Subject, convention_of
from detaudit.editing.changes import DocumentChange, Edit
from detaudit.editing.snapshot import Snapshot
from detaudit.evaluation.settings import Settings
from detaudit.exceptions import InputError
from detaudit.gui.actions import Handlers
from detaudit.gui.checks.audit import Audit
from detaudit.gui.checks.previews import reading_layers
from detaudit.gui.checks.reading_cards import CARDS, IMAGES, ReadingCards, Shown
from detaudit.gui.checks.reading_form import ReadingForm
from detaudit.gui.jobs import Job
from detaudit.gui.state import AppState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import Choice, ElidedText, column, frame, icon_button, row
from detaudit.gui.widgets.tiles import OrEmpty
from detaudit.progress import Progress, tracked

_MOST_IMAGES = 60


class _Option(NamedTuple):
    """A reading, tried out."""

    rival: Rival | None
    """None is the reading as it is."""
    dataset: Dataset
    metrics: dict[str, float | None]
    edit: Edit | None = None
    is_by_hand: bool = False


class ReadingsTab(View):
    def __init__(self, state: AppState, audit: Audit) -> None:
        super().__init__(state)
        self._audit, self._job = audit, Job(self, "Trying the readings")
        self._asked: object = None
        self._tried: tuple[Diagnosis, list[_Option], Ints] | None = None
        self._page = 0
        self.verdict, self.key = ElidedText("", "title"), ElidedText("", "muted")
        self.pairing = Choice(chosen=lambda _: self.refresh(), tip="The files being compared")
        self.pairing.setMinimumContentsLength(30)
        self.cards, self.form = ReadingCards(), ReadingForm()
        self.form.changed.connect(self.refresh)
        turns = [
            icon_button(name, f"{name.capitalize()} images", partial(self._turn, step))
            for name, step in (("previous", -1), ("next", 1))
        ]
        heading = row((column(self.verdict, self.key, spacing=1), 1), self.pairing, *turns)
        self._body = OrEmpty(frame(column(heading, (self.cards, 1), self.form)))
        self._body.show_empty("Weighing the readings…")
        self.setLayout(column(self._body, margin=10))
        self.follow(audit.changed, state.settings_changed)

    def handlers(self) -> Handlers:
        return {"image.next": partial(self._turn, 1), "image.previous": partial(self._turn, -1)}

    def show_doubt(self) -> None:
        doubted = [each.subjects for each in self._audit.diagnoses if each.suggestion]
        self._list_pairings()
        if doubted:
            self.pairing.set_value(doubted[0])
        self.invalidate()

    def refresh(self) -> None:
        dataset = self._audit.dataset
        self._list_pairings()
        chosen = (each for each in self._audit.diagnoses if each.subjects == self.pairing.value)
        if dataset is None or (diagnosis := next(chosen, None)) is None:
            return
        self.form.offer(dataset, diagnosis.subjects)
        subject, reading = self.form.subject.value, self.form.reading
        claims = [(rival.claim, rival.confidence) for rival in diagnosis.rivals]
        settings = replace(self.state.settings, class_scores=())
        asked = dataset, diagnosis.subjects, claims, settings, reading and (subject, reading)
        if asked == self._asked:
            return
        self._asked = asked

        def work(progress: Progress) -> tuple[Diagnosis, list[_Option], Ints]:
            full = with_runners_up(replace(diagnosis, dataset=dataset))
            options = [_Option(None, dataset, metrics_of(dataset, full, settings))]
            rivals = full.rivals[: CARDS - 1 - bool(reading)]
            for rival in tracked(rivals, "Scoring the rival readings", progress):
                options.append(_try(full, rival, settings))
            if reading:
                options.append(
                    _try(full, chosen_by_hand(full, subject, reading), settings)._replace(
                        is_by_hand=True
                    )
                )
            leading = options[-1].rival if reading else full.suggestion
            return full, options, telling_images(full, leading, _MOST_IMAGES)

        self._job.start(work, self._take)

    def _list_pairings(self) -> None:
        self.pairing.set_options(
            (" against ".join(subject.name for subject in reversed(each.subjects)), each.subjects)
            for each in self._audit.diagnoses
        )
        self.pairing.setVisible(self.pairing.count() > 1)

    def _take(self, tried: tuple[Diagnosis, list[_Option], Ints]) -> None:
        self._tried = tried
        self._draw()

    def _turn(self, step: int) -> None:
        self._page += step
        self._draw()

    def _draw(self) -> None:
        if self._tried is None:
            return
        diagnosis, options, images = self._tried
        if not len(images):
            self._body.show_empty(
                "There are no boxes yet", "Draw some in Review, or drop files here."
            )
            return
        first = self._page % -(-len(images) // IMAGES) * IMAGES
        keys, suggestion = images[first : first + IMAGES], diagnosis.suggestion
        self.verdict.setText(
            suggestion.headline if suggestion else "Nothing suggests that the boxes are misread"
        )
        lines = ("Blue", "Orange, dashed")
        key = [f"{line}: {each}." for line, each in zip(lines, diagnosis.subjects, strict=False)]
        shown = ", ".join(diagnosis.dataset.images.path[each] for each in keys)
        self.key.setText(f"{' '.join(key)} Shown: {shown}")
        self.cards.present(
            [self._shown(diagnosis, each, keys) for each in options], diagnosis.dataset.images, keys
        )
        self._body.show_content()

    def _shown(self, diagnosis: Diagnosis, option: _Option, keys: Ints) -> Shown:
        rival, suggestion = option.rival, diagnosis.suggestion
        named = suggestion is not None and suggestion.code == "class_ids"
        layers = [
            reading_layers(option.dataset, diagnosis.subjects, key, named=named) for key in keys
        ]
        if rival is None:
            suspects = suggestion.subjects if suggestion else diagnosis.subjects[-1:]
            given = BoxReading.of(convention_of(suspects[0].find(diagnosis.dataset)))
            title = _title(diagnosis, suspects, given.title)
            shown = Shown("As read", title, diagnosis.evidence, option.metrics, layers)
            if suggestion is None:
                return shown._replace(action="In use", is_advised=True)
            return shown._replace(action="Keep this reading", act=partial(self._keep, suggestion))
        badge = "Your own" if option.is_by_hand else _badge(rival, suggestion)
        ids = "" if isinstance(rival.reading, BoxReading) else f"{rival.reading.part} "
        title = _title(diagnosis, rival.subjects, ids + rival.title)
        shown = Shown(
            badge, title, rival.evidence, option.metrics, layers, is_advised=rival is suggestion
        )
        if option.edit is None:
            return shown._replace(action="Needs the pictures' sizes")
        return shown._replace(
            action="Use this reading", act=partial(self._use, diagnosis, option.edit)
        )

    def _use(self, diagnosis: Diagnosis, edit: Edit) -> None:
        if diagnosis.dataset is self.state.dataset and self.state.apply(edit):
            self.state.notify(f"{edit.description}. Undo takes it back.")

    def _keep(self, suggestion: Rival) -> None:
        before = self.state.project.recall(DISMISSED)
        change = DocumentChange(
            name=DISMISSED, before=before, after=[*(before or ()), suggestion.key]
        )
        self.state.apply(Edit(f"Keep “{suggestion.subjects[0].name}” as it was read", [change]))


def _try(diagnosis: Diagnosis, rival: Rival, settings: Settings) -> _Option:
    try:
        edit = rival.edit(diagnosis.dataset)
    except InputError:  # it takes picture sizes that nobody has given
        return _Option(rival, diagnosis.dataset, {})
    dataset = edit.apply(Snapshot(diagnosis.dataset)).dataset
    return _Option(rival, dataset, metrics_of(dataset, diagnosis, settings), edit)


def _title(diagnosis: Diagnosis, subjects: tuple[Subject, ...], reading: str) -> str:
    if len(subjects) > 1:
        return f"Both: {reading}"
    is_second_set = subjects != diagnosis.subjects[:1]
    return (
        f"{'Run' if subjects[0].is_run else 'Second set' if is_second_set else 'Labels'}: {reading}"
    )


def _badge(rival: Rival, suggestion: Rival | None) -> str:
    if rival is suggestion:
        return "Recommended" if rival.is_sure else "Worth a look"
    return "Also possible" if rival.confidence else "Unlikely"
