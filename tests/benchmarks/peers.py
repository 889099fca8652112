"""The engine beside the fastest COCO evaluators, in the same run."""

import contextlib
import io
import sys

import hotcoco
import ultrafast_pycocotools

from detaudit import Project, Settings
from detaudit.editing.label_edits import change_labels
from detaudit.evaluation.result import METRIC_NAMES
from tests.benchmarks.timing import duration, line, median_seconds, process, table, verdict
from tests.benchmarks.workloads import DETAUDIT

PEERS = {"hotcoco": hotcoco, "ultrafast-pycocotools": ultrafast_pycocotools}
COCO = Settings(protocol="coco")
# How many times faster than a peer's rescore each job must be, and must be on `dense`.
TARGETS = {
    "New NMS IoU → 12 COCO figures": (5, 2),
    "New Match IoU → counts and curves": (20, 8),
    "First evaluation after loading": (2, 1),
    "One label edit → updated figures": (10, None),
}
WHOLE_PEER = """
import sys, {0} as peer
truth = peer.COCO(sys.argv[1])
scoring = peer.COCOeval(truth, truth.loadRes(sys.argv[2]), "bbox")
scoring.evaluate(); scoring.accumulate(); scoring.summarize()
"""


def run(workloads):
    table("Against peers", "Job", "Workload", "detaudit", "Faster peer", "Ratio", "Target", "")
    if workloads.wanted("engine"):
        for shape in ("coco", "dense", "longtail", "drone"):
            rescoring(workloads, shape)
        analyses(workloads)
    if workloads.wanted("processes"):
        whole_processes(workloads)


def report(job, workload, ours, theirs, target):
    ratio = theirs / ours
    times = f"{ratio:.{0 if ratio >= 10 else 1 if ratio >= 1 else 2}f}×"
    judged = (f"{target:g}×", verdict(ratio >= target)) if target else ("", "")
    line(job, f"`{workload}`", duration(ours), duration(theirs), times, *judged)


def loaded(peer, gt, pred):
    """A function that scores the loaded files afresh."""
    with contextlib.redirect_stdout(io.StringIO()):
        truth = peer.COCO(str(gt))
        results = truth.loadRes(str(pred))

    def rescore(_=None):
        with contextlib.redirect_stdout(io.StringIO()):
            scoring = peer.COCOeval(truth, results, "bbox")
            scoring.evaluate()
            scoring.accumulate()
            scoring.summarize()
        return scoring

    return rescore


def rescoring(workloads, shape):
    dataset = workloads.dataset(shape)
    rescores = [loaded(peer, *workloads.files(shape)) for peer in PEERS.values()]
    for_nms, for_match, for_edits = (Project(dataset) for _ in range(3))
    for_nms.evaluate(COCO, nms_iou=0.9)
    for_match.evaluate(COCO)
    figures = for_edits.evaluate(COCO).metrics
    for name, theirs in zip(METRIC_NAMES, rescores[1]().stats, strict=False):
        assert abs((-1 if figures[name] is None else figures[name]) - theirs) < 1e-12, name

    def read_counts_and_curves(result):
        return result.counts, result.match.curves

    def read_all(result):
        return result.counts, result.metrics

    def edit(repeat):
        label_set = for_edits.dataset.label_set()
        label = label_set.labels[[repeat * 97]]
        for_edits.apply(change_labels(label_set, label.id, box=label.box + 2))
        read_all(for_edits.evaluate(COCO))

    *ours, first_peer, second_peer = median_seconds(
        lambda repeat: for_nms.evaluate(COCO, nms_iou=0.3 + repeat / 20).metrics,
        lambda repeat: read_counts_and_curves(
            for_match.evaluate(COCO, match_iou=0.31 + repeat / 20)
        ),
        lambda _: read_all(Project(workloads.unranked(dataset)).evaluate(COCO)),
        edit,
        *rescores,
        repeats=9,
    )
    for (job, targets), seconds in zip(TARGETS.items(), ours, strict=True):
        target = {"coco": targets[0], "dense": targets[1]}.get(shape)
        report(job, shape, seconds, min(first_peer, second_peer), target)


def analyses(workloads):
    dataset = workloads.dataset("coco", runs=2)
    first, second = (loaded(hotcoco, *workloads.files("coco", model=model))() for model in (1, 2))
    project = Project(dataset)
    for run in dataset.runs:
        assert project.evaluate(COCO, run=run.name).metrics

    ours, theirs, base = median_seconds(
        lambda repeat: project.compare(COCO, bootstrap=1000, seed=repeat).pairs,
        lambda repeat: hotcoco.compare(first, second, n_bootstrap=10, seed=repeat),
        lambda _: hotcoco.compare(first, second),
        repeats=3,
    )
    report("Paired bootstrap of AP, per resample", "coco", ours / 1000, (theirs - base) / 10, 100)

    ids = list(dataset.images.source_id)
    parts = {f"part{part}": ids[part::20] for part in range(20)}
    with_parts = Project(
        workloads.with_attribute(dataset, "part", [key % 20 for key in range(len(ids))])
    )
    slices = [f"part={part}" for part in range(20)]

    def fresh(project):
        """Scored, but with nothing else remembered, as the peer is."""
        projects = [Project(project.dataset) for _ in range(5)]
        assert all(each.evaluate(COCO).metrics for each in projects)
        return projects

    for_slices, for_costs = fresh(with_parts), fresh(project)
    times = median_seconds(
        lambda repeat: for_slices[repeat].slices(slices, COCO).slices,
        lambda _: first.slice_by(parts),
        lambda repeat: for_costs[repeat].error_costs(COCO),
        lambda _: first.tide_errors(),
        repeats=5,
    )
    report("20 slices", "coco", *times[:2], 4)
    report("Error types with their AP cost", "coco", *times[2:], 2)


def whole_processes(workloads):
    def in_turns(command, files, repeats):
        """Ours, and the faster peer's."""
        scripts = (WHOLE_PEER.format(peer.__name__) for peer in PEERS.values())
        commands = command, *((sys.executable, "-c", script, *files) for script in scripts)
        jobs = (lambda _, each=each: process(*each) for each in commands)
        ours, *theirs = median_seconds(*jobs, repeats=repeats)
        return ours, min(theirs)

    command = *DETAUDIT, "eval", "--protocol", "coco"
    for shape, scale, target in (
        ("coco", 1, 0.4),
        ("dense", 1, None),
        ("longtail", 1, None),
        ("coco", 0.02, None),
    ):
        gt, pred = files = workloads.files(shape, scale)
        times = in_turns((*command, "--gt", gt, "--pred", pred), files, 9)
        name = shape if scale == 1 else f"{shape} × {scale}"
        report("`eval` from JSON, whole process", name, *times, target)
    times = in_turns((*command, workloads.project("coco", 10)), workloads.files("coco", 10), 5)
    report("`eval` from a project; the peer from JSON", "coco × 10", *times, 2)
