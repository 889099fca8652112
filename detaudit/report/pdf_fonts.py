"""The installed fonts that a PDF embeds, so that names in any script stay readable."""

import os
from pathlib import Path

from fpdf import FPDF
from fpdf.fonts import TTFFont

_FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts", "$WINDIR/Fonts"),
)
_TEXT = (
    ("LiberationSans-Regular.ttf", "LiberationSans-Bold.ttf"),
    ("Arial.ttf", "Arial Bold.ttf"),
    ("arial.ttf", "arialbd.ttf"),
    ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"),
)
_WIDE_COVERAGE = (
    *("DejaVuSans.ttf", "NotoSansCJK-Regular.ttc", "DroidSansFallbackFull.ttf", "NanumGothic.ttf"),
    *("wqy-microhei.ttc", "Arial Unicode.ttf", "msyh.ttc", "malgun.ttf", "Nirmala.ttf"),
)
_BUILT_IN = frozenset(bytes(range(32, 256)).decode("cp1252", "ignore"))
_SPELT_OUT = {"≥": ">=", "≤": "<=", "−": "-"}


class Fonts:
    """Adds a font to the PDF only once some text needs it."""

    def __init__(self, pdf: FPDF) -> None:
        self._pdf, installed = pdf, installed_fonts()
        self._spare = [installed[name] for name in _WIDE_COVERAGE if name in installed]
        self._characters: dict[str, frozenset[str]] = {}
        if pair := next((pair for pair in _TEXT if installed.keys() >= set(pair)), None):
            self.main = "text"
            self._add(self.main, installed[pair[0]])
            pdf.add_font(self.main, "B", installed[pair[1]])
        else:
            self.main, pdf.core_fonts_encoding = "helvetica", "cp1252"
            self._characters[self.main], self._spare = _BUILT_IN, []

    def printable(self, text: str) -> str:
        """A character that no font has is written as its code, so that names still differ."""
        return "".join(
            one if one == "\n" or self._covers(one) else _SPELT_OUT.get(one, f"[U+{ord(one):04X}]")
            for one in text
        )

    def best_for(self, text: str) -> str:
        """Text inside a drawing cannot change font midway."""
        return min(self._characters, key=lambda name: len(set(text) - self._characters[name]))

    def _covers(self, character: str) -> bool:
        while not any(character in known for known in self._characters.values()):
            if not self._spare:
                return False
            self._add(f"spare{len(self._characters)}x", self._spare.pop(0))
            self._pdf.set_fallback_fonts(list(self._characters)[1:], exact_match=False)
        return True

    def _add(self, name: str, path: Path) -> None:
        self._pdf.add_font(name, "", path)
        font = self._pdf.fonts[name]
        assert isinstance(font, TTFFont)
        self._characters[name] = frozenset(map(chr, font.cmap))


def installed_fonts() -> dict[str, Path]:
    folders = (Path(os.path.expanduser(os.path.expandvars(folder))) for folder in _FOLDERS)
    return {path.name: path for folder in folders for path in folder.glob("**/*.tt[fc]")}
