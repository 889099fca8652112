"""The analyses that `eval` can add, as JSON-ready data and as printed tables."""

from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from detaudit.cli.output import print_table, say
from detaudit.wording import figure, interval, score_text, signed

if TYPE_CHECKING:
    from detaudit.analysis.nms_sweep import NmsStep
    from detaudit.analysis.protocol_gap import GapStep, ProtocolFigures
    from detaudit.analysis.slice_figures import SliceFigures
    from detaudit.analysis.slices import Sliced
    from detaudit.analysis.weak_spots import WeakSpot

Entry = dict[str, Any]


class Section(NamedTuple):
    entries: Sequence[Any]
    columns: dict[str, Callable[[Any], object]]
    footnote: str = ""

    def show(self) -> None:
        if self.entries:
            say()
            rows = ([cell(entry) for cell in self.columns.values()] for entry in self.entries)
            print_table(list(self.columns), rows)
        if self.footnote:
            say(self.footnote)


def slice_section(entries: "Sequence[SliceFigures]") -> Section:
    columns: dict[str, Callable[[Any], object]] = {
        "slice": lambda entry: entry["name"] + (" *" if entry["thin"] else ""),
        **_plain(labels="labels", TP="tp", FP="fp", FN="fn"),
        **_figures(precision="precision", recall="recall"),
        "recall 95% CI": lambda entry: interval(entry["recall_ci"]),
        **_figures(AP50="AP50", AP="AP"),
    }
    if any(entry["AP_ci"] for entry in entries):
        columns["AP 95% CI"] = lambda entry: interval(entry["AP_ci"])
    thin = any(entry["thin"] for entry in entries)
    return Section(entries, columns, "* Thin: too few independent labels to rely on." * thin)


def class_score_section(class_scores: Iterable[tuple[str, float]]) -> Section:
    columns: dict[str, Callable[[Any], object]] = {
        "class": lambda entry: entry[0],
        "score threshold": lambda entry: score_text(entry[1]),
    }
    return Section(list(class_scores), columns)


def weak_spot_section(spots: "Sequence[WeakSpot]") -> Section:
    names = ("labels", "recall", "rest_recall", "extra_misses", "chance", "beyond_chance")
    entries = [{"name": spot.slice.name, **{n: getattr(spot, n) for n in names}} for spot in spots]
    columns = {
        **_plain(**{"weak spot": "name"}, labels="labels"),
        **_figures(recall="recall", **{"of the rest": "rest_recall"}),
        "extra misses": lambda entry: round(entry["extra_misses"]),
        "": lambda entry: "" if entry["beyond_chance"] else "may be chance",
    }
    return Section(entries, columns, "" if spots else "\nNo slice does worse than the rest.")


def score_section(parts: "Iterable[Sliced]") -> Section:
    from detaudit.analysis.score_curves import score_figures

    titles = {
        "log-average miss rate": "log_average_miss_rate",
        "count error per image": "count_error",
        "count bias": "count_bias",
        "calibration error": "calibration_error",
    }
    entries = [{"name": part.name, **score_figures(part)} for part in parts]
    return Section(entries, {**_plain(slice="name"), **_figures(4, **titles)})


def nms_section(steps: "Sequence[NmsStep]") -> Section:
    entries = [{**step._asdict(), "labels_lost": len(step.labels_lost)} for step in steps]
    columns = {
        "NMS IoU": lambda entry: "off" if entry["nms_iou"] is None else f"{entry['nms_iou']:.2f}",
        **_plain(**{"boxes kept": "kept"}),
        **_figures(precision="precision", recall="recall", AP50="AP50", AP="AP"),
        **_plain(**{"labels that NMS must lose": "labels_lost"}),
    }
    return Section(entries, columns)


def protocol_section(figures: "Sequence[ProtocolFigures]", match_iou: float) -> Section:
    columns = {**_plain(protocol="name"), **_ap_columns(match_iou), **_plain(rules="summary")}
    return Section([one._asdict() for one in figures], columns)


def gap_section(steps: "Sequence[GapStep]", match_iou: float) -> Section:
    keys = ("AP", "AP50", "AP_at_match_iou")
    entries = [
        {**step.figures._asdict(), "changes": dict(zip(keys, step.changes, strict=True))}
        for step in steps
    ]
    columns = {
        **_plain(step="name"),
        **_ap_columns(match_iou),
        "change in AP": lambda entry: signed(entry["changes"]["AP"], 4),
        "in AP50": lambda entry: signed(entry["changes"]["AP50"], 4),
        **_plain(rule="summary"),
    }
    return Section(entries, columns)


def _ap_columns(match_iou: float) -> dict[str, Callable[[Entry], object]]:
    at_match_iou = {} if match_iou == 0.5 else {f"AP@{match_iou:g}": "AP_at_match_iou"}
    return _figures(4, AP="AP", AP50="AP50", **at_match_iou)


def _plain(**keys: str) -> dict[str, Callable[[Entry], object]]:
    return {title: itemgetter(key) for title, key in keys.items()}


def _figures(digits: int = 3, /, **keys: str) -> dict[str, Callable[[Entry], object]]:
    def column(key: str) -> Callable[[Entry], object]:
        return lambda entry: figure(entry[key], digits)

    return {title: column(key) for title, key in keys.items()}
