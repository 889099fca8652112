import math
from dataclasses import replace

import numpy as np
import pytest

from detaudit.analysis.breakdown import fitting_size_edges, parse_edges, short_name, slices_by
from detaudit.analysis.slices import members_of, sliced
from detaudit.api.project import Project
from detaudit.boxes.tables import Labels, Predictions
from detaudit.evaluation.ladder import LADDER
from detaudit.evaluation.result import evaluate
from detaudit.evaluation.settings import Settings
from detaudit.exceptions import InputError
from detaudit.images.pictures import PictureBytes
from detaudit.images.pixels import encode
from tests.analysis.samples import (
    attributed_scene,
    lone_objects,
    plain_ap,
    plain_match,
    with_attributes,
)
from tests.scenes import dataset_of, one_image

# Each rule takes size, class, weather and occluded; the last is None for a prediction.
RULES = {
    "all": lambda s, c, w, o: True,
    "size<48": lambda s, c, w, o: s < 48,
    "32<=size<=64 & class=class0": lambda s, c, w, o: 32 <= s <= 64 and c == 0,
    "class=class1,class2": lambda s, c, w, o: c > 0,
    "weather=night": lambda s, c, w, o: w == "night",
    "weather!=day | size>90": lambda s, c, w, o: w != "day" or s > 90,
    "occluded": lambda s, c, w, o: o is not False,
    "!(occluded | size<32)": lambda s, c, w, o: not o and s >= 32,
}


@pytest.mark.parametrize("seed", range(12))
def test_slices_equal_a_recomputation_box_by_box(seed):
    dataset = attributed_scene(seed)
    labels, run = dataset.label_set().labels, dataset.run().predictions
    result = evaluate(dataset, Settings(match_iou=0.3, score=0.5))
    matches = {threshold: plain_match(dataset, threshold) for threshold in (0.3, *LADDER)}

    def facts(table, row):
        weather = dataset.images.attributes["weather"][table.image[row]]
        occluded = table.attributes[row]["occluded"] if table is labels else None
        return (
            math.sqrt(table.box[row, 2] * table.box[row, 3]),
            table.class_[row],
            weather,
            occluded,
        )

    for text, rule in RULES.items():
        required = {row for row in np.flatnonzero(labels.is_object) if rule(*facts(labels, row))}
        judged = {
            threshold: [
                (row, label is not None)
                for row, label in pairs
                if label in required or (label is None and rule(*facts(run, row)))
            ]
            for threshold, pairs in matches.items()
        }
        classes = [labels.class_[row] for row in required]
        ap = {
            threshold: [
                plain_ap([hit for row, hit in ranked if run.class_[row] == key], classes.count(key))
                for key in set(classes)
            ]
            for threshold, ranked in judged.items()
        }
        counted = [hit for row, hit in judged[0.3] if run.score[row] >= 0.5]
        part, hits = sliced(result, text), sum(counted)
        assert part.counts == {"tp": hits, "fp": len(counted) - hits, "fn": len(required) - hits}
        figures = part.ap_at_match_iou, part.metrics["AP50"], part.metrics["AP"]
        if required:
            expected = [np.mean(one) for one in (ap[0.3], ap[0.5], [ap[step] for step in LADDER])]
            assert figures == pytest.approx(expected, abs=1e-12), text
        else:
            assert figures == (None, None, None)


@pytest.mark.parametrize("by", ["size", "class", "weather", "aspect", "x", "crowding", "random"])
@pytest.mark.parametrize("protocol", ["full", "voc"])
def test_a_breakdown_adds_up_to_the_whole(by, protocol):
    project, settings = Project(attributed_scene(3)), Settings(protocol, nms_iou=0.7, score=0.2)
    rows = project.slices(settings=settings, by=by).slices
    for count in ("tp", "fp", "fn"):
        assert sum(row[count] for row in rows) == project.evaluate(settings).counts[count]


def test_a_hit_goes_with_its_label_whatever_its_own_size():
    result = evaluate(one_image([[0, 0, 15, 15]], [[0, 0, 17, 17]]))
    assert sliced(result, "size<16").counts == {"tp": 1, "fp": 0, "fn": 0}
    assert sliced(result, "size>=16").counts == {"tp": 0, "fp": 0, "fn": 0}


def test_a_prediction_may_hit_another_label_at_a_higher_threshold():
    labels = [[0, 0, 100, 100], [0, 0, 100, 60]]
    result = evaluate(one_image(labels, [[0, 0, 100, 170], [0, 0, 100, 93]]))
    tall, flat = (sliced(result, text).average_precision[0] for text in ("height>80", "height<80"))
    # The loose box holds the tall label up to 0.55, and leaves the good box only the flat one.
    assert tall.tolist() == pytest.approx([1, 1, *[0.5] * 7, 0])
    assert flat.tolist() == pytest.approx([1, 1, *[0] * 8])


