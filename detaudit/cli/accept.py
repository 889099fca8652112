"""`detaudit accept`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from detaudit.acceptance import phrases, tables
from detaudit.acceptance.judging import Acceptance, settings_under
from detaudit.acceptance.requirements import Spec
from detaudit.acceptance.spec_file import read_spec
from detaudit.api.project import Project
from detaudit.cli.options import (
    Json,
    Reference,
    RunName,
    Seed,
    SettingOptions,
    SourceOptions,
    with_option_groups,
)
from detaudit.cli.output import print_json, print_notes, print_table, progress_bar, say
from detaudit.cli.seal import SealFile, print_differences
from detaudit.evaluation.settings import Settings
from detaudit.evaluation.summary import conditions
from detaudit.exceptions import InputError

_PLACES = "requirement", "camera"


@dataclass(frozen=True)
class JudgingOptions:
    spec: Annotated[
        Path | None, Option(help="The requirements, in TOML. Default: the project's.")
    ] = None
    seal: SealFile = None
    run: RunName = None
    reference: Reference = None
    model: Annotated[str | None, Option(help="The model's name, for the record.")] = None
    weights: Annotated[str | None, Option(help="Its weights file, or that file's SHA-256.")] = None
    input_size: Annotated[int | None, Option(help="The longer side of its input, in pixels.")] = (
        None
    )
    bootstrap: Annotated[int, Option(help="Resamples for the intervals of AP.")] = 1000
    seed: Seed = 0

    def open(self, sources: SourceOptions, settings: Settings) -> tuple[Project, dict[str, Any]]:
        """The project, and the arguments of its `accept`."""
        stated = read_spec(self.spec) if self.spec else None  # before the slow reading
        project = sources.open()
        spec, run = stated or project.requirements(), self._run(project, sources)
        if self.model or self.weights or self.input_size is not None:
            project.describe_run(
                run, model=self.model, weights=self.weights, input_size=self.input_size
            )
        print_notes(_overruled(spec, settings))
        shared = {"seal": self.seal, "bootstrap": self.bootstrap, "seed": self.seed}
        return project, {"spec": spec, "run": run, "label_set": self.reference, **shared}

    @contextmanager
    def naming_the_file(self) -> Iterator[None]:
        """A slice or class name can only be faulted once the data is read."""
        try:
            yield
        except InputError as error:
            if error.file or not error.place or not error.place.startswith(_PLACES):
                raise
            raise InputError(
                error.cause, file=self.spec, place=error.place, remedy=error.remedy
            ) from error

    def record(self, acceptance: Acceptance, project: Project, sources: SourceOptions) -> None:
        """Files beside a project go into a copy, but a use of its seal belongs in the file."""
        if acceptance.use and sources.project and not project.path and not self.seal:
            project = Project.open(sources.project)
        with project:
            project.record_acceptance(acceptance, self.seal)

    def _run(self, project: Project, sources: SourceOptions) -> str:
        """Predictions given beside a project are the ones that are meant."""
        runs = project.dataset.runs
        given = {path.resolve() for path in sources.pred or ()}
        meant = [
            run for run in runs if Path(run.source.get("path") or "").resolve() in given
        ] or runs
        name = project.dataset.run(self.run or next((run.name for run in meant), None)).name
        if self.run is None and len(meant) > 1:
            print_notes([f"Judging “{name}”, the first of {len(meant)} runs. Choose with --run."])
        return name


@with_option_groups
def command(
    sources: SourceOptions, judging: JudgingOptions, options: SettingOptions, json: Json = False
) -> None:
    """Judge a run against requirements. Exits 0 only if it passes."""
    project, arguments = judging.open(sources, options.settings)
    if not arguments["spec"].require:
        remedy = "Give a file with --spec that has a [[require]], as in recall = 0.8."
        raise InputError("There are no requirements", file=judging.spec, remedy=remedy)
    with judging.naming_the_file(), progress_bar() as progress:
        acceptance = project.accept(
            settings=options.settings, record=False, progress=progress, **arguments
        )
    summary = acceptance.summary()
    judging.record(acceptance, project, sources)
    if json:
        print_json(summary)
    else:
        _print(acceptance)
    raise Exit(0 if acceptance.passed else 1)


def _overruled(spec: Spec, settings: Settings) -> list[str]:
    usual, used = Settings(), settings_under(spec, settings)
    lost = [
        name
        for name in ("protocol", "match_iou", "nms_iou")
        if getattr(settings, name) not in (getattr(usual, name), getattr(used, name))
    ]
    if spec.budget:
        lost += [name for name in ("score", "fp_budget") if getattr(settings, name) is not None]
    return [f"The requirements overrule --{name.replace('_', '-')}." for name in lost]


def _print(acceptance: Acceptance) -> None:
    say(f"{acceptance.verdict.upper()}: {acceptance.headline}")
    if acceptance.verification:
        print_differences(acceptance.verification)
    for judgement in acceptance.judgements:
        say(f"\n{judgement.verdict:<13}{phrases.title(judgement)}")
        measured = (
            f"{phrases.value_text(judgement)} ({phrases.interval_text(judgement)}), "
            f"{phrases.evidence_text(judgement)}"
        )
        if judgement.value is not None:
            say(f"{'':13}{measured}")
        if remark := phrases.remark(judgement, acceptance.point):
            say(f"{'':13}{remark}")
    say(f"\n{conditions(acceptance.result)}\n{acceptance.point.describe()}")
    if curve := acceptance.range:
        say(f"\n{phrases.range_sentence(curve)}")
        print_table(*tables.range_bands(curve))
    if study := acceptance.alarms:
        say(f"\n{tables.rate_sentence(study)}\n{tables.rule_sentence(study)}")
        if study.measured:
            print_table(*tables.confirmations(study))
    print_notes(acceptance.notes)
