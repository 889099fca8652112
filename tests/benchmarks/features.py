"""Each feature through Python and through its command, at three sizes, and how it grows."""

import shutil
import time
from functools import cache, partial

import detaudit
from detaudit import Project
from tests.benchmarks.timing import duration, line, median_seconds, process, table, verdict
from tests.benchmarks.workloads import DETAUDIT, SHARED

SCALES = (0.02, 1, 10)
SPEC = (
    'match_iou = 0.3\n[budget]\nfalse_alarms = 100\n[[require]]\nslice = "size<48"\nrecall = 0.8\n'
)


def features(out):
    """Name → what Python calls, and the command with its options."""
    spec = out.with_name("requirements.toml")
    spec.write_text(SPEC)

    def packs(project):
        project.create_session(["a", "b"], images=50)
        project.write_packs(out)

    return {
        "Evaluation": (lambda project: project.evaluate().metrics, ["eval"]),
        "Causes": (lambda project: project.errors(), ["errors", "--json"]),
        "Suspects, 2 runs": (lambda project: project.suspects(), ["suspects"]),
        "Slices by size": (
            lambda project: project.slices(by=["size"]).slices,
            ["eval", "--by", "size"],
        ),
        "Slices by class": (
            lambda project: project.slices(by=["class"]).slices,
            ["eval", "--by", "class"],
        ),
        "Bootstrap, 1,000": (
            lambda project: project.slices([""], bootstrap=1000).slices,
            ["eval", "--bootstrap", "1000"],
        ),
        "Comparison, 1,000": (lambda project: project.compare().pairs, ["compare"]),
        "Diagnosis": (lambda project: project.diagnose(pictures=False), None),
        "Checks of boxes": (
            lambda project: project.check(pictures=False),
            ["check", "--no-pictures"],
        ),
        "Agreement, 3 annotators": (lambda project: project.agree().f1, ["agree"]),
        "Ceiling": (lambda project: project.ceiling(2).size_ranked, ["ceiling", "--noise-px", "2"]),
        "Packs of 50 pictures": (packs, None),
        "Acceptance": (lambda project: project.accept(spec).verdict, ["accept", "--spec", spec]),
        "Report": (
            lambda project: project.report(out / "r.html", pictures=False),
            ["report", "-o", out / "r.html"],
        ),
        "50 overlay pictures": (
            lambda project: project.render(out, limit=50),
            ["render", "--limit", "50", "-o", out],
        ),
        **{
            f"Export to {name}": (
                lambda project, name=name: project.export(name, out / "labels"),
                ["export", "--to", name, "-o", out / "labels"],
            )
            for name in ("coco", "yolo", "voc", "cvat", "labelme", "csv")
        },
    }


def run(workloads):
    out = workloads.folder / "out"

    def clear():
        shutil.rmtree(out, ignore_errors=True)

    sizes = [f"{5000 * scale:,.0f}" for scale in SCALES]
    table(
        "Each feature, by number of images",
        "Feature",
        *(f"Python, {size}" for size in sizes),
        *(f"Command, {size}" for size in sizes),
        "Peak memory",
        "Growth",
    )
    opened = cache(lambda path: detaudit.open(path).dataset)
    for name, (call, command) in features(out).items():
        if workloads.wanted(name):
            # With pictures, a report is mostly the duplicate search, which is timed apart.
            source = partial(workloads.project, "coco") if name == "Report" else workloads.pictured
            paths = [source(scale) for scale in SCALES]
            datasets = list(map(opened, paths))
            clear()
            call(Project(datasets[0]))  # loads the kernels and modules
            seconds = []
            for dataset in datasets:
                clear()
                seconds += median_seconds(
                    lambda _, dataset=dataset, call=call: call(Project(dataset)), repeats=1
                )
            usages = (
                [
                    process(*DETAUDIT, command[0], path, *command[1:], prepare=clear)
                    for path in paths
                ]
                if command
                else []
            )
            line(name, *map(duration, seconds), *command_cells(usages))

    usages = []
    for scale in SCALES:
        gt, pred = workloads.files("coco", scale)
        usages.append(
            process(
                *DETAUDIT, "import", out / "p.detaudit", "--gt", gt, "--pred", pred, prepare=clear
            )
        )
    line("Import of COCO files", "", "", "", *command_cells(usages))
    clear()


def command_cells(usages):
    if not usages:
        return [""] * 5
    time_growth, memory_growth = (large / usual for usual, large in zip(*usages[1:], strict=True))
    growth = (
        f"{time_growth:.1f}×, {memory_growth:.1f}× {verdict(max(time_growth, memory_growth) <= 12)}"
    )
    return [
        *(duration(usage.seconds) for usage in usages),
        f"{usages[-1].megabytes:,.0f} MB",
        growth,
    ]


def run_awkward(workloads):
    table("Awkward inputs", "Job", "Time", "Peak memory", "Target", "")

    def in_python(name, job, target=None):
        started = time.perf_counter()
        job()
        seconds = time.perf_counter() - started
        line(
            name,
            duration(seconds),
            "",
            *((f"{target} s", verdict(seconds <= target)) if target else ("", "")),
        )

    def by_command(name, *command, target=None):
        usage = process(*DETAUDIT, *command)
        judged = (f"{target} s", verdict(usage.seconds <= target)) if target else ("", "")
        line(name, duration(usage.seconds), f"{usage.megabytes:,.0f} MB", *judged)

    enormous = workloads.enormous_image()
    assert Project(workloads.dataset("drone")).evaluate(nms_iou=0.5).metrics
    in_python(
        "One image, 10,000 labels, 30,000 raw predictions, with NMS",
        lambda: Project(enormous).evaluate(nms_iou=0.5).metrics,
        2,
    )

    out = workloads.folder / "out"
    with detaudit.open(workloads.project("coco", 10)) as large:
        for name in ("yolo", "voc"):
            shutil.rmtree(out, ignore_errors=True)
            large.export(name, out / name)
            by_command(
                f"`import` of 50,000 {name.upper()} files",
                "import",
                out / "p.detaudit",
                "--gt",
                out / name,
                target=10,
            )
    shutil.rmtree(out)

    for shape in ("longtail", "dense"):
        for command in (
            ["eval", "--by", "class"],
            ["errors"],
            ["suspects"],
            ["check"],
            ["ceiling", "--noise-px", "2"],
            ["report", "-o", out / "r.html"],
        ):
            shown = " ".join(command[:3] if command[0] == "eval" else command[:1])
            by_command(
                f"`{shown}` on `{shape}`", command[0], workloads.project(shape), *command[1:]
            )
    by_command("`compare` of 20 runs on `drone`", "compare", workloads.project("drone", runs=20))
    by_command("`check` with duplicate search, 5,000 pictures", "check", workloads.pictured(1))
    by_command(
        "`seal create`, 5,000 pictures",
        "seal",
        "create",
        workloads.pictured(1),
        "-o",
        out / "seal.json",
    )

    sets, waterfowl = (
        SHARED / "data" / "sets",
        SHARED / "data" / "annotators" / "waterfowl-experts" / "annotations.json",
    )
    txl = sets / "txl-pbc-test"
    by_command(
        "`eval` on txl-pbc-test (144 images)",
        "eval",
        "--gt",
        txl / "data.yaml",
        "--pred",
        txl / "predictions.json",
    )
    by_command("`agree` on waterfowl-experts", "agree", "--gt", waterfowl)
    from detaudit.agreement.summary import agreement_summary

    agreement_summary(detaudit.load(waterfowl).agree())
    in_python(
        "The same in Python, reading included",
        lambda: agreement_summary(detaudit.load(waterfowl).agree()),
    )
