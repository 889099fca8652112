"""Every action and its keys, which can be changed here."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QDialog, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from detaudit.exceptions import InputError
from detaudit.gui.actions import MENUS
from detaudit.gui.keymap import PRESETS, bind, keys_of
from detaudit.gui.preferences import preference, set_preference
from detaudit.gui.widgets.basics import STRETCH, Choice, column, row, styled, text

_ADVICE = "Double-click a key to change it. Write keys like K or Ctrl+K, with spaces between."
_COLUMNS = (("Verdict", "Go"), ("Edit", "Help"), ("View", "File"))
_ID = Qt.ItemDataRole.UserRole


class KeySheet(QDialog):
    changed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.preset = Choice([(title, name) for name, title in PRESETS.items()], self._use_preset)
        self.preset.setMinimumContentsLength(18)
        self.preset.set_value(preference("keys/preset"))
        self.advice = text(_ADVICE, "muted")
        self.items: dict[str, QTreeWidgetItem] = {}
        trees = row(*(self._tree(menus) for menus in _COLUMNS))
        self.setLayout(
            column(row(text("Keys as in"), self.preset, STRETCH, self.advice), trees, margin=12)
        )
        self._show_keys()
        self.resize(parent.size() * 0.92)

    def _tree(self, menus: tuple[str, ...]) -> QTreeWidget:
        tree = QTreeWidget()
        tree.setColumnCount(2)
        tree.setHeaderHidden(True)
        tree.setIndentation(0)
        tree.setEditTriggers(tree.EditTrigger.NoEditTriggers)
        tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        tree.setWordWrap(True)
        bold = tree.font()
        bold.setBold(True)
        for menu in menus:
            heading = QTreeWidgetItem(tree, [menu])
            heading.setFont(0, bold)
            for action in MENUS[menu]:
                item = self.items[action.id] = QTreeWidgetItem(heading, [action.title])
                item.setData(0, _ID, action.id)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        tree.expandAll()
        tree.itemActivated.connect(lambda item: tree.editItem(item, 1))
        tree.itemChanged.connect(self._rebind)
        return tree

    def _show_keys(self) -> None:
        for action_id, item in self.items.items():
            with QSignalBlocker(item.treeWidget()):
                item.setText(1, " ".join(keys_of(action_id)))
                item.setToolTip(1, item.text(1))

    def _use_preset(self, name: str) -> None:
        set_preference("keys/preset", name)
        self._show_keys()
        self.changed.emit()

    def _rebind(self, item: QTreeWidgetItem) -> None:
        try:
            bind(item.data(0, _ID), item.text(1))
            styled(self.advice, "muted").setText(_ADVICE)
        except InputError as error:
            styled(self.advice, "bad").setText(str(error))
        self._show_keys()
        self.changed.emit()
