"""How far the labels themselves can be trusted."""

from collections.abc import Iterator

from detaudit.acceptance.phrases import slice_words
from detaudit.report.document import Block, Heading, Paragraph, Table, Tone, Toned
from detaudit.report.dossier import Dossier
from detaudit.wording import counted, figure, interval, percent

_TONES = {"error": Tone.BAD, "warning": Tone.UNSURE}


def label_blocks(dossier: Dossier) -> Iterator[Block]:
    yield Heading("Findings")
    if dossier.findings:
        rows = [
            (
                Toned(one.severity.capitalize(), _TONES.get(one.severity, Tone.MUTED)),
                f"{one.count:,}",
                one.message,
            )
            for one in dossier.findings
        ]
        yield Table(["Severity", "Count", "Finding"], rows, numeric=(1,))
    else:
        yield Paragraph("The checks of the labels, pictures and predictions found nothing.")
    yield Heading("Agreement and ceiling")
    yield Paragraph(_agreement(dossier))
    yield from _ceiling(dossier)


def _agreement(dossier: Dossier) -> str:
    if (study := dossier.agreement) is None:
        return "No images were labelled twice, so how well annotators agree is not known."
    alpha = f" Krippendorff's alpha is {figure(study.alpha)}." * study.alpha_is_meaningful
    return (
        f"{counted(len(study.annotators), 'label set')} ({', '.join(study.annotators)}) overlap on "
        f"{counted(len(study.panel.images), 'image')}. They agree with an F1 of {figure(study.f1)} "
        f"({interval(study.f1_ci)}) at Match IoU {study.match_iou:g}, where 1 is perfect.{alpha}"
    )


def _ceiling(dossier: Dossier) -> Iterator[Block]:
    if (ceiling := dossier.acceptance.ceiling) is None:
        yield Paragraph(
            "The best score that these labels allow is not known. It can be estimated by stating "
            "noise_px in the requirements."
        )
        return
    yield Paragraph(
        f"Labels are never exact, so even a perfect detector scores under 1. This ceiling is "
        f"estimated below ({ceiling.basis}). Mistakes that all annotators share cannot be seen."
    )
    iou = dossier.result.settings.match_iou
    yield Table(
        ["Slice", "AP", "AP ceiling", "Recall", "Recall ceiling"],
        [
            [
                slice_words(part.name),
                figure(part.metrics["AP"]),
                figure(ceiling.limits(part.required).size_ranked),
                percent(part.rates["recall"], 1),
                percent(ceiling.recall(iou, part.required), 1),
            ]
            for part in (dossier.whole, *dossier.by_size)
            if part.label_count
        ],
        numeric=range(1, 5),
    )
