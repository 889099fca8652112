"""OpenCV, imported without disturbing Qt. Import this module on first use, never `cv2` itself."""

import os

# opencv-python bundles its own Qt 5 and points these variables at it.
_QT_PATHS = {
    name: os.environ.get(name) for name in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR")
}

import cv2  # noqa: E402

for _name, _value in _QT_PATHS.items():
    if _value is None:
        os.environ.pop(_name, None)
    else:
        os.environ[_name] = _value

__all__ = ["cv2"]
