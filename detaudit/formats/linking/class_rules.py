"""The ways in which tools number classes."""

from collections.abc import Iterator, Sequence

from detaudit.formats.class_names import COCO_IDS, COCO_NAMES, VOC_NAMES, Names

ALPHABETICAL = "the classes in alphabetical order"


def numbering_rules(
    given: Names | None, numberings: Sequence[Names], known: Sequence[str], from_1: bool
) -> Iterator[tuple[str, Names, bool]]:
    """Words for the user, the name that each id gets, and whether the rule is trusted.

    `numberings` are the label sets' own ids, and `known` the dataset's classes in order.
    `from_1` says that the producer adds 1 to an index in some of its versions.
    """
    if given:
        yield "by the list of names", given, True
        yield "by the list of names, counted from 1", _shifted(given, 1), from_1
    for numbering in numberings:
        yield "", numbering, True
        yield "as the labels' ids plus 1", _shifted(numbering, 1), from_1 and 0 in numbering
        yield "as the labels' ids minus 1", _shifted(numbering, -1), False
    in_id_order = [[name for _, name in sorted(_shifted(each, 0).items())] for each in numberings]
    lists = [("the labels' classes", each) for each in (*in_id_order, known)]
    lists += [(ALPHABETICAL, sorted(known))]
    lists += [("COCO's 80 classes", COCO_NAMES), ("Pascal VOC's classes", VOC_NAMES)]
    for title, listed in lists:
        for first in (0, 1):
            words = f"as places among {title}, counted from {first}"
            yield words, dict(enumerate(listed, first)), False
        if len(listed) == len(COCO_IDS):
            yield "as COCO's ids from 1 to 90", dict(zip(COCO_IDS, listed, strict=True)), False


def _shifted(names: Names, shift: int) -> Names:
    return {index + shift: name for index, name in names.items() if isinstance(index, int)}
