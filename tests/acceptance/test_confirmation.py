import numpy as np
import pytest

import detaudit
from detaudit.acceptance import phrases
from detaudit.acceptance.tracks import Sequences, confirmations, link
from detaudit.boxes.tables import BoxTable
from tests.acceptance.scenes import clips, requiring, stills


def measured(project, n=2, m=3, fps=2):
    return project.accept(
        {"fps": fps, "confirm": {"n": n, "m": m}, "budget": {"score": 0}}
    ).alarms.measured


@pytest.mark.parametrize("tracked", [True, False])
def test_tracks_are_confirmed_when_the_rule_is_met(tracked):
    patterns = ["xxxxxx", "x.x...", "x..x..", "....xx", "......"]
    found = measured(clips(patterns, tracked=tracked))[0]
    assert found.seconds.tolist() == [0.5, 1, np.inf, 2.5, np.inf]
    assert (found.share, found.delay(0.5)) == (0.6, 1)


def test_a_lasting_false_alarm_is_one_event_and_clips_do_not_join():
    ghosts = ["xxxxxx", "x....x", "x..x..", "x.x...", "xx..xx"]
    found = measured(clips(["xxxxxx"] * 5, ghosts=ghosts))[0]
    assert found.rate.count == 1 + 0 + 0 + 1 + 2
    assert found.rate.per_hour == pytest.approx(4 / (30 / 2 / 3600))


def test_skipping_frames_delays_or_loses_alarms():
    _, second, third, *_ = measured(clips(["xxxxxx", ".x.x.x", *["xxxxxx"] * 3]))
    assert second.seconds[:2].tolist() == [1, np.inf]
    assert third.seconds[0] == 1.5
    assert second.rate.hours == third.rate.hours == 30 / 2 / 3600


def test_tracks_within_a_time_as_a_requirement():
    project = clips(["xxxxxx"] * 30 + ["....xx"] * 10)
    spec = {
        "fps": 2,
        "require": [
            {"track_recall": 0.9},
            {"track_recall": 0.9, "within_seconds": 1},
            {"events_per_hour": 1},
        ],
    }
    ever, soon, events = project.accept(spec).requirements
    assert [(one.value, one.verdict) for one in (ever, soon)] == [(1, "pass"), (0.75, "fail")]
    assert (events.value, events.verdict) == (0, "inconclusive")


def test_stills_cannot_show_events():
    (one,) = stills(50, 50).accept(requiring(track_recall=0.5)).requirements
    assert one.verdict == "inconclusive"
    assert "sequences" in phrases.advice(one)
    assert measured(stills(50, 50)) == []


def test_the_independent_estimate():
    spec = {"fps": 5, "budget": {"score": 0}}
    study = stills(9, 10, background=200, alarms=[0.5] * 9).accept(spec).alarms
    assert round(study.estimated_per_hour) == 333
    assert study.estimated_detection == pytest.approx(1 - 0.1**5 - 5 * 0.9 * 0.1**4)


def test_small_fast_neighbours_keep_their_own_tracks():
    frame = np.arange(6).repeat(2)
    box = np.column_stack([9.0 * frame, np.tile([0, 14], 6), np.full((12, 2), 8)])
    track = link(BoxTable(frame, 0 * frame, box), Sequences(np.arange(6), np.zeros(6, int), 6), 1)
    assert track.tolist() == [0, 1] * 6


@pytest.mark.parametrize(("n", "m"), [(1, 1), (2, 5), (3, 4), (6, 6)])
def test_confirmations_equal_a_sliding_window(n, m):
    seen = np.random.default_rng(n).random((40, 12)) < 0.5
    track, step = np.nonzero(seen)
    met = np.array([[row[max(t - m + 1, 0) : t + 1].sum() >= n for t in range(12)] for row in seen])
    rows = confirmations(track, step, n, m)
    assert track[rows].tolist() == np.flatnonzero(met.any(axis=1)).tolist()
    assert step[rows].tolist() == met.argmax(axis=1)[met.any(axis=1)].tolist()


def test_on_a_real_sequence(shared_data):
    folder = shared_data / "sets" / "mot15-adl-rundle-6"
    project = detaudit.load(
        gt=folder / "gt" / "gt.txt", pred=folder / "det" / "Yolov5l" / "det.txt"
    )
    lenient, strict = (measured(project, n, m, fps=30)[0] for n, m in ((2, 5), (8, 10)))
    assert lenient.tracks == 24
    assert lenient.detected >= strict.detected > 12
    assert project.evaluate(score=0).counts["fp"] > lenient.rate.count > strict.rate.count > 0
    assert lenient.delay(0.5) < strict.delay(0.5)
