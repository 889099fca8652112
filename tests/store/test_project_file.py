import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import detaudit
from detaudit import InputError, Project
from detaudit.boxes.dataset import Federation, Images
from detaudit.editing.set_edits import add_label_set, choose_reference, remove_label_set, remove_run
from detaudit.exceptions import Cancelled
from detaudit.images.pictures import PictureBytes, PictureFile
from detaudit.images.pixels import encode
from detaudit.store import schema
from detaudit.store.database import Database
from tests.editing.random_edits import contents, random_step
from tests.scenes import one_image
from tests.store.saved import an_edit, stored


def alter(path, *statements):
    with closing(sqlite3.connect(path)) as connection, connection:
        for statement in statements:
            connection.execute(statement)


def with_pictures(folder):
    (folder / "pictures").mkdir(parents=True)
    picture = encode(np.zeros((8, 8, 3), np.uint8))
    (folder / "pictures" / "a.jpg").write_bytes(picture)
    pictures = [PictureFile(str(folder / "pictures" / "a.jpg")), PictureBytes(picture), None]
    dataset = one_image([[0, 0, 4, 4]], [])
    label_set = replace(dataset.label_set(), covered=np.ones(3, bool))
    images = Images.of(["a.jpg", "b.jpg", "c.jpg"], picture=pictures)
    with Project(replace(dataset, images=images, label_sets=(label_set,))) as project:
        project.save_as(folder / "site.detaudit")
    return picture


def picture_bytes(path, image):
    with detaudit.open(path) as project, project.dataset.images.picture[image].open() as stream:
        return stream.read()


def test_the_migrations_build_the_declared_schema(path):
    with closing(Database(path)) as database, database.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_everything_that_a_source_said_is_kept(tmp_path):
    dataset = one_image([[0.1, np.nan, np.inf, -3]], [[1 / 3, 2, 3, 4]])
    labels = dataset.label_set().labels
    labels.source_id[0], labels.attributes[0] = 2**62, {"occluded": True}
    labels.extra[0] = {"segmentation": [[1.5, 2]], "note": "줄\n바꿈"}
    federation = Federation(np.array([[0, 0]]), np.empty((0, 2), int))
    dataset = replace(
        dataset,
        images=Images.of(["папка/a.jpg"], source_id=["007"], attributes={"weather": ["fog"]}),
        label_sets=(
            replace(dataset.label_set(), federation=federation, source={"format": "coco"}),
        ),
    )
    with Project(dataset) as project:
        before = contents(project.snapshot)
        project.save_as(tmp_path / "100% #1?.detaudit")
    with detaudit.open(project.path) as project:
        assert contents(project.snapshot) == before
        assert project.dataset.images.attributes["weather"].tolist() == ["fog"]
        assert project.dataset.label_set().federation.absent.tolist() == [[0, 0]]
        assert project.dataset.label_set().source == {"format": "coco"}


@pytest.mark.parametrize("seed", range(3))
def test_the_file_always_holds_what_is_in_memory(path, seed):
    rng, imported = np.random.default_rng(seed), stored(path)
    for _ in range(6):
        with detaudit.open(path) as project:
            for _ in range(6):
                random_step(project, rng)
                assert stored(path) == contents(project.snapshot)
    with detaudit.open(path) as project:
        while project.undo():
            pass
    assert stored(path) == imported


def test_whole_sets_and_runs_come_and_go(path):
    imported = stored(path)
    with detaudit.open(path) as project:
        project.apply(
            add_label_set(project.dataset, replace(project.dataset.label_set(), name="copy"))
        )
        project.apply(choose_reference(project.dataset, "copy"))
        project.apply(remove_label_set(project.dataset, "labels"))
        project.apply(remove_run(project.dataset, "run"))
        assert stored(path) == contents(project.snapshot)
    with detaudit.open(path) as project:
        while project.undo():
            pass
    assert stored(path) == imported


def test_history_has_author_and_time_and_moves_with_a_copy(path, tmp_path):
    with detaudit.open(path) as project:
        project.author = "reviewer-1"
        project.apply(an_edit(project))
        project.save_as(tmp_path / "copy.detaudit")
        (entry,) = project.history
        assert (entry.author, entry.description) == ("reviewer-1", "Delete 1 label")
        assert entry.time.tzinfo is not None
        project.undo()
        assert len(project.dataset.label_set().labels) == 40


