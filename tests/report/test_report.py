import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from detaudit.api.project import Project
from detaudit.boxes.dataset import Classes
from detaudit.boxes.tables import Labels, Predictions
from detaudit.demo.generate import generate_demo
from detaudit.report import pdf_fonts
from tests.acceptance.scenes import clips, requiring, stills, with_pictures
from tests.scenes import dataset_of, one_image

SPEC = {
    "nms_iou": 0.5,
    "fps": 5,
    "budget": {"false_alarms": 5},
    "camera": {"focal_mm": 25, "pixel_um": 2.9, "target_m": 0.35},
    "require": [{"slice": "range>250", "recall": 0.99}],
}
MARKUP = "<script>alert(1)</script><img src=x> {{7*7}} **b** {nb}"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.pieces = [], [], []
        self.source = path.read_text("utf-8")
        self.feed(self.source)
        self.text = " ".join(self.pieces)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        if data.strip() and self.lasttag != "style":
            self.pieces.append(data.strip())

    def after(self, words):
        return self.pieces[self.pieces.index(words) + 1]


@pytest.fixture
def page(tmp_path):
    def page(project, spec=None, **options):
        project.report(tmp_path / "report.html", spec, bootstrap=50, **options)
        return Page(tmp_path / "report.html")

    return page


@pytest.fixture
def pdf_text(tmp_path):
    def pdf_text(project, spec=None):
        project.report(tmp_path / "report.pdf", spec, bootstrap=50)
        if not shutil.which("pdftotext"):
            pytest.skip("the PDF was written, but reading it back needs Poppler's pdftotext")
        command = "pdftotext", "-enc", "UTF-8", tmp_path / "report.pdf", "-"
        return " ".join(subprocess.check_output(command, encoding="utf-8").split())

    return pdf_text


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return generate_demo(tmp_path_factory.mktemp("frames"), frames=40)


def named(project, name, **source):
    dataset = project.dataset
    runs = (replace(dataset.runs[0], name=name, source=source),)
    return Project(replace(dataset, classes=Classes.of([name]), runs=runs))


def test_the_verdict_leads_and_every_part_follows(page, demo):
    report = page(Project(demo), SPEC)
    assert report.after("Verdict") == "Fail"
    assert re.findall("<h2>(.*)</h2>", report.source) == [
        *("Verdict", "Results by slice", "Curves", "Range", "Alarms", "Causes of errors"),
        *("The labels", "What was not tested", "Ways a score flatters a model"),
        "To reproduce this report",
    ]
    assert report.tags.count("svg") == 5
    assert report.tags.count("img") > 6
    assert "They agree with an F1 of" in report.text
    assert not re.search(r"\b(nan|None|inf)\b(?! was taken)", report.text)


def test_nothing_is_fetched_or_run(page, demo):
    report = page(Project(demo), SPEC)
    assert all(link.startswith(("data:", "#")) for link in report.links)
    assert "script" not in report.tags
    assert not re.search(r"url\(|@import", report.source)


def test_the_table_gives_the_interval_that_was_judged(page):
    report = page(stills(90, 100), requiring(recall=0.8))
    assert "82.6% to 94.5%" in report.pieces
    assert "90.0% (82.6–94.5)" in report.pieces


def test_names_stay_text(page, pdf_text):
    project = named(stills(9, 10), MARKUP)
    spec = requiring(recall=0.5, name=MARKUP + "\x1b") | {"title": MARKUP}
    report = page(project, spec, slices=[f'class="{MARKUP}"'])
    assert not {"script", "img"} & set(report.tags)
    assert MARKUP in report.pieces
    assert "\x1b" not in report.source
    assert MARKUP in pdf_text(project, spec)


def test_no_folder_of_the_author_shows(page, tmp_path):
    folder = tmp_path / "private customer" / "secret"
    notes = [f"Read {folder}/run.json, with C:\\Users\\secret\\a.txt and /mnt/secret/b.txt, 1/2/3."]
    project = with_pictures(stills(3, 5), folder / "pictures")
    report = page(named(project, "run", path=str(folder / "run.json"), notes=notes))
    assert "Read run.json, with a.txt and b.txt, 1/2/3." in report.pieces
    assert not re.search(f"secret|customer|{tmp_path.name}", report.text)


