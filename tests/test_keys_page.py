"""docs/keys.md is made from the action table: `python -m tests.test_keys_page` rewrites it."""

from pathlib import Path

from detaudit.gui.actions import MENUS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "keys.md"
INTRODUCTION = """# Keys

Press `?` in the window to see the keys, change any of them, or choose the CVAT preset. The defaults
follow labelImg and labelme. Arrows and Tab act on boxes while the picture has the focus.
"""


def shown(keys):
    names = [f"`{key}`" for key in keys.split()]
    return f"{names[0]} … {names[-1]}" if len(names) > 2 else ", ".join(names)


def page():
    sections = [INTRODUCTION]
    for menu, actions in MENUS.items():
        rows = [
            f"| {action.title} | {shown(action.keys)} | {shown(action.cvat_keys or '')} |\n"
            for action in actions
            if action.keys
        ]
        sections.append(
            f"## {menu}\n\n| Action | Keys | CVAT preset |\n|---|---|---|\n{''.join(rows)}"
        )
    return "\n".join(sections)


def test_the_page_lists_the_action_table():
    assert PAGE.read_text("utf-8") == page()


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
