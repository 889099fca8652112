from dataclasses import replace

import numpy as np
import pytest

from detaudit.acceptance import phrases
from detaudit.api.project import Project
from detaudit.boxes.tables import objects
from detaudit.exceptions import InputError
from tests.acceptance.scenes import requiring, stills

CAMERA = {"focal_mm": 25, "pixel_um": 2.9, "target_m": 0.35, "recall": 0.8}


def receding(found):
    """600 targets from 50 to 500 m, of which the nearest are found."""
    return stills(found, 600, side=0.35 * 25 / 2.9e-3 / np.linspace(50.1, 499.9, 600))


def test_a_slice_in_metres_is_a_slice_in_pixels():
    spec = {
        "camera": CAMERA,
        "require": [{"recall": 0.5, "slice": s} for s in ("range>188.58m", "size<16")],
    }
    metres, pixels = receding(400).accept(spec).requirements
    assert metres.measured[:5] == pixels.measured[:5]
    assert 0 < metres.value < 1


def test_the_farthest_range_is_where_detection_ends():
    curve = receding(360).accept({"camera": CAMERA}).range
    assert sum(len(band.rows) for band in curve.bands) == 600
    assert curve.proved == curve.estimated == (50, 320)
    assert "proved from 50 m out to 320 m" in phrases.range_sentence(curve)


def test_a_few_targets_show_a_range_without_proving_it():
    curve = stills(5, 5).accept({"camera": CAMERA}).range
    assert curve.estimated and curve.proved is None
    assert stills(0, 5).accept({"camera": CAMERA}).range.estimated is None


def test_landmarks_include_the_networks_input():
    project = receding(360)
    project.describe_run(input_size=320)
    *johnson, network = project.accept({"camera": CAMERA}).range.landmarks
    assert [round(mark.metres["any target"]) for mark in johnson] == [1509, 377, 151]
    assert (network.pixels, round(network.metres["any target"], 1)) == (16, 188.6)


def test_a_field_of_view_uses_the_frames_width():
    camera = {"fov_deg": 90, "target_m": {"class0": 2}}
    (band,) = stills(5, 5, side=10).accept({"camera": camera}).range.bands
    assert band.middle == pytest.approx(2 * 320 / 10)


def test_measured_ranges_need_no_camera():
    dataset = stills(3, 4).dataset
    (label_set,) = dataset.label_sets
    stated = objects([{"range": metres} for metres in (100, 200, 300, 400)], 4)
    label_set = replace(label_set, labels=replace(label_set.labels, attributes=stated))
    project = Project(replace(dataset, label_sets=(label_set,)))
    acceptance = project.accept(requiring(recall=0.5, slice="range>250"))
    assert acceptance.requirements[0].value == 0.5
    assert acceptance.range.bands[0].middle == 250


def test_what_is_missing_is_named():
    assert stills(5, 5).accept({}).range is None
    with pytest.raises(InputError, match=r"\[camera\]"):
        stills(5, 5).accept(requiring(recall=0.5, slice="range>250"))
    with pytest.raises(InputError, match="no class “drone”"):
        stills(5, 5).accept({"camera": CAMERA | {"target_m": {"drone": 1}}})
