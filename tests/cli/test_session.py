import detaudit
from tests.agreement.rounds import label, lead_project
from tests.cli.commands import run


def test_a_session_from_the_command_line(capsys, tmp_path):
    path, guideline = tmp_path / "lead.detaudit", tmp_path / "guideline.txt"
    with lead_project(tmp_path) as project:
        project.save_as(path)
    guideline.write_text("Größe zählt", "utf-8-sig")
    plan = "--annotator", "a", "--annotator", "b", "--sample", 2, "--guideline", guideline
    assert "About 2 objects" in run(capsys, "session", "create", path, *plan).out
    packs = run(capsys, "session", "packs", path, "-o", tmp_path / "out", "--json").json["packs"]
    with detaudit.open(packs["a"]) as pack:
        assert pack.recall("pack")["guideline"] == "Größe zählt"
    for class_, pack in enumerate(packs.values()):
        for image in (0, 1):
            label(pack, image, [(20, 30, 40, 30)])
        label(pack, 0, [(100, 90 * class_, 20, 20)], class_=class_)

    refused = run(capsys, "session", "merge", path, packs["a"], guideline)
    assert refused.code == 2
    status = run(capsys, "session", "status", path, "--json").json
    assert [row["finished"] for row in status["annotators"]] == [0, 0]

    merges = run(capsys, "session", "merge", path, *packs.values(), packs["a"], "--json").json
    assert [one["version"] for one in merges["merges"]] == ["first", "first", "same"]
    assert run(capsys, "agree", path, "--session", "session-1", "--json").json["f1"] == 4 / 6

    built = run(
        capsys, "session", "consensus", path, "--majority", "--make-reference", "--json"
    ).json
    assert (built["agreed"], built["open"]) == (2, 2)
    assert run(capsys, "eval", path, "--json").json["images"] == 2


def test_deleting_a_session_loses_nothing(capsys, tmp_path):
    path = tmp_path / "lead.detaudit"
    with lead_project(tmp_path) as project:
        project.save_as(path)
        for _ in range(2):
            project.create_session(["a", "b"], images=2)
        pack = project.write_packs(tmp_path / "out", "session-1")["a"]
    label(pack, 0, [(20, 30, 40, 30)])
    assert run(capsys, "session", "delete", path, "session-1").code == 0
    with detaudit.open(path) as project:
        project.create_session(["a", "b"], images=2)
        assert [one.name for one in project.sessions()] == ["session-2", "session-3"]
        assert project.in_memory().merge_pack(pack).taken == 1
        project.undo()
        assert len(project.sessions()) == 3
