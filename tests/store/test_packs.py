import io
import shutil
import sqlite3
import struct
from contextlib import closing

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

import detaudit
from detaudit.agreement.bare_pictures import BarePicture
from detaudit.agreement.merging import Version
from detaudit.editing.class_edits import rename_class
from detaudit.editing.snapshot import ImageState
from detaudit.exceptions import InputError
from detaudit.images.pictures import PictureBytes
from detaudit.images.pixels import read_pixels
from detaudit.store.packs import pack_names
from tests.agreement.rounds import TRUE_BOX, label, lead_project

BOX, OTHER_BOX = (20, 30, 40, 32), (90, 10, 20, 20)


@pytest.fixture
def lead(tmp_path):
    project = lead_project(tmp_path)
    project.author = "secret-lead"
    plan = {"images": 3, "gold": 1, "classes": ["bird", "drone"], "seed": 918273645}
    project.create_session(["one", "secret-colleague"], guideline="Box tightly.", **plan)
    project.save_as(tmp_path / "secret-project.detaudit")
    with project:
        yield project


@pytest.fixture
def pack(lead, tmp_path):
    return lead.write_packs(tmp_path / "out", annotators=["one"])["one"]


def merged(project):
    """The boxes of each finished image, by its position in the pack."""
    label_set, images = project.dataset.label_set("one"), project.session().assignments["one"]
    return {
        position: list(map(tuple, label_set.labels.box[label_set.labels.image == image].tolist()))
        for position, image in enumerate(images)
        if label_set.covered[image]
    }


def test_no_byte_of_a_pack_gives_anything_away(lead, pack, tmp_path):
    data = pack.read_bytes()
    numbers = [*TRUE_BOX, *np.add(TRUE_BOX, 1).tolist(), 0.987654321]
    telling = [b"secret", b"gold", b"weather", b"918273645", b"drone-", str(tmp_path).encode()]
    telling += [struct.pack(order, number) for number in numbers for order in ("<d", ">d")]
    telling += [repr(number).encode() for number in numbers]
    assert [word for word in telling if word in data] == []
    in_project = [word for word in telling if word in lead.path.read_bytes()]
    assert {b"secret", b"gold", struct.pack(">d", TRUE_BOX[0])} <= set(in_project)


def test_a_pack_is_whole_without_the_leads_files(lead, pack, tmp_path):
    shutil.rmtree(tmp_path / "secret-site")
    with detaudit.open(pack) as opened:
        dataset = opened.dataset
        greys = [read_pixels(picture)[0, 0, 0] for picture in dataset.images.picture]
        assert greys == lead.session().assignments["one"]
        assert (dataset.classes.name, dataset.runs, opened.history) == (("bird", "drone"), (), ())
        assert [len(one.labels) for one in dataset.label_sets] == [0]
        assert opened.recall("pack")["guideline"] == "Box tightly."


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("JPEG", {}),
        ("JPEG", {"progressive": True}),
        ("JPEG", {"restart_marker_rows": 1}),
        ("PNG", {}),
    ],
)
def test_pictures_lose_their_metadata_and_keep_their_pixels(kind, options):
    exif, chunks = Image.Exif(), PngImagePlugin.PngInfo()
    exif[270], exif[274] = "secret description", 6
    chunks.add_text("tags", "secret")
    pixels, stream = np.random.default_rng(0).integers(0, 255, (40, 64, 3), np.uint8), io.BytesIO()
    metadata = {"exif": exif, "comment": b"secret \xff\xd9", "xmp": b"secret", "pnginfo": chunks}
    Image.fromarray(pixels).save(stream, kind, **metadata, **options)
    original = PictureBytes(stream.getvalue() + b"secret trailer")
    assert b"secret" not in BarePicture(original).open().read()
    assert np.array_equal(read_pixels(BarePicture(original)), read_pixels(original))


def test_packs_never_replace_a_file_and_are_written_all_or_none(lead, pack, tmp_path):
    label(pack, 0, [BOX])
    work = pack.read_bytes()
    with pytest.raises(InputError, match="exists already"):
        lead.write_packs(pack.parent)
    assert pack.read_bytes() == work
    (tmp_path / "secret-site" / f"drone-{lead.session().images[0]}.png").unlink()
    with pytest.raises(InputError, match="cannot be read"):
        lead.write_packs(tmp_path / "again")
    assert list((tmp_path / "again").iterdir()) == []


def test_pack_names_stay_in_their_folder_and_apart():
    names = pack_names("../s", ["a/b", "A\\b", ".."])
    assert list(names.values()) == ["s-a_b-1.detaudit", "s-A_b-2.detaudit", "s-pack-3.detaudit"]


def test_a_partial_pack_gives_only_its_finished_images(lead, pack):
    label(pack, 0, [BOX], class_=1)
    label(pack, 1, state=ImageState.EMPTY)
    label(pack, 2, [BOX], ImageState.SKIPPED)
    label(pack, 3, [BOX], None)
    merge = lead.merge_pack(pack)
    assert merged(lead) == {0: [BOX], 1: []}
    assert lead.dataset.label_set("one").labels.class_.tolist() == [0]
    assert "2 of 4 are finished. Not taken: 2 boxes" in merge.message
    status = lead.session_status()[0]
    assert (status.finished, status.skipped, status.boxes, status.median_seconds) == (2, 1, 1, 4)


