import numpy as np
import pytest

from detaudit.boxes.conventions import centres, corners, sizes
from detaudit.boxes.overlap import find_overlaps, iou
from detaudit.checks.suspects import KINDS, find_suspects
from detaudit.demo.generate import generate_demo, simulate
from detaudit.evaluation.outcomes import HIT
from detaudit.evaluation.result import evaluate
from detaudit.evaluation.settings import Settings
from detaudit.exceptions import Cancelled
from detaudit.images.pictures import content_hash
from detaudit.images.pixels import read_pixels

GENERAL, LONG_RANGE = "simulated-general", "simulated-long-range"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("demo"))


@pytest.fixture(scope="module")
def sound_labels(demo):
    labels = demo.dataset.label_set().labels
    return labels[~np.isin(labels.id, demo.faults.label_id)]


def attribute(labels, name):
    return np.array([attributes[name] for attributes in labels.attributes])


def found(dataset, run):
    settings = Settings(nms_iou=0.5, match_iou=0.3, fp_budget=100)
    return evaluate(dataset, settings, run=run).label_outcome == HIT


def test_the_seed_decides_everything(tmp_path):
    def fingerprint(folder, seed):
        dataset = generate_demo(tmp_path / folder, seed=seed, frames=9)
        return (
            [content_hash(picture) for picture in dataset.images.picture],
            [label_set.labels.box.tobytes() for label_set in dataset.label_sets],
            [run.predictions.score.tobytes() for run in dataset.runs],
        )

    first, again, other = fingerprint("a", 1), fingerprint("b", 1), fingerprint("c", 2)
    assert first == again
    assert all(ours != theirs for ours, theirs in zip(first, other, strict=True))


def test_one_frame_is_enough(tmp_path):
    dataset = generate_demo(tmp_path, frames=1)
    assert read_pixels(dataset.images.picture[0]).shape == (720, 1280, 3)
    assert evaluate(dataset).counts["tp"] > 0


def test_cancelling_stops_the_filming(tmp_path):
    def cancel(step, share):
        if share:
            raise Cancelled

    with pytest.raises(Cancelled):
        generate_demo(tmp_path, progress=cancel)
    assert len(list(tmp_path.iterdir())) < 100


def test_everything_says_that_it_is_simulated(demo):
    dataset = demo.dataset
    for item in (*dataset.label_sets, *dataset.runs):
        assert item.name.startswith("simulated") and item.source["format"] == "simulated"
    assert all(path.startswith("simulated") for path in dataset.images.path)


def test_clips_cover_all_weathers_with_and_without_targets(demo):
    attributes, labels = demo.dataset.images.attributes, demo.dataset.label_set().labels
    empty = ~np.isin(attributes["clip"], attributes["clip"][labels.image])
    assert len(set(attributes["clip"])) >= 30
    for images in (empty, ~empty):
        assert set(attributes["weather"][images]) == {"day", "dusk", "fog"}


def test_objects_range_from_tiny_to_large_and_some_are_occluded(sound_labels):
    size = sizes(sound_labels.box)
    assert 5 < size.min() < 7 and 170 < size.max() < 230
    assert set(sound_labels.class_) == {0, 1, 2}
    assert attribute(sound_labels, "occluded").sum() >= 20


def test_tracks_move_smoothly_within_one_clip(demo, sound_labels):
    track = attribute(sound_labels, "track")
    labels = sound_labels[np.lexsort((sound_labels.image, track))]
    goes_on = np.diff(np.sort(track)) == 0
    clip = demo.dataset.images.attributes["clip"][labels.image]
    assert (clip[1:] == clip[:-1])[goes_on].all()
    step = np.hypot(*np.diff(centres(labels.box), axis=0).T)[goes_on]
    assert (step / np.diff(labels.image)[goes_on] < 40).all()


def test_boxes_are_where_the_pixels_differ(demo, sound_labels):
    first, last = (read_pixels(demo.dataset.images.picture[key]).astype(int) for key in (0, 7))
    moved = np.abs(first - last).mean(axis=2)[:690] > 40  # the caption is below
    boxed = np.zeros_like(moved)
    boxes = [sound_labels.box[np.isin(sound_labels.image, (0, 7))]]
    boxes.append(demo.faults.box[np.isin(demo.faults.image, (0, 7))])
    for left, top, right, bottom in corners(np.vstack(boxes)).round().astype(int):
        boxed[top - 1 : bottom + 1, left - 1 : right + 1] = True
    assert moved.sum() > 5000
    assert boxed[moved].mean() > 0.99


def test_output_is_raw_and_nms_must_lose_some_birds(demo, sound_labels):
    for run in demo.dataset.runs:
        raw = evaluate(demo.dataset, run=run.name)
        assert raw.changed(nms_iou=0.5).metrics["AP"] > raw.metrics["AP"] + 0.05
    assert len(find_overlaps(sound_labels, sound_labels, same_class=True, at_least=0.5).rows) > 20


def test_the_higher_ap_run_is_the_worse_on_tiny_targets(demo):
    dataset = demo.dataset
    ap = {
        r: evaluate(dataset, Settings(nms_iou=0.5), run=r).metrics["AP"]
        for r in (GENERAL, LONG_RANGE)
    }
    assert ap[GENERAL] > ap[LONG_RANGE] + 0.05
    tiny = sizes(dataset.label_set().labels.box) < 16
    assert found(dataset, GENERAL)[tiny].mean() < 0.75
    assert found(dataset, LONG_RANGE)[tiny].mean() > 0.9


def test_fog_hides_tiny_targets(demo):
    labels = demo.dataset.label_set().labels
    hit, tiny = found(demo.dataset, GENERAL), sizes(labels.box) < 16
    weather = demo.dataset.images.attributes["weather"][labels.image]
    assert hit[tiny & (weather == "fog")].mean() < hit[tiny & (weather == "day")].mean() - 0.15


def test_annotators_show_their_habits(demo):
    careful, wide, hasty = annotators = demo.dataset.label_sets[1:]
    assert all(one.source["annotator"] == one.name for one in annotators)
    assert all((one.covered == careful.covered).all() for one in annotators)
    assert all(one.covered[one.labels.image].all() for one in annotators)

    def beside_careful(other):
        pairs = find_overlaps(other.labels, careful.labels, at_least=0.5)
        return other.labels[pairs.rows], careful.labels[pairs.other[pairs.start[:-1]]]

    theirs, ours = beside_careful(wide)
    assert np.median(theirs.box[:, 2] - ours.box[:, 2]) > 1.5
    theirs, ours = beside_careful(hasty)
    assert (theirs.class_ != ours.class_).mean() > 0.05
    tiny = [(sizes(one.labels.box) < 10).sum() for one in (hasty, careful)]
    assert tiny[0] < 0.8 * tiny[1]


def test_the_planted_faults_lead_the_suspects(demo):
    faults = demo.faults[np.isin(demo.faults.kind, KINDS)]
    suspects = find_suspects(demo.dataset)[: len(faults)]
    same = (suspects.image[:, None] == faults.image) & (suspects.kind[:, None] == faults.kind)
    same &= iou(suspects.fix_box[:, None], faults.box[None]) > 0.5
    assert set(faults.kind[same.any(axis=0)]) == set(KINDS)
    assert same.any(axis=0).mean() > 0.75
