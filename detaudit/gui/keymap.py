"""Which keys are bound to each action: a preset, with the user's own changes on top."""

from PySide6.QtGui import QKeySequence

from detaudit.exceptions import InputError
from detaudit.gui.actions import ACTIONS
from detaudit.gui.preferences import preference, set_preference

PRESETS = {"default": "labelImg and labelme", "cvat": "CVAT"}
_UNCHANGED = "unchanged"


def keys_of(action_id: str) -> list[str]:
    action, preset = ACTIONS[action_id], preference("keys/preset", "default")
    keys = preference(f"keys/{preset}/{action_id}", _UNCHANGED)
    if keys == _UNCHANGED:
        keys = action.cvat_keys if preset == "cvat" and action.cvat_keys else action.keys
    return keys.split()


def hint(action_id: str, text: str | None = None) -> str:
    """Such as `Next error (N)`, for a tooltip or a button."""
    keys, text = keys_of(action_id), text or ACTIONS[action_id].title
    return f"{text} ({keys[0]})" if keys else text


def bind(action_id: str, typed: str) -> None:
    keys = [QKeySequence(key).toString() for key in typed.split()]
    if "" in keys:
        raise InputError(f"“{typed}” is not a key", remedy="Write it like K, F2 or Ctrl+K.")
    for other in ACTIONS.values():
        # Disputes are settled in a view of their own, so may share keys with the other verdicts.
        apart = other.id.startswith("dispute.") != action_id.startswith("dispute.")
        if other.id != action_id and not apart and (shared := set(keys) & set(keys_of(other.id))):
            raise InputError(f"{shared.pop()} is taken by “{other.title}”", remedy="Free it first.")
    set_preference(f"keys/{preference('keys/preset', 'default')}/{action_id}", " ".join(keys))
