"""JSON, XML and YAML, parsed safely, with failures that name the place."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from xml.etree import ElementTree

import msgspec
import numpy as np

from detaudit.exceptions import InputError
from detaudit.formats import limits, pieces
from detaudit.formats.files import decode

Json = dict[str, Any]
Shape = TypeVar("Shape")

# Python writes these, although JSON has no such numbers.
_NOT_FINITE = re.compile(rb"(?<=[\[,:\s])(?:NaN|-?Infinity)(?=\s*[,\]}])")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_MEND = "Correct it, or export the file again."


def parse_json(data: bytes, file: str, line: int = 1) -> Any:
    """Numbers that are not finite become None. `line` is where `data` starts in the file."""
    data = data.removeprefix(codecs.BOM_UTF8)
    if len(data) > pieces.PIECE_BYTES or data.count(b"[") + data.count(b"{") > limits.MOST_NESTING:
        limits.within(_depth(data), limits.MOST_NESTING, "levels of nesting", file)
    try:
        return _decoded(data)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if (mended := _NOT_FINITE.sub(b"null", data)) != data:
            return parse_json(mended, file, line)
        decode(data, file)
        reason, _, offset = str(error).removeprefix("JSON is malformed: ").partition(" (byte ")
        line += data.count(b"\n", 0, int(offset[:-1]) if offset else len(data))
        cause = f"The JSON is not valid: {reason[0].lower()}{reason[1:]}"
        raise InputError(cause, file=file, place=f"line {line}", remedy=_MEND) from error


def _decoded(data: bytes) -> Any:
    if len(data) > 8 * pieces.PIECE_BYTES:
        with suppress(msgspec.DecodeError):  # a wrong cut, or a fault whose place is needed
            if data[:1024].lstrip().startswith(b"["):
                return [item for it in pieces.json_pieces(data) for item in msgspec.json.decode(it)]
            members = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
            return {key: _decoded(bytes(raw)) for key, raw in members.items()}
    return msgspec.json.decode(data)


def _depth(data: bytes) -> int:
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    starts = range(0, len(data), pieces.PIECE_BYTES)
    structure = [
        data[at : at + pieces.PIECE_BYTES].translate(None, _NOT_STRUCTURE) for at in starts
    ]
    marks = np.frombuffer(b"".join(structure), np.uint8)
    is_quote = marks == ord('"')
    brackets = marks[~(is_quote | np.logical_xor.accumulate(is_quote))]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    return int(np.cumsum(2 * opens.view(np.int8) - 1, dtype=np.int32).max(initial=0))


def records(document: object, file: str, root: str = "") -> list[Json]:
    """A list of objects, as it is."""
    if isinstance(document, list) and all(isinstance(item, dict) for item in document):
        return document
    return shaped(document, list[Json], file, root)


def shaped(document: object, shape: type[Shape], file: str, root: str = "") -> Shape:
    """A parsed document as typed structures. Numbers written as text are accepted."""
    try:
        return msgspec.convert(document, shape, strict=False)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).replace("`", "").partition(" - at $")
        raise InputError(
            cause, file=file, place=(root + place).lstrip("."), remedy=_MEND
        ) from error


def parse_xml(data: bytes, file: str) -> ElementTree.Element:
    try:
        if b"<!" not in data and b"\0" not in data:  # no room for an entity: the quick parser
            return ElementTree.fromstring(data.lstrip())
        from defusedxml.ElementTree import fromstring

        return fromstring(data.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        if b"<!ENTITY" in data:
            cause = "The XML declares entities, which are never expanded"
            raise InputError(cause, file=file, remedy="Remove its DOCTYPE.") from error
        decode(data, file)
        reason, _, place = str(error).partition(": ")
        cause = f"The XML is not valid: {reason}"
        raise InputError(cause, file=file, place=place, remedy=_MEND) from error


def parse_yaml(data: bytes, file: str) -> Any:
    """Every scalar stays text, so a class called `no` or `010` keeps its name and no tag runs."""
    import yaml

    limits.within(len(data), limits.MOST_YAML_BYTES, "bytes", file)
    try:
        return yaml.load(decode(data, file), Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = (
            f"The YAML is not valid: {getattr(error, 'problem', None) or 'it is not plain data'}"
        )
        place = f"line {mark.line + 1}" if mark else None
        raise InputError(cause, file=file, place=place, remedy=_MEND) from error


def number(value: Any) -> float:
    """A number from a field that holds only that, so that a comma can only be a decimal one."""
    try:
        return float(value)
    except (TypeError, ValueError):
        with suppress(ValueError):
            return float(str(value).replace(",", "."))
    cause = "A coordinate is missing" if value is None else f"{value!r:.40} is not a number"
    raise InputError(cause, remedy=_MEND)


@dataclass
class Cursor:
    """Where a reader has got to."""

    file: str = ""
    place: str | None = None

    def enter(self, file: str) -> None:
        self.file, self.place = file, None

    @contextmanager
    def naming_faults(self) -> Iterator[None]:
        """Report a document that lacks what its format promises, at the place reached."""
        try:
            yield
        except InputError as error:
            if error.file:
                raise
            raise self._fault(error.cause, error.remedy) from error
        except KeyError as error:
            raise self._fault(f"The field {error} is missing", _MEND) from error
        except (TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
            raise self._fault(f"A value is of the wrong kind ({error})", _MEND) from error

    def _fault(self, cause: str, remedy: str | None) -> InputError:
        return InputError(cause, file=self.file, place=self.place, remedy=remedy)
