"""Set up what is missing, then run detaudit or its tests from this checkout.

    python3 packaging/run.py demo          (or any other detaudit command)
    python3 packaging/run.py test [pytest arguments]

It needs only Python 3.11 or later. Dependencies go into `.venv`. On Debian and Ubuntu it also
installs, with sudo if need be, the system libraries that Qt needs.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"
LIST_MISSING_PACKAGES = (
    "from detaudit.gui import preflight as p; "
    "print(*p.missing_packages(p.BASE_LIBRARIES | p.X11_LIBRARIES))"
)


def install_system_packages(packages: list[str]) -> None:
    if not packages or not shutil.which("apt-get"):
        return
    print("Installing", *packages, file=sys.stderr)
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    run([*apt, "update"])
    run([*apt, "install", "--yes", "--no-install-recommends", *packages])


def set_up(extras: str) -> None:
    recipe = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes() + bytes(ROOT)
    stamp = ENVIRONMENT / f"ready{extras}-{hashlib.sha256(recipe).hexdigest()[:12]}"
    if not stamp.exists():
        print("Setting up .venv; this takes a minute or two, once.", file=sys.stderr)
        if find_spec("ensurepip") is None:  # Debian ships it apart from Python
            install_system_packages([f"python3.{sys.version_info.minor}-venv"])
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        pip = [str(PYTHON), "-m", "pip", "--disable-pip-version-check", "install", "--quiet"]
        run([*pip, "--constraint", str(CONSTRAINTS), "--editable", f"{ROOT}{extras}"])
        run([str(PYTHON), "-m", "compileall", "-q", str(ROOT / "detaudit")])
        stamp.touch()
    if sys.platform == "linux":
        missing = subprocess.check_output([PYTHON, "-c", LIST_MISSING_PACKAGES], text=True)
        install_system_packages(missing.split())


def run(command: list[str]) -> None:
    if subprocess.call(command, stdout=sys.stderr):
        sys.exit(f"Set-up stopped, because this failed: {' '.join(command)}")


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is started by any Python
        sys.exit("detaudit needs Python 3.11 or later.")
    if arguments[:1] == ["test"]:
        set_up("[test]")
        tests = arguments[1:] or ["-q", "--numprocesses=auto", "--maxprocesses=4"]
        return subprocess.call([PYTHON, "-m", "pytest", *tests], cwd=ROOT)
    set_up("")
    return subprocess.call([PYTHON, "-m", "detaudit", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
