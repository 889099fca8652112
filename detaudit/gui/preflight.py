"""Why a window cannot open, found out before Qt aborts with a misleading message."""

import ctypes
import os
import sys

from detaudit.exceptions import InputError

# Library → the Debian or Ubuntu package that holds it.
BASE_LIBRARIES = {
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libdbus-1.so.3": "libdbus-1-3",
}
X11_LIBRARIES = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
_WITHOUT_WINDOW = "The other commands, such as `detaudit eval`, need no display."


def missing_packages(libraries: dict[str, str]) -> list[str]:
    return [package for library, package in libraries.items() if not _loads(library)]


def check_desktop(*, only_screenshot: bool = False) -> None:
    """Raise an `InputError` that names the real cause. A screenshot can do without a display."""
    if not sys.platform.startswith("linux"):
        return
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    uses_x11 = platform.startswith("xcb") or not (platform or os.environ.get("WAYLAND_DISPLAY"))
    if uses_x11 and not os.environ.get("DISPLAY"):
        if not only_screenshot:
            raise InputError("There is no display: DISPLAY is not set", remedy=_WITHOUT_WINDOW)
        os.environ["QT_QPA_PLATFORM"], uses_x11 = "offscreen", False
    if missing := missing_packages(BASE_LIBRARIES | X11_LIBRARIES if uses_x11 else BASE_LIBRARIES):
        remedy = f"On Debian or Ubuntu: sudo apt-get install {' '.join(missing)}"
        raise InputError("The window needs system libraries that are not installed", remedy=remedy)
    if uses_x11 and not _display_answers():
        cause = f"The display {os.environ['DISPLAY']} does not answer, or refuses this user"
        raise InputError(cause, remedy=_WITHOUT_WINDOW)


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _display_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open: an X server whose last client leaves resets, and Qt would find it gone.
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    return not xcb.xcb_connection_has_error(connection)
