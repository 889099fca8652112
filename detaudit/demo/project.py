"""The demo as a project in the user's folder: made once, then kept with its edits."""

from detaudit.api.project import Project
from detaudit.demo.generate import generate_demo
from detaudit.folders import user_folder
from detaudit.progress import Progress, silent


def demo_project(progress: Progress = silent) -> Project:
    folder = user_folder("demo")
    path = folder / "Simulated sky watch.detaudit"
    if path.exists():
        return Project.open(path, progress)
    project = Project(generate_demo(folder / "frames", progress=progress))
    project.remember("view", {"settings": {"nms_iou": 0.5}})  # its runs are raw, as before NMS
    project.save_as(path, progress)
    return project
