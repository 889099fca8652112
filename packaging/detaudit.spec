# PyInstaller recipe, run by freeze.py. Tested on Linux; UNTESTED on Windows and macOS.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

root = Path(SPECPATH).parent
icon = str(root / "build" / "detaudit.png")

analysis = Analysis(
    [str(root / "detaudit" / "__main__.py")],
    pathex=[str(root)],
    # Commands, workspaces and migrations are imported by name.
    hiddenimports=collect_submodules("detaudit", lambda name: not name.endswith(".env")),
    datas=[
        *collect_data_files("detaudit", excludes=["**/__pycache__"]),
        (str(root / "detaudit/store/migrations/env.py"), "detaudit/store/migrations"),
        *copy_metadata("detaudit"),
    ],
    excludes=["tkinter", "matplotlib", "IPython", "pytest", "mypy", "hypothesis"],
    # Numba keys its cache on a kernel's source file, and Alembic reads migrations as files.
    module_collection_mode={"detaudit": "py"},
)
executable = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    exclude_binaries=True,
    name="detaudit",
    icon=None if sys.platform == "linux" else icon,
    argv_emulation=sys.platform == "darwin",
    hide_console="hide-early" if sys.platform == "win32" else None,
)
folder = COLLECT(executable, analysis.binaries, analysis.datas, name="detaudit")
if sys.platform == "darwin":
    documents = {"CFBundleTypeName": "detaudit project", "CFBundleTypeExtensions": ["detaudit"]}
    BUNDLE(folder, name="detaudit.app", icon=icon, info_plist={"CFBundleDocumentTypes": [documents]})
