"""The demo as a project in the user's folder: made once, then kept with its edits."""

from detaudit.api.project import Project
from detaudit.demo.generate import generate_demo
from detaudit.folders import user_folder
from detaudit.progress import Progress, silent

REQUIREMENTS = {
    "title": "Simulated sky watch: acceptance test",
    "match_iou": 0.3,
    "nms_iou": 0.5,
    "fps": 5,
    "budget": {"false_alarms": 25},
    "camera": {"focal_mm": 25, "pixel_um": 2.9, "target_m": {"drone": 0.35}, "recall": 0.8},
    "confirm": {"n": 2, "m": 5},
    "require": [
        {"name": "Long range", "slice": "class=drone & range>=250", "recall": 0.8},
        {"name": "Close in", "slice": "class=drone & range<250", "recall": 0.7},
        {"name": "Early warning", "slice": "class=drone", "track_recall": 0.7, "within_seconds": 1},
    ],
}


def demo_project(progress: Progress = silent) -> Project:
    folder = user_folder("demo")
    path = folder / "Simulated sky watch.detaudit"
    if path.exists():
        return Project.open(path, progress)
    project = Project(generate_demo(folder / "frames", progress=progress))
    project.remember("view", {"settings": {"nms_iou": 0.5}})  # its runs are raw, as before NMS
    project.set_requirements(REQUIREMENTS)
    project.save_as(path, progress)
    return project
