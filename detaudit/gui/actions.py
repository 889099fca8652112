"""The one table of actions. Menus, shortcuts, tooltips and the key sheet all come from it.

A view offers handlers for some of these ids; an action is enabled while a shown view handles it.
"""

from collections.abc import Callable
from dataclasses import dataclass

Handlers = dict[str, Callable[..., object]]

_DIGITS = "1 2 3 4 5 6 7 8 9 0"
_ARROWS = "Left Right Up Down"


@dataclass(frozen=True)
class Action:
    id: str
    title: str
    keys: str = ""
    """Separated by spaces."""
    cvat_keys: str | None = None
    """Where the CVAT preset differs."""
    numbered: bool = False
    """The handler is told which of the keys was pressed, from 0. It has no menu item."""
    needs_canvas: bool = False
    """Its keys mean something else in lists and fields, so they act only in the canvas."""


def _arrows(modifier: str) -> str:
    return " ".join(f"{modifier}+{arrow}" for arrow in _ARROWS.split())


MENUS: dict[str, tuple[Action, ...]] = {
    "File": (
        Action("file.open", "Open files or a project…", "Ctrl+O"),
        Action("file.open_folder", "Open a folder…", "Ctrl+Shift+O"),
        Action("file.demo", "Open the demo"),
        Action("file.add_labels", "Add labels…"),
        Action("file.add_run", "Add predictions…"),
        Action("file.remove_run", "Remove this run"),
        Action("file.relink", "Find the pictures…"),
        Action("file.save_as", "Save the project as…", "Ctrl+Shift+S"),
        Action("file.export", "Export the labels…", "Ctrl+E"),
        Action("file.report", "Save the report…", "Ctrl+R"),
        Action("file.close", "Close the project", "Ctrl+W"),
        Action("file.quit", "Quit", "Ctrl+Q"),
    ),
    "Edit": (
        Action("edit.undo", "Undo", "Ctrl+Z"),
        Action("edit.redo", "Redo", "Ctrl+Shift+Z Ctrl+Y"),
        Action("box.draw", "Draw boxes", "W", "N"),
        Action("box.cancel", "Stop drawing, or deselect", "Esc"),
        Action("box.delete", "Delete the label", "Del"),
        Action("box.duplicate", "Duplicate the label", "Ctrl+D", "Ctrl+V"),
        Action("box.ignore", "Ignore the label, or count it again", "X"),
        Action("box.accept", "Accept the prediction as a label", "E"),
        Action("box.snap", "Snap the label to its prediction", "S"),
        Action("box.nudge", "Nudge by 1 px", _ARROWS, numbered=True, needs_canvas=True),
        Action(
            "box.nudge_far", "Nudge by 10 px", _arrows("Shift"), numbered=True, needs_canvas=True
        ),
        Action(
            "box.far_edge",
            "Right or bottom edge",
            _arrows("Alt"),
            numbered=True,
            needs_canvas=True,
        ),
        Action(
            "box.near_edge",
            "Left or top edge",
            _arrows("Ctrl"),
            numbered=True,
            needs_canvas=True,
        ),
        Action(
            "class.digit",
            "Class by number",
            _DIGITS,
            " ".join(f"Ctrl+{d}" for d in _DIGITS.split()),
            numbered=True,
        ),
        Action("class.choose", "Choose or create a class…", "C", "K"),
        Action("class.rename", "Rename the class…"),
        Action("class.merge", "Merge the class into…"),
        Action("image.checked", "Mark the image checked, and go on", "Space"),
        Action("image.empty", "Mark the image checked and empty", "Shift+Space"),
        Action("image.unmark", "Mark the image not checked"),
        Action("image.skip", "Skip the image", "Ctrl+Space"),
    ),
    "Go": (
        Action("image.previous", "Previous image", "A", "D"),
        Action("image.next", "Next image", "D", "F"),
        Action("error.previous", "Previous error", "P", "C"),
        Action("error.next", "Next error", "N", "V"),
        Action("box.next", "Next box", "Tab", needs_canvas=True),
        Action("box.previous", "Previous box", "Shift+Tab", needs_canvas=True),
        Action("box.beneath", "The box beneath", "B"),
        Action("focus.next", "Move between canvas and panels", "F6"),
        Action("focus.slice", "Type a slice", "/"),
        Action("go.review", "Review", "Alt+1"),
        Action("go.metrics", "Metrics", "Alt+2"),
        Action("go.checks", "Checks", "Alt+3"),
        Action("go.agreement", "Agreement", "Alt+4"),
        Action("go.accept", "Accept", "Alt+5"),
        Action("go.tab", "Next tab", "Ctrl+Tab"),
    ),
    "Verdict": (
        Action("verdict.model_wrong", "Model is wrong", "M"),
        Action("verdict.label_wrong", "Label is wrong", "L"),
        Action("verdict.ambiguous", "Ambiguous", "U"),
        Action("verdict.ignore_region", "Ignore this region", "I"),
        Action("verdict.fix", "Label is wrong: fix it", "F", "G"),
        Action("verdict.clear", "Clear the verdict", "Backspace"),
        Action("verdict.mark_all", "Select the whole queue", "Ctrl+A"),
        Action("verdict.note", "Add a note or #tags", "T"),
        Action("dispute.take", "Dispute: take an annotator's box", _DIGITS, numbered=True),
        Action("dispute.median", "Dispute: take the median", "M"),
        Action("dispute.redraw", "Dispute: redraw", "R"),
        Action("dispute.reject", "Dispute: reject", "Backspace"),
    ),
    "View": (
        Action("view.fit", "Fit the image", "Ctrl+F"),
        Action("view.zoom_in", "Zoom in", "+ ="),
        Action("view.zoom_out", "Zoom out", "-"),
        Action("view.zoom_box", "Zoom to the box", "Z"),
        Action("view.hide", "Hide or show the boxes", "H"),
        Action("view.brighter", "Brighter", "Ctrl+]"),
        Action("view.darker", "Darker", "Ctrl+["),
        Action("score.lower", "Lower the score", "["),
        Action("score.raise", "Raise the score", "]"),
        Action("match_iou.lower", "Lower the Match IoU", ","),
        Action("match_iou.raise", "Raise the Match IoU", "."),
        Action("nms_iou.lower", "Lower the NMS IoU", ";"),
        Action("nms_iou.raise", "Raise the NMS IoU", "'"),
        Action("view.theme", "Switch between light and dark"),
    ),
    "Help": (Action("help.keys", "Keys", "?"),),
}

ACTIONS = {action.id: action for actions in MENUS.values() for action in actions}