def test_each_version_of_a_pack_is_recognised(lead, pack, tmp_path):
    separate = shutil.copy(pack, tmp_path / "separate.detaudit")
    label(pack, 0, [BOX])
    earlier = shutil.copy(pack, tmp_path / "earlier.detaudit")
    assert lead.merge_pack(pack).version is Version.FIRST
    assert (lead.merge_pack(pack).version, len(lead.history)) == (Version.SAME, 1)

    label(pack, 0, [OTHER_BOX], None)
    label(pack, 1, [BOX])
    later = lead.merge_pack(pack)
    assert (later.version, later.taken) == (Version.LATER, 2)
    assert lead.merge_pack(earlier).version is Version.EARLIER
    assert merged(lead) == {0: [BOX, OTHER_BOX], 1: [BOX]}

    label(separate, 2, [OTHER_BOX])
    label(separate, 1, [OTHER_BOX])
    assert lead.merge_pack(separate).version is Version.SEPARATE
    assert merged(lead) == {0: [BOX, OTHER_BOX], 1: [BOX], 2: [OTHER_BOX]}
    lead.merge_pack(separate, overwrite=True)
    assert merged(lead)[1] == [OTHER_BOX]


def test_a_pack_that_changed_only_by_undoing_is_a_later_version(lead, pack):
    label(pack, 0, [BOX])
    label(pack, 0, [OTHER_BOX], None)
    lead.merge_pack(pack)
    with detaudit.open(pack) as opened:
        opened.undo()
    assert lead.merge_pack(pack).version is Version.LATER
    assert merged(lead) == {0: [BOX]}


def test_a_merge_is_undone_whole_and_the_session_stays(lead, pack):
    label(pack, 0, [BOX])
    lead.merge_pack(pack)
    lead.undo()
    assert (len(lead.dataset.label_sets), lead.snapshot.marks) == (1, {})
    assert lead.merge_pack(pack).version is Version.FIRST
    with detaudit.open(lead.path) as again:
        assert merged(again) == {0: [BOX]}
        assert again.merge_pack(pack).version is Version.SAME


def test_a_class_renamed_after_sending_still_merges(lead, pack):
    lead.apply(rename_class(lead.dataset.classes, 1, "gull"))
    label(pack, 0, [BOX])
    lead.merge_pack(pack)
    assert lead.dataset.label_set("one").labels.class_.tolist() == [1]


def test_one_annotator_has_a_label_set_in_each_session(lead, pack, tmp_path):
    lead.create_session(["one", "two"], name="again", images=2)
    for path in (pack, lead.write_packs(tmp_path / "out")["one"]):
        label(path, 0, [BOX])
        lead.merge_pack(path)
    assert [one.name for one in lead.dataset.label_sets[1:]] == ["one", "one (again)"]


def test_gold_images_measure_each_annotator(lead, tmp_path):
    session = lead.session()
    for (name, path), box in zip(lead.write_packs(tmp_path).items(), (BOX, OTHER_BOX), strict=True):
        label(path, session.assignments[name].index(*session.gold_images), [box], class_=1)
        lead.merge_pack(path)
    assert [(one.gold.images, one.gold.f1) for one in lead.agree().habits] == [(1, 1), (1, 0)]


def test_files_that_are_not_this_projects_packs_are_refused(lead, pack, tmp_path):
    other = lead_project(tmp_path)
    other.create_session(["one", "two"], images=3)
    with pytest.raises(InputError, match="session “session-1” that was not created here"):
        other.merge_pack(pack)
    with pytest.raises(InputError, match="not a pack"):
        lead.merge_pack(lead.path)
    pack.write_bytes(pack.read_bytes()[:20_000])
    with pytest.raises(InputError, match="damaged"):
        lead.merge_pack(pack)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE labels SET w = -1",
        "UPDATE labels SET x = 9e999",
        "UPDATE labels SET image = 99",
        "UPDATE labels SET kind = 2",
        "UPDATE marks SET image = -1",
        "UPDATE marks SET image = 'x'",
        """UPDATE marks SET details = '{"state": "checked", "seconds": -5}'""",
        "UPDATE images SET path = '../x' WHERE id = 0",
        "UPDATE classes SET name = 'kite' WHERE id = 0",
        "UPDATE documents SET details = replace(details, '\"one\"', '\"secret-colleague\"')",
        "UPDATE documents SET details = '[]'",
        "UPDATE project SET revision = 'x'",
    ],
)
def test_an_altered_pack_is_refused_and_changes_nothing(lead, pack, statement):
    label(pack, 0, [BOX])
    with closing(sqlite3.connect(pack)) as connection, connection:
        assert connection.execute(statement).rowcount
    before = lead.snapshot
    with pytest.raises(InputError, match=pack.name):
        lead.merge_pack(pack)
    assert lead.snapshot is before
