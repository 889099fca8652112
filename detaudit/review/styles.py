"""How boxes are drawn. Colours are Okabe and Ito's, and no outcome differs by colour alone."""

from dataclasses import dataclass
from enum import Enum

from detaudit.evaluation.outcomes import Outcome

ORANGE, SKY, GREEN, YELLOW = "#E69F00", "#56B4E9", "#009E73", "#F0E442"
BLUE, VERMILION, PURPLE, GREY = "#0072B2", "#D55E00", "#CC79A7", "#B8BCC4"
SERIES_COLOURS = (SKY, ORANGE, GREEN, PURPLE, BLUE, VERMILION, "#9A8FE0", "#A9A23C")


class Line(Enum):
    """Lengths of stroke and gap, in line widths."""

    SOLID = None  # Python 3.11.2 would replace an empty tuple with an object of its own
    DASHED = (3.5, 2.0)
    DOTTED = (1.2, 1.4)
    DASH_DOT = (5.0, 1.5, 1.0, 1.5)


@dataclass(frozen=True)
class Style:
    colour: str
    line: Line = Line.SOLID
    width: int = 2
    opacity: float = 1.0
    prominent: bool = True
    """It gets a caption, and a ring when it is too small to see."""


OUTCOME_STYLES = {
    Outcome.HIT: Style(GREEN),
    Outcome.FALSE_ALARM: Style(VERMILION, Line.DASHED),
    Outcome.MISS: Style(YELLOW, Line.DOTTED),
    Outcome.IGNORED: Style(GREY, Line.DASH_DOT, 1, prominent=False),
    Outcome.SUPPRESSED: Style("#FFFFFF", width=1, opacity=0.3, prominent=False),
    Outcome.BELOW_SCORE: Style(PURPLE, Line.DOTTED, 1, 0.8, prominent=False),
}
FOUND_LABEL = Style(SKY, width=1, prominent=False)
EVIDENCE = Style("#FFFFFF", Line.DASH_DOT)

OUTCOME_TITLES = {
    Outcome.HIT: "Hit (TP)",
    Outcome.FALSE_ALARM: "False alarm (FP)",
    Outcome.MISS: "Miss (FN)",
    Outcome.IGNORED: "Ignored",
    Outcome.SUPPRESSED: "Suppressed",
    Outcome.BELOW_SCORE: "Below the score",
    Outcome.CAPPED: "Over the cap",
    Outcome.UNSCORED: "Not scored",
}


def series_colour(index: int) -> str:
    return SERIES_COLOURS[index % len(SERIES_COLOURS)]


def style_of(outcome: int) -> Style:
    return OUTCOME_STYLES.get(Outcome(outcome), Style(SKY))
