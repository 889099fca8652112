"""An annotator's turn at the lead's machine.

They work in a pack of their own, kept in the user's data folder. So no key, not even undo,
reaches the project, and their work comes back by the same merge as any other.
"""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from detaudit.agreement.session import Session
from detaudit.api.project import Project
from detaudit.folders import user_folder
from detaudit.gui.agreement.labelling import LabellingView
from detaudit.gui.jobs import Job
from detaudit.gui.state import AppState
from detaudit.progress import Progress
from detaudit.store.packs import pack_names


class Turns(QObject):
    began = Signal(object)
    """The `LabellingView` to show."""
    ended = Signal(object)
    """The path of the pack to merge."""

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self._state, self._job = state, Job(self, "Preparing the images")
        self.view: LabellingView | None = None

    def begin(self, session: Session, annotator: str) -> None:
        self._job.start(
            partial(_open_pack, self._state.project.in_memory(), session, annotator), self._show
        )

    def _show(self, pack: Project) -> None:
        own = AppState(pack)
        self.view = LabellingView(own, in_turn=True)
        own.setParent(self.view)
        own.message.connect(self._state.message)
        self.view.destroyed.connect(lambda: pack.close())
        self.view.turn_ended.connect(partial(self._end, pack))
        self.began.emit(self.view)
        self._state.blind_changed.emit(True)

    def _end(self, pack: Project) -> None:
        if self.view is not None:
            view, self.view = self.view, None
            pack.close()
            self._state.blind_changed.emit(False)
            self.ended.emit(pack.path)
            view.deleteLater()


def _open_pack(project: Project, session: Session, annotator: str, progress: Progress) -> Project:
    folder = user_folder("turns") / session.id
    path = Path(folder, pack_names(session.name, session.annotators)[annotator])
    if not path.exists():
        project.write_packs(folder, session.name, [annotator], progress)
    return Project.open(path, progress)
