"""The slice language: `class=car,bus & (size<16 | !occluded)`. Text in, a tree out."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, NoReturn

from detaudit.exceptions import InputError

LONGEST_SLICE = 2000
_DEEPEST = 30
_EXAMPLE = "Write conditions like size<16 or class=car & weather=night."

_SPELLINGS = {
    "==": "=",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "&&": "&",
    "||": "|",
    "and": "&",
    "or": "|",
    "not": "!",
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_COMPARISONS = ("=", "!=", "~", *_MIRRORED)
_WORD = r"""[^\s<>=!&|()~,≤≥≠"'“”‘’][^\s<>=!&|()~,≤≥≠"“”]*"""
_TOKEN = re.compile(
    r"""(?P<quoted>"(?:[^"]|"")*"|'(?:[^']|'')*'|“[^”]*”|‘[^’]*’)"""
    r"|(?P<sign><=|>=|==|!=|&&|\|\||[<>=!&|()~,≤≥≠])"
    rf"|(?P<word>{_WORD})|(?P<stray>\S)"
)
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(px|m|%)?", re.IGNORECASE)


@dataclass(frozen=True)
class Condition:
    name: str
    operator: str
    """One of = ~ < <= > >=, or empty for a bare flag such as `occluded`."""
    values: tuple[str, ...]
    position: int
    negated: bool = False


@dataclass(frozen=True)
class Junction:
    needs_all: bool
    parts: tuple["Condition | Junction", ...]


Node = Condition | Junction
"""Negation is only ever on a condition."""

EVERYTHING = Junction(True, ())


def parse(text: str, saved: Mapping[str, str] | None = None) -> Node:
    """`saved` gives expressions for the names that may stand in place of a condition."""
    if len(text) > LONGEST_SLICE:
        raise InputError(f"A slice can be at most {LONGEST_SLICE:,} characters long")
    return _Parser(text, saved or {}).whole() if text.strip() else EVERYTHING


def conditions_in(node: Node) -> list[Condition]:
    if isinstance(node, Condition):
        return [node]
    return [condition for part in node.parts for condition in conditions_in(part)]


def negation(node: Node) -> Node:
    if isinstance(node, Condition):
        return replace(node, negated=not node.negated)
    return Junction(not node.needs_all, tuple(map(negation, node.parts)))


def quoted(word: str) -> str:
    """A name or value, written so that it is read back as it is."""
    words = word.split(" ")
    if all(re.fullmatch(_WORD, part) and part.lower() not in _SPELLINGS for part in words):
        return word
    return '"' + word.replace('"', '""') + '"'


def number_in(text: str) -> float | None:
    """The value of `16`, `16 px`, `300m` or `10%`; None for anything else."""
    match = _NUMBER.fullmatch(text)
    return float(match[1]) / (100 if match[2] == "%" else 1) if match else None


def slice_error(text: str, position: int, cause: str, remedy: str = _EXAMPLE) -> InputError:
    return InputError(cause, place=f"Slice “{text}”, character {position + 1}", remedy=remedy)


class _Token(NamedTuple):
    kind: str
    """A sign, `word`, `quoted` or `end`."""
    text: str
    position: int


def _tokens(text: str) -> list[_Token]:
    tokens: list[_Token] = []
    for match in _TOKEN.finditer(text):
        piece, position = match[0], match.start()
        if match["stray"]:
            raise slice_error(text, position, "This quotation mark has no partner")
        if match["quoted"]:
            tokens.append(_Token("quoted", piece[1:-1].replace(piece[0] * 2, piece[0]), position))
        elif match["sign"] or piece.lower() in _SPELLINGS:
            tokens.append(_Token(_SPELLINGS.get(piece.lower(), piece), piece, position))
        elif tokens and tokens[-1].kind == "word":  # as in class=traffic light
            tokens[-1] = tokens[-1]._replace(text=f"{tokens[-1].text} {piece}")
        else:
            tokens.append(_Token("word", piece, position))
    return [*tokens, _Token("end", "", len(text))]


class _Parser:
    def __init__(self, text: str, saved: Mapping[str, str]) -> None:
        self._text, self._saved = text, saved
        self._waiting = _tokens(text)[::-1]

    def whole(self) -> Node:
        node = self._any_of(0)
        if self._waiting[-1].kind != "end":
            self._refuse("& or |")
        return node

    def _any_of(self, depth: int) -> Node:
        parts = [self._all_of(depth)]
        while self._take("|"):
            parts.append(self._all_of(depth))
        return Junction(False, tuple(parts)) if len(parts) > 1 else parts[0]

    def _all_of(self, depth: int) -> Node:
        parts = [self._term(depth)]
        while self._take("&"):
            parts.append(self._term(depth))
        return Junction(True, tuple(parts)) if len(parts) > 1 else parts[0]

    def _term(self, depth: int) -> Node:
        if depth > _DEEPEST:
            position = self._waiting[-1].position
            raise slice_error(self._text, position, f"This is nested more than {_DEEPEST} deep")
        if self._take("!"):
            return negation(self._term(depth + 1))
        if not self._take("("):
            return self._comparison()
        node = self._any_of(depth + 1)
        return node if self._take(")") else self._refuse("a closing bracket")

    def _comparison(self) -> Node:
        first = self._word("a name")
        sign = self._take(*_COMPARISONS)
        if sign is None:
            return self._bare(first)
        if sign.kind in _MIRRORED and first.kind == "word" and number_in(first.text) is not None:
            return self._range(first, sign)
        values = [self._word("a value").text]
        while sign.kind not in _MIRRORED and self._take(","):
            values.append(self._word("a value").text)
        negated = sign.kind == "!="
        operator = "=" if negated else sign.kind
        return Condition(first.text, operator, tuple(values), first.position, negated)

    def _bare(self, name: _Token) -> Node:
        if name.text in self._saved:
            return parse(self._saved[name.text])
        if name.kind == "word" and name.text.lower() == "all":
            return EVERYTHING
        return Condition(name.text, "", (), name.position)

    def _range(self, bound: _Token, sign: _Token) -> Node:
        name = self._word("a name")
        parts = [Condition(name.text, _MIRRORED[sign.kind], (bound.text,), name.position)]
        if second := self._take(*_MIRRORED):
            value = self._word("a number").text
            parts.append(Condition(name.text, second.kind, (value,), name.position))
        return Junction(True, tuple(parts))

    def _take(self, *kinds: str) -> _Token | None:
        return self._waiting.pop() if self._waiting[-1].kind in kinds else None

    def _word(self, expected: str) -> _Token:
        return self._take("word", "quoted") or self._refuse(expected)

    def _refuse(self, expected: str) -> NoReturn:
        token = self._waiting[-1]
        found = "the text ends" if token.kind == "end" else f"found “{token.text}”"
        raise slice_error(self._text, token.position, f"Expected {expected}, but {found}")
