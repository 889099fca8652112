"""The main window: it holds the start page or one project, and routes messages and actions."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from detaudit.api.project import Project
from detaudit.api.relinking import has_lost_pictures
from detaudit.exceptions import InputError
from detaudit.gui.actions import Handlers
from detaudit.gui.garbage import collector
from detaudit.gui.icons import application_icon
from detaudit.gui.jobs import activity
from detaudit.gui.preferences import add_recent_project, preference, set_preference
from detaudit.gui.shell.key_sheet import KeySheet
from detaudit.gui.shell.menus import Menus
from detaudit.gui.shell.notice import Notice
from detaudit.gui.shell.opener import Opened, Opener
from detaudit.gui.shell.project_page import ProjectPage
from detaudit.gui.shell.start_page import StartPage
from detaudit.gui.shell.status_line import StatusLine
from detaudit.gui.shell.view_memory import ViewMemory
from detaudit.gui.state import AppState
from detaudit.gui.theme import DARK, colours, theme
from detaudit.gui.widgets.basics import column, frame

_ROOMY = QSize(1680, 1000)


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        theme().use(preference("theme"))
        theme().changed.connect(self._restyle)
        self._restyle()
        self.page: ProjectPage | None = None
        self._memory: ViewMemory | None = None
        self.start_page, self.notice, self.status = StartPage(), Notice(), StatusLine()
        self.opener = Opener(self, lambda: self.page.state if self.page else None)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start_page)
        parts = self.notice, self.opener.column_step, (self._pages, 1), self.status
        self.setCentralWidget(frame(column(*parts, spacing=0)))
        self.menus = Menus(self, self.handlers)
        self.setWindowTitle("detaudit")
        self.setWindowIcon(application_icon())
        self.setAcceptDrops(True)
        self.resize(self.screen().availableSize().boundedTo(_ROOMY))

        self.start_page.action_chosen.connect(lambda action: self.handlers()[action]())
        self.start_page.project_chosen.connect(lambda path: self.opener.open_paths([path]))
        self.opener.busy_changed.connect(self._show_opening)
        self.opener.about_to_change.connect(self._let_go_of_file)
        self.opener.opened.connect(self._show_opened)
        self.opener.failed.connect(self.notice.show_problem)
        activity().refused.connect(self.notice.show_problem)
        activity().told.connect(self.status.tell)

    def handlers(self) -> Handlers:
        handlers: Handlers = {
            "file.quit": self.close,
            "view.theme": self._switch_theme,
            "help.keys": self._show_keys,
        }
        if self.opener.busy:
            return handlers
        handlers |= self.opener.handlers()
        if self.page:
            handlers |= {"file.close": self.close_project, **self.page.handlers()}
        return handlers

    def show_project(self, project: Project) -> AppState:
        self.close_project()
        state = AppState(project)
        self.page = ProjectPage(state)
        state.message.connect(self._show_message)
        state.blind_changed.connect(self._hide_figures)
        self._memory = ViewMemory(state)
        self.status.show_state(state)
        self._pages.addWidget(self.page)
        self._pages.setCurrentWidget(self.page)
        state.rescore()
        self.menus.update()
        return state

    def close_project(self) -> None:
        self.notice.hide()
        if self.page and self._memory:
            activity().cancel_all()
            self._memory.save()
            self.page.hide()
            self.page.state.project.close()
            self._pages.removeWidget(self.page)
            self.page.deleteLater()
            self.status.show_state(None)
            self.page = self._memory = None
            collector().is_full_round_due = True  # the views hold the project in cycles
            self.setWindowTitle("detaudit")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if not self.opener.busy and any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.opener.open_paths([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        self.close_project()
        activity().cancel_all()

    def _let_go_of_file(self) -> None:
        """What is being opened may be this very project. The next edit claims it again."""
        if self.page and self._memory:
            self._memory.save()
            self.page.state.project.close()

    def _show_opening(self, opening: bool) -> None:
        self.start_page.show_opening(opening)
        self._pages.setEnabled(not opening)
        if self.page and not opening:
            self.page.state.catch_up()  # an import may have been stored just before its Cancel

    def _show_opened(self, opened: Opened) -> None:
        is_open = self.page and self.page.state.project is opened.project
        state = self.page.state if self.page and is_open else self.show_project(opened.project)
        self._take_file(opened.project)
        state.choose(run=opened.run)
        state.change_settings(**opened.settings)
        if opened.slice:
            state.attempt(lambda: state.set_slice(opened.slice))
        if opened.doubt:
            state.workspace_requested.emit("checks")
        if has_lost_pictures(state.dataset) and not self.notice.isVisible():
            self.notice.show_news("The pictures are no longer where this project last saw them.")
            self.notice.offer("Find them…", lambda: self.handlers()["file.relink"]())
        if opened.news and not self.notice.isVisible():
            self.notice.show_news(opened.news)
            if opened.earlier:
                self.notice.offer("Open it", partial(self.opener.open_project, opened.earlier))

    def _take_file(self, project: Project) -> None:
        self.notice.hide()
        if project.path:
            self.setWindowTitle(f"{project.path.stem} – detaudit")
            add_recent_project(project.path)
        try:
            project.claim()
        except InputError as error:
            self.notice.show_problem(str(error))

    def _hide_figures(self, blind: bool) -> None:
        if self.status.figures:
            self.status.figures.setVisible(not blind)

    def _show_message(self, message: str, is_problem: bool) -> None:
        if is_problem:
            self.notice.show_problem(message)
        else:
            self.status.tell(message)

    def _restyle(self) -> None:
        self.setStyleSheet(theme().style_sheet)

    def _switch_theme(self) -> None:
        set_preference("theme", "light" if colours() is DARK else "dark")
        theme().use(preference("theme"))

    def _show_keys(self) -> None:
        sheet = KeySheet(self)
        sheet.changed.connect(self.menus.rebuild)
        sheet.show()
