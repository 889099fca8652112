import json

import pytest

from tests.agreement.rounds import WORKED
from tests.cli.commands import run


def write_coco(path, names):
    """The worked example, with `rater_id` if there are several names."""
    several = len(names) > 1
    image = {"id": 1, "file_name": "a.jpg", "width": 300, "height": 300}
    boxes = [(name, *box) for name in names for box in WORKED[name]]
    document = {
        "images": [image | ({"rater_list": list(names)} if several else {})],
        "categories": [{"id": 1, "name": "one"}, {"id": 2, "name": "two"}],
        "annotations": [
            {"id": number, "image_id": 1, "category_id": class_, "bbox": [x, y, 20, 20]}
            | ({"rater_id": name} if several else {})
            for number, (name, class_, x, y) in enumerate(boxes, 1)
        ],
    }
    path.write_text(json.dumps(document))
    return path


@pytest.mark.parametrize("files", [["ABC"], ["A", "B", "C"], ["C", "A", "B"]])
def test_one_file_or_several_give_the_worked_values(capsys, tmp_path, files):
    sources = [
        part for names in files for part in ("--gt", write_coco(tmp_path / f"{names}.json", names))
    ]
    found = run(capsys, "agree", *sources, "--json").json
    figures = [found["f1"], found["alpha"], found["alpha_kalos_mean"], found["ceiling"]["unranked"]]
    assert figures == pytest.approx([5 / 9, 4 / 15, 4 / 15, 0.3875])
    assert sorted(pair["f1"] for pair in found["pairs"]) == pytest.approx([1 / 3, 4 / 7, 4 / 5])
    assert found["f1_ci"] is None  # one image cannot be resampled


def test_the_text_leads_with_f1_and_places_a_run(capsys, tmp_path):
    predictions = tmp_path / "model.json"
    predictions.write_text('[{"image_id": 1, "category_id": 1, "bbox": [10,10,20,20], "score": 1}]')
    labels = write_coco(tmp_path / "all.json", "ABC")
    ran = run(capsys, "agree", "--gt", labels, "--pred", predictions)
    assert ran.out.splitlines()[3].split() == ["pairwise", "F1", "0.556"]
    assert "model (run)" in ran.out
    assert "share are invisible" in ran.err


def test_one_annotator_is_refused(capsys, tmp_path):
    ran = run(capsys, "agree", "--gt", write_coco(tmp_path / "a.json", "A"))
    assert (ran.code, ran.out) == (2, "")
    assert "Repeat --gt" in ran.err
