"""Likely label mistakes, ranked by what one or more runs say, each with its fix."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from detaudit.boxes.arrays import Floats, Ints, Mask, Objects
from detaudit.boxes.dataset import Classes, Dataset, Run
from detaudit.boxes.overlap import iou
from detaudit.boxes.tables import BoxTable, Predictions
from detaudit.checks.suspects_evidence import gather_evidence, is_proper
from detaudit.checks.suspects_odds import NONE, Comparison, Leads
from detaudit.evaluation.ranking import Ranking
from detaudit.evaluation.settings import Nms
from detaudit.evaluation.suppression import Suppression
from detaudit.progress import Progress, silent

KINDS = "missing", "class", "location", "spurious"
_SAME_OBJECT = Nms(0.4, agnostic=True)


@dataclass(frozen=True, eq=False)
class Suspects(BoxTable):
    """Worst first. `class_` and `box` are the label's, or those proposed for a missing one."""

    kind: Objects
    """One of `KINDS`."""
    suspicion: Floats
    """From 0 to 1. It orders the suspects; it is not a measured probability."""
    label_id: Ints
    """-1 for a missing label. No label is listed twice."""
    fix_class: Ints
    fix_box: Floats
    """What the label should be; as it is, where that part needs no change."""
    run: Objects
    """The name of the run that gave the fix; None for a spurious label, whose fix is deletion."""
    agreeing: Ints
    """How many runs back the fix."""

    def explain(self, row: int, classes: Classes) -> str:
        """Why this row is suspect, in one sentence."""
        labelled, seen = classes.name_of(self.class_[row]), classes.name_of(self.fix_class[row])
        others = self.agreeing[row] - 1
        company = f" and {others} other run{'s' if others > 1 else ''}" if others > 0 else ""
        witness = f"{self.run[row]}{company} {'see' if company else 'sees'}"
        match self.kind[row]:
            case "missing":
                return f"Nothing is labelled where {witness} “{seen}”."
            case "class":
                return f"It is labelled “{labelled}”, but {witness} “{seen}”."
            case "location":
                overlap = float(iou(self.box[row], self.fix_box[row]))
                return f"It is off the box in which {witness} “{seen}”: their IoU is {overlap:.2f}."
            case _:
                return f"It is labelled “{labelled}”, but no run clearly sees an object for it."


def find_suspects(
    dataset: Dataset,
    *,
    label_set: str | None = None,
    runs: Sequence[str] | None = None,
    progress: Progress = silent,
) -> Suspects:
    """Rank the likely mistakes in a label set (default: the reference) by some runs (all)."""
    audited = dataset.label_set(label_set)
    labels = audited.labels
    labels = labels[audited.covered[labels.image] & is_proper(labels.box)]
    names = dict.fromkeys(runs or [run.name for run in dataset.runs])
    witnesses = tuple(map(dataset.run, names)) or (dataset.run(),)
    audit = replace(
        dataset, label_sets=(replace(audited, labels=labels),), runs=witnesses, reference=None
    )
    comparison = Comparison(labels[labels.is_object], gather_evidence(audit, progress))
    progress("Ranking suspect labels", None)
    found = (
        comparison.missing(),
        comparison.wrong_class(),
        comparison.badly_placed(),
        comparison.spurious(),
    )
    kind = np.repeat(np.array(KINDS, object), [len(leads.odds) for leads in found])
    leads = Leads.concatenate(found)
    rows = np.argsort(-leads.odds, kind="stable")
    rows = rows[_is_first(leads.label[rows])]
    suspects = _table(kind[rows], leads.at(rows), comparison, witnesses)
    return suspects[_distinct_fixes(suspects, dataset)]


def _is_first(label: Ints) -> Mask:
    first: Mask = label == NONE
    first[np.unique(label, return_index=True)[1]] = True
    return first


def _table(kind: Objects, leads: Leads, comparison: Comparison, runs: Sequence[Run]) -> Suspects:
    labels, evidence = comparison.labels, comparison.evidence
    labelled, predicted = leads.label != NONE, leads.prediction != NONE
    # One table of both sides, so that a row number can point at either.
    both = BoxTable.concatenate(
        [BoxTable(t.image, t.class_, t.box) for t in (labels, evidence.predictions)]
    )
    prediction = len(labels) + leads.prediction
    subject = both[np.where(labelled, leads.label, prediction)]
    fix = both[np.where(predicted, prediction, leads.label)]
    names = np.array([*(run.name for run in runs), None], object)
    return Suspects(
        subject.image,
        subject.class_,
        subject.box,
        kind,
        suspicion=leads.odds / (1 + leads.odds),
        label_id=np.append(labels.id, NONE)[leads.label],
        fix_class=fix.class_,
        fix_box=np.where((kind == "class")[:, None], subject.box, fix.box),
        run=names[np.append(evidence.run, NONE)[leads.prediction]],
        agreeing=np.append(evidence.agreeing, 0)[leads.prediction],
    )


def _distinct_fixes(suspects: Suspects, dataset: Dataset) -> Mask:
    """Keep one fix per object, so that applying them all adds no duplicate."""
    rows = np.flatnonzero(suspects.kind != "spurious")
    fixing = suspects[rows]
    fixes = Predictions(fixing.image, fixing.fix_class, fixing.fix_box, fixing.suspicion)
    ranking = Ranking(fixes, dataset.images, len(dataset.classes))
    distinct = np.ones(len(suspects), bool)
    distinct[rows] = Suppression(ranking).apply(_SAME_OBJECT).suppressor < 0
    return distinct
