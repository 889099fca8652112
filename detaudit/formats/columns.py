"""What each column of a CSV of boxes means."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from detaudit.exceptions import InputError
from detaudit.formats.delimited import Sheet
from detaudit.formats.filenames import is_picture
from detaudit.wording import listed

# Titles are compared without case and punctuation. For each role the earlier spelling wins.
_SPELLINGS = {
    "image": "filename imagename imagepath imagefile filepath image imgname imgpath img file path",
    "image_id": "imageid imgid frameid frame",
    "class": "classname labelname categoryname class label category species celltype objecttype",
    "class_id": "classid categoryid labelid classindex cls",
    "score": "score confidence conf probability prob confidencescore",
    "x1": "xmin x1 left xtl minx bbleft bboxleft bboxx1 bboxxmin x0",
    "y1": "ymin y1 top ytl miny bbtop bboxtop bboxy1 bboxymin y0",
    "x2": "xmax x2 right xbr maxx bboxx2 bboxxmax",
    "y2": "ymax y2 bottom ybr maxy bboxy2 bboxymax",
    "cx": "cx xc xcenter xcentre centerx centrex",
    "cy": "cy yc ycenter ycentre centery centrey",
    "x": "x bboxx boxx",
    "y": "y bboxy boxy",
    "w": "w bboxw bboxwidth boxw boxwidth bbwidth",
    "h": "h bboxh bboxheight boxh boxheight bbheight",
    "box": "bbox box boundingbox",
    "predictions": "predictionstring",
    "image_width": "imagewidth imgwidth imgw width",
    "image_height": "imageheight imgheight imgh height",
    "annotator": "annotator annotatorid rater raterid radid labeler labeller worker workerid",
    "id": "annotationid boxid",
    "area": "area",
    "crowd": "iscrowd isgroupof crowd",
}
ROLES = tuple(_SPELLINGS)
NO_COLUMN = "none"
"""The answer for a role that no column has."""
LAYOUTS = (
    ("x1", "y1", "x2", "y2"),
    ("cx", "cy", "w", "h"),
    ("x1", "y1", "w", "h"),
    ("x", "y", "w", "h"),
    ("x", "y", "x2", "y2"),
    ("box",),
    ("predictions",),
)
Roles = dict[str, int]
"""A column's position by its role."""


class UndecidedColumns(InputError):
    """The titles of a CSV do not say what its columns are. Answer with `Sources.columns`."""

    def __init__(self, cause: str, sheet: Sheet, roles: Roles, example: str) -> None:
        self.header = sheet.header or [str(column + 1) for column in range(sheet.width)]
        """The titles, or the columns' numbers from 1 where there are none."""
        self.rows = sheet.rows[:8]
        self.guessed = {role: self.header[column] for role, column in roles.items()}
        """A proposal, in the form of the answer."""
        titles = listed([title[:40] for title in self.header], 20)
        remedy = f"Its columns are {titles}. State them, as in {example}."
        super().__init__(cause, file=sheet.path, remedy=remedy)


def roles_of(header: Sequence[str], stated: Roles | None = None) -> Roles:
    """The roles that the titles give, on top of those already `stated`."""
    roles = dict(stated or {})
    titles = [_plain(title) for title in header]
    if not stated and {"x0", "y0", "x1", "y1"} <= set(titles):
        roles = {
            role: titles.index(old)
            for role, old in zip(LAYOUTS[0], ("x0", "y0", "x1", "y1"), strict=True)
        }
    for role, spellings in _SPELLINGS.items():
        free = {
            title: at for at, title in reversed(list(enumerate(titles))) if at not in roles.values()
        }
        found = [free[spelling] for spelling in spellings.split() if spelling in free]
        if found and role not in roles:
            roles[role] = found[0]
    if layout_of(roles) is None:  # with no other size, `width` and `height` are the box's
        for side, title in (("w", "width"), ("h", "height")):
            if title in titles and side not in roles:
                roles = {role: at for role, at in roles.items() if at != titles.index(title)}
                roles[side] = titles.index(title)
    spare = [at for at in range(len(titles)) if at not in roles.values()]
    for at in spare:
        if titles[at] in ("name", "type"):
            roles.setdefault("class" if roles.keys() & {"image", "image_id"} else "image", at)
    return {role: column for role, column in roles.items() if column >= 0}


def likely_roles(sheet: Sheet, known: Roles) -> Roles:
    """What the values suggest for the other columns: to be proposed, never assumed."""
    roles = {role: at for role, at in known.items() if not any(role in one for one in LAYOUTS)}
    spare = [at for at in range(sheet.width) if at not in roles.values()]
    if spare and not roles.keys() & {"image", "image_id"}:
        pictures = (at for at in spare if any(map(is_picture, sheet.column(at)[:1])))
        roles["image"] = next(pictures, spare[0])
        spare.remove(roles["image"])
    numbers = {}
    for at in filter(sheet.is_numeric, spare if sheet.rows else ()):
        with suppress(InputError):
            numbers[at] = sheet.numbers(at)
    fractions = [at for at, values in numbers.items() if ((values > 0) & (values < 1)).mean() > 0.5]
    if len(fractions) in (1, 5) and len(numbers) > 4 and "score" not in roles:
        roles["score"] = fractions[-1]
        del numbers[fractions[-1]]
    box = list(numbers)[-4:]
    others = [at for at in spare if at not in (*box, *roles.values())]
    if others and not roles.keys() & {"class", "class_id"}:
        roles["class"] = min(others, key=sheet.is_numeric)
    if len(box) == 4:
        x, y, third, fourth = (numbers[at] for at in box)
        has_corners = not ((third < x) | (fourth < y)).any()
        layout = LAYOUTS[0] if has_corners else ("x", "y", "w", "h")
        roles |= zip(layout, box, strict=True)
    return roles


def _plain(title: str) -> str:
    """Without case, punctuation or a unit. `image.x` and `label.x` are attributes, with no role."""
    is_attribute = title.startswith(("image.", "label."))
    return "" if is_attribute else re.sub(r"\(.*\)|[\W_]", "", title[:200].casefold())


def layout_of(roles: Roles) -> tuple[str, ...] | None:
    return next((layout for layout in LAYOUTS if roles.keys() >= set(layout)), None)


def stated_roles(sheet: Sheet, columns: Mapping[str, str]) -> Roles:
    """A column is given by its title or its number from 1. `NO_COLUMN` becomes -1."""
    titles = [title.casefold() for title in sheet.header]
    numbers = [str(column + 1) for column in range(sheet.width)]
    roles: Roles = {}
    for role, column in columns.items():
        if role not in ROLES:
            remedy = f"Choose from {', '.join(ROLES)}."
            raise InputError(f"A column cannot have the role {role!r}", remedy=remedy)
        column = column.strip().casefold()
        for names in (titles, numbers):
            if column in names:
                roles.setdefault(role, names.index(column))
        if column in (NO_COLUMN, ""):
            roles.setdefault(role, -1)
    return roles