def test_a_slice_by_a_label_attribute_says_how_it_counts_false_alarms():
    result = evaluate(attributed_scene(1))
    part = sliced(result, "occluded")
    assert part.counts["fp"] == result.counts["fp"]
    assert "every false alarm" in part.notes[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("size@320<11", [0, 1]),
        ("aspect>1.5", [2]),
        ("x<0.1 & y<10%", [0, 1]),
        ("edge<1", [0]),
        ("overlap>0.5", [0, 1]),
        ("crowding=1", [2]),
        ("image~0001", [2]),
        ("image~*0.jpg", [0, 1]),
        ("image.size=BIG", [2]),
        ("speed>5.5", [2]),
        ('speed=""', [0, 1]),
        ("speed=6.0", [2]),
    ],
)
def test_quantities_need_no_run(text, expected):
    boxes = [[0, 0, 20, 20], [2, 2, 20, 20], [300, 200, 80, 40]]
    dataset = dataset_of(Labels.of(image=[0, 0, 1], class_=0, box=boxes), Predictions.empty())
    dataset = with_attributes(replace(dataset, runs=()), size=["small", "big"], speed=[None, 6])
    assert np.flatnonzero(members_of(dataset, text).labels).tolist() == expected


def test_a_random_subset_is_seeded_and_survives_new_images():
    fewer, more = lone_objects([True] * 400), lone_objects([True] * 1000)
    chosen = members_of(more, "random<0.25").images
    assert 200 < chosen.sum() < 300
    assert np.array_equal(members_of(fewer, "random<0.25").images, chosen[:400])
    assert not np.array_equal(members_of(more, "random@7<0.25").images, chosen)


def test_brightness_and_blur_come_from_the_pixels():
    noise = np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8)
    ramp = np.broadcast_to(np.arange(80, dtype=np.uint8)[:, None], (60, 80, 3)).copy()
    pictures = [PictureBytes(encode(one, ".png")) for one in (noise, ramp)]
    dataset = lone_objects([True] * 4)
    images = replace(dataset.images, picture=(*pictures, PictureBytes(b"broken"), None))
    dataset = replace(dataset, images=images)
    for text, expected in {"brightness>0.4": [0], "blur>0.5": [1], 'blur=""': [2, 3]}.items():
        assert np.flatnonzero(members_of(dataset, text).images).tolist() == expected


def test_a_caller_can_add_a_quantity():
    result = evaluate(lone_objects([True, False], size=[30.0, 10.0]))
    extra = {"range": lambda table, _: 3000 / table.box[:, 2]}
    assert sliced(result, "range>200 m", quantities=extra).counts == {"tp": 0, "fp": 0, "fn": 1}


def test_an_unknown_value_gives_an_empty_slice_and_a_note():
    table = Project(attributed_scene(1)).slices("weather=snow")
    (row,) = table.slices
    assert (row["labels"], row["recall"], row["recall_ci"], row["AP"]) == (0, None, None, None)
    assert table.notes == ["weather is never “snow”: it is day, night."]


def test_sizes_are_divided_at_the_edges_given():
    quantities = members_of(lone_objects([True]), "").quantities
    slices = slices_by(quantities, "size", parse_edges("24, 8.5"))
    assert [one.name for one in slices] == ["size<8.5", "8.5<=size<24", "size>=24"]
    assert list(map(short_name, slices)) == ["< 8.5", "8.5–24", "≥ 24"]


@pytest.mark.parametrize("text", ["", "16,big", "0,16", "-4", "1e999"])
def test_bad_size_edges_are_refused(text):
    with pytest.raises(InputError, match="16,32,64"):
        parse_edges(text)


@pytest.mark.parametrize(("size", "edges"), [(20.0, (16, 32, 64)), (240.0, (128, 256, 512))])
def test_edges_fit_labels_that_are_all_large(size, edges):
    assert fitting_size_edges(lone_objects([True] * 3, size=size).label_set().labels) == edges


def test_saved_slices_stay_in_the_project_file(tmp_path):
    with Project(attributed_scene(1)) as project:
        project.save_as(tmp_path / "site.detaudit")
        project.save_slice("tiny ones", "size<32")
        with pytest.raises(InputError):
            project.save_slice("broken", "sise<32")
    with Project.open(tmp_path / "site.detaudit") as project:
        assert project.saved_slices == {"tiny ones": "size<32"}
        by_name = project.slice("tiny ones & weather=day")
        assert by_name.counts == project.slice("size<32 & weather=day").counts
        project.save_slice("tiny ones", None)
        assert project.saved_slices == {}


def test_ignoring_lets_the_labels_absorb_any_number_of_predictions():
    boxes = [[0, 0, 10, 10], [50, 50, 40, 40]]
    project = Project(one_image(boxes, [boxes[0], boxes[0], boxes[1]]))
    assert project.slice("size>=16 | width=10", score=0).counts["fp"] == 1
    counts = project.ignoring("size<16").evaluate(score=0).counts
    assert (counts["tp"], counts["fp"], counts["ignored"]) == (1, 0, 2)
    assert project.dataset.label_set().labels.is_object.all()