def test_other_runs_are_not_mentioned(page):
    project = stills(3, 5)
    project.add_run("rival", image=["0000.jpg"], class_=["class0"], box=[[9, 9, -3, 0]], score=[1])
    assert any("rival" in finding.message for finding in project.check())
    assert "rival" not in page(project).text


def test_a_sealed_set_is_not_shown_unless_asked(page, tmp_path):
    project = with_pictures(stills(3, 5), tmp_path / "pictures")
    assert page(project).tags.count("img") == 2
    digest = project.seal().digest
    sealed = page(project, requiring(recall=0.1))
    assert (sealed.tags.count("img"), sealed.after("Seal digest")) == (0, digest)
    assert page(project, pictures=True).tags.count("img") == 2


def test_the_checklist_follows_the_data(page):
    risks = (
        *("An unstated input size", "Rates without alarms an hour", "Mostly large targets"),
        *("Hard frames left out", "Frames counted, events promised", "No interval"),
    )
    bare = page(stills(5, 5, side=90), requiring(recall=0.5, judge="estimate"))
    unknown = "Cannot be known from this data"
    assert list(map(bare.after, risks)) == [*["Flagged"] * 3, unknown, unknown, "Flagged"]
    project = clips(["xxx"] * 5)
    project.seal()
    project.describe_run(input_size=640)
    assert set(map(page(project, requiring(recall=0.5) | {"fps": 5}).after, risks)) == {"Checked"}
    assert (
        page(project, requiring(recall=0.4)).after("The model was chosen on this set") == "Flagged"
    )


def test_untested_conditions_come_from_the_data(page):
    text = page(stills(5, 5, side=[10, 20, 30, 40, 50])).text
    assert "Targets under 10.0 px or over 50 px" in text
    assert "no background frames" in text
    assert "no background frames" not in page(stills(5, 5, background=1)).text


@pytest.mark.parametrize(
    "dataset",
    [
        stills(0, 3).dataset,
        stills(3, 3).dataset,
        stills(2, 3, alarms=[1], scored=False).dataset,
        dataset_of(Labels.empty(), Predictions.of(image=0, class_=0, box=[1, 1, 5, 5])),
        one_image([[1, 1, 0, 0], [5, 5, -3, 9], [float("nan")] * 4], [[1, 1, 0, 0]]),
    ],
    ids=["no predictions", "faultless", "no scores", "no labels", "bad boxes"],
)
def test_bare_sets_still_give_a_report(page, dataset, tmp_path):
    report = page(Project(dataset), SPEC)
    assert report.after("Verdict") in ("Inconclusive", "Fail")
    assert not re.search(r"[\s\",]nan\b", report.source.partition("Causes of errors</h2>")[0])
    Project(dataset).report(tmp_path / "bare.pdf", SPEC, bootstrap=50)


def test_the_pdf_says_what_the_html_says(page, pdf_text, demo):
    words = pdf_text(Project(demo), SPEC)
    report = page(Project(demo), SPEC)
    for piece in (
        report.after("Fail"),
        report.after("Predictions SHA-256"),
        "Detection against range",
    ):
        assert piece in words


def test_other_scripts_survive_in_the_pdf(pdf_text):
    if "DejaVuSans.ttf" not in pdf_fonts.installed_fonts():
        pytest.skip("needs the DejaVu fonts")
    assert "дрон δ ⚑" in pdf_text(named(stills(9, 10), "дрон δ ⚑"))


def test_without_fonts_the_pdf_spells_characters_out(pdf_text, monkeypatch):
    monkeypatch.setattr(pdf_fonts, "installed_fonts", dict)
    assert "“é[U+B4DC]”" in pdf_text(named(stills(9, 10), "é드"))
