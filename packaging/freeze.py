"""Build the frozen app in dist/detaudit, and check that it runs.

python -m pip install . pyinstaller
python packaging/freeze.py
"""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
APP = ROOT / "dist" / "detaudit"
ICON = ROOT / "detaudit" / "gui" / "resources" / "detaudit.svg"
LICENCE_WORDS = ("LICEN", "COPYING", "NOTICE")


def draw_icon(path: Path) -> None:
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QImageReader

    reader = QImageReader(str(ICON))
    reader.setScaledSize(QSize(512, 512))
    path.parent.mkdir(exist_ok=True)
    reader.read().save(str(path))


def dependencies(name: str, found: dict[str, Distribution]) -> dict[str, Distribution]:
    for requirement in map(Requirement, distribution(name).requires or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            package = distribution(requirement.name)
            if package.name not in found:
                found[package.name] = package
                dependencies(package.name, found)
    return found


def notices() -> str:
    sections = [
        "detaudit includes Python (PSF-2.0), the PyInstaller bootloader (GPL-2.0, with an\n"
        "exception for the programs that it starts) and the software below. Qt and the other\n"
        "LGPL libraries are separate files in this folder, and you may replace them."
    ]
    for name, package in sorted(dependencies("detaudit", {}).items()):
        about = package.metadata
        licence = about.get("License-Expression") or about.get("License") or "see below"
        links = about.get_all("Project-URL") or [about.get("Home-page") or ""]
        texts = [
            Path(str(file.locate())).read_text("utf-8", errors="replace")
            for file in package.files or ()
            if file.name.upper().startswith(LICENCE_WORDS) and file.suffix not in (".py", ".pyc")
        ]
        heading = f"{'=' * 80}\n{name} {package.version}: {licence.splitlines()[0]}\n{links[0]}"
        sections.append("\n\n".join([heading, *dict.fromkeys(texts)]))
    return "\n\n".join(sections) + "\n"


def smoke_test() -> None:
    """Run it from another folder, which also compiles the kernels into it."""
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "demo", "Simulated sky watch.detaudit")
        for arguments in (
            ["demo", "--screenshot", "demo.png"],
            *([command, str(project)] for command in ("eval", "errors", "compare", "agree")),
            ["report", str(project), "-o", "report.pdf"],
        ):
            environment = {**os.environ, "DETAUDIT_HOME": folder}
            command = [str(APP / "detaudit"), *arguments]
            subprocess.run(
                command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL
            )


def main() -> None:
    draw_icon(ROOT / "build" / "detaudit.png")
    pyinstaller = [sys.executable, "-P", "-m", "PyInstaller", "--noconfirm", "--log-level=WARN"]
    subprocess.run([*pyinstaller, str(HERE / "detaudit.spec")], cwd=ROOT, check=True)
    (APP / "THIRD-PARTY-NOTICES.txt").write_text(notices(), "utf-8")
    if sys.platform == "linux":
        for file in (
            ICON,
            HERE / "detaudit.desktop",
            HERE / "detaudit-mime.xml",
            HERE / "install.sh",
        ):
            shutil.copy(file, APP)
    smoke_test()
    print(f"Built and tried {APP}")


if __name__ == "__main__":
    main()