def test_a_cancelled_import_leaves_the_project_as_it_was(path):
    def cancel_at_the_run(step, share):
        if step == "Saving second":
            raise Cancelled

    before = stored(path)
    with detaudit.open(path) as project:
        dataset = project.dataset
        label_sets = (*dataset.label_sets, replace(dataset.label_set(), name="more"))
        runs = (*dataset.runs, replace(dataset.run(), name="second"))
        with pytest.raises(Cancelled):
            project.extend(replace(dataset, label_sets=label_sets, runs=runs), cancel_at_the_run)
        assert contents(project.snapshot) == before == stored(path)
        project.apply(an_edit(project))


def test_a_second_writer_can_read_but_never_overwrites(path):
    with detaudit.open(path) as first, detaudit.open(path) as second:
        first.apply(an_edit(first))
        assert second.evaluate().counts
        with pytest.raises(InputError, match="being edited elsewhere"):
            second.apply(an_edit(second))
        first.close()
        with pytest.raises(InputError, match="changed elsewhere"):
            second.apply(an_edit(second))
        assert stored(path) == contents(first.snapshot)


def test_a_copy_made_while_open_is_whole(path, tmp_path):
    with detaudit.open(path) as project:
        project.apply(an_edit(project))
        shutil.copy(path, tmp_path / "copy.detaudit")
        assert stored(tmp_path / "copy.detaudit") == contents(project.snapshot)


def test_a_project_moved_while_open_refuses_the_next_edit(path, tmp_path):
    with detaudit.open(path) as project:
        project.apply(an_edit(project))
        path.rename(tmp_path / "moved.detaudit")
        with pytest.raises(InputError, match="moved while open"):
            project.apply(an_edit(project))
        assert stored(tmp_path / "moved.detaudit") == contents(project.snapshot)
        assert not path.exists()


def test_pictures_are_found_after_their_folder_moves_with_the_project(tmp_path):
    picture = with_pictures(tmp_path / "old")
    (tmp_path / "old").rename(tmp_path / "new")
    assert [picture_bytes(tmp_path / "new" / "site.detaudit", image) for image in (0, 1)] == [
        picture
    ] * 2


def test_pictures_are_found_after_the_project_moves_alone(tmp_path):
    picture = with_pictures(tmp_path / "old")
    (tmp_path / "old" / "site.detaudit").rename(tmp_path / "site.detaudit")
    assert picture_bytes(tmp_path / "site.detaudit", 0) == picture


def test_pictures_that_moved_alone_can_be_relinked(tmp_path):
    picture = with_pictures(tmp_path / "old")
    (tmp_path / "old" / "pictures").rename(tmp_path / "elsewhere")
    with detaudit.open(tmp_path / "old" / "site.detaudit") as project:
        with pytest.raises(InputError, match="None of the missing pictures"):
            project.relink(tmp_path / "old")
        assert project.relink(tmp_path) == 1
    assert [picture_bytes(tmp_path / "old" / "site.detaudit", image) for image in (0, 1)] == [
        picture
    ] * 2


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: path.write_text("{}" * 600), "not a detaudit project"),
        (lambda path: path.write_bytes(b""), "not a detaudit project"),
        (lambda path: alter(path, "PRAGMA application_id = 7"), "not a detaudit project"),
        (lambda path: path.write_bytes(path.read_bytes()[:-9000]), "damaged or cut short"),
        (
            lambda path: alter(path, "UPDATE alembic_version SET version_num = '0999'"),
            "newer detaudit",
        ),
        (lambda path: alter(path, "UPDATE labels SET image = 99"), "on no known image"),
        (lambda path: alter(path, "UPDATE labels SET details = '{'"), "damaged"),
        (lambda path: alter(path, "UPDATE run_chunks SET box = x'00'"), "damaged"),
        (
            lambda path: alter(
                path, "CREATE TRIGGER t AFTER UPDATE ON project BEGIN DELETE FROM labels; END"
            ),
            "triggers",
        ),
    ],
)
def test_an_unusable_file_is_refused_untouched(path, spoil, words):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match=words) as refusal:
        detaudit.open(path)
    assert path.name in str(refusal.value)
    assert path.read_bytes() == before
