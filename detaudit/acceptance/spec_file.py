"""Requirements as TOML. A key or value that is not understood is refused, never ignored."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from detaudit.acceptance.requirements import Budget, Camera, Confirm, Requirement, Spec, Table
from detaudit.atomic import write_atomically
from detaudit.evaluation.protocols import protocol_named
from detaudit.exceptions import InputError

SpecSource = Spec | Mapping[str, Any] | str | os.PathLike[str]

MOST_BYTES = 1_000_000
_TABLES: dict[str, type[Table]] = {
    "": Spec,
    "budget": Budget,
    "camera": Camera,
    "confirm": Confirm,
    "require": Requirement,
}
_PLAIN_WORDS = {
    r" \| null": "",
    r"`float( \| object)?`": "a number",
    r"`int`": "a whole number",
    r"`str` matching regex .*": "64 hexadecimal digits",
    r"`str`": "text in quotes",
    r"`array`": "a list of tables, each headed [[require]]",
    r"`object`": "a table",
    r" >= 1e-09| > 0\.0": " above 0",
    r" <= (.*?)(\.0)?$": r" of at most \1",
    r" >= (.*?)(\.0)?$": r" of at least \1",
    r" < (.*?)(\.0)?$": r" under \1",
}


def spec_from(source: SpecSource) -> Spec:
    """From a file's path, or from a dict with the file's keys."""
    if isinstance(source, Spec):
        return _converted(as_document(source))  # a Spec built by hand has had no limits checked
    return _converted(source) if isinstance(source, Mapping) else read_spec(Path(source))


def read_spec(path: Path) -> Spec:
    try:
        with path.open("rb") as stream:
            data = stream.read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise InputError(f"It is over the limit of {MOST_BYTES:,} bytes", file=path)
        text = data.decode("utf-8-sig")
    except OSError as error:
        cause = f"It cannot be read: {error.strerror}"
        raise InputError(cause, file=path, remedy="Check the path.") from error
    except UnicodeDecodeError as error:
        cause = "The text is not encoded as UTF-8"
        raise InputError(cause, file=path, remedy="Save the file as UTF-8.") from error
    try:
        return _converted(tomllib.loads(text), path)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise _not_toml(str(error), text, path) from error


def write_spec(spec: Spec, path: Path) -> None:
    write_atomically(path, as_toml(spec))


def as_document(spec: Table) -> dict[str, Any]:
    document: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(spec))
    return document


def as_toml(spec: Spec) -> str:
    """Laid out as people write it: tomli-w alone would put short requirements on one line."""
    document = as_document(spec)
    parts = []
    for requirement in document.pop("require", ()):
        budget = requirement.pop("budget", None)
        parts.append(f"[[require]]\n{tomli_w.dumps(requirement)}")
        parts += [f"[require.budget]\n{tomli_w.dumps(budget)}"] if budget else []
    return "\n".join([tomli_w.dumps(document), *parts]).lstrip()


def _converted(document: Mapping[str, Any], file: Path | None = None) -> Spec:
    try:
        spec = msgspec.convert(document, Spec, strict=False)
    except msgspec.ValidationError as error:
        raise _invalid(str(error), document, file) from error
    try:
        protocol_named(spec.protocol or "full")
    except InputError as error:
        raise InputError(error.cause, file=file, place="protocol", remedy=error.remedy) from error
    return spec


def _not_toml(message: str, text: str, file: Path) -> InputError:
    reason, _, position = message.partition(" (at ")
    number = re.match(r"line (\d+)", position)
    line = text.split("\n")[int(number[1]) - 1].strip() if number else ""
    remedy = 'Write each setting as key = value, with text in plain quotes: slice = "size<16".'
    if percentage := re.search(r"=\s*(\d+(?:\.\d+)?)\s*%", line):
        remedy = _as_fraction(float(percentage[1]))
    elif re.search(r"=\s*\d+,\d", line):
        remedy = "Write numbers with a decimal point and no commas."
    quoted = f" in {line!r:.80}" if line else ""
    cause = f"The TOML is not valid: {reason[:1].lower()}{reason[1:]}{quoted}"
    return InputError(cause, file=file, place=number[0] if number else None, remedy=remedy)


def _invalid(message: str, document: Mapping[str, Any], file: Path | None) -> InputError:
    cause, _, path = message.partition(" - at `$")
    steps = re.findall(r"\w+", path)
    place = ", ".join(
        f"requirement {int(step) + 1}" if step.isdigit() else step
        for step in steps
        if step != "require" or len(steps) == 1
    )
    remedy = None
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        table = next((step for step in reversed(steps) if step in _TABLES), "")
        cause, remedy = f"There is no key {unknown[1]!r:.60} here", _known_keys(unknown[1], table)
    elif missing := re.fullmatch(r"Object missing required field `(.*)`", cause):
        cause, remedy = f"The key {missing[1]} is missing", "Add it."
    elif cause.startswith("Invalid enum value"):
        choices = '"bound" or "estimate"' if steps[-1] == "judge" else '"background" or "all"'
        cause, remedy = f"{_value_at(steps, document)} is not a choice", f"Write {choices}."
    elif cause.startswith("Expected"):
        wanted = cause.removeprefix("Expected ").partition(", got")[0]
        for pattern, words in _PLAIN_WORDS.items():
            wanted = re.sub(pattern, words, wanted)
        value = _value_at(steps, document)
        cause, remedy = f"{value} is not {wanted}", "Correct it."
        percentage = re.fullmatch(r"'?(\d+(?:\.\d+)?) ?(%?)'?", value)
        if percentage and float(percentage[1]) <= 100 and (percentage[2] or wanted[-2:] == " 1"):
            remedy = _as_fraction(float(percentage[1]))
    return InputError(cause, file=file, place=place or None, remedy=remedy)


def _value_at(steps: list[str], document: Any) -> str:
    for step in steps:
        document = document[int(step) if step.isdigit() else step]
    return "This" if isinstance(document, dict | list) else f"{document!r:.80}"


def _as_fraction(percentage: float) -> str:
    return f"Shares go from 0 to 1: write {percentage:g}% as {percentage / 100:g}."


def _known_keys(key: str, table: str) -> str:
    keys = _TABLES[table].__struct_fields__
    homes = [name for name, other in _TABLES.items() if key in other.__struct_fields__]
    if homes:
        heading = "[[require]]" if homes[0] == "require" else f"[{homes[0]}]"
        return f"Move it under {heading}." if homes[0] else "Move it above the first [heading]."
    if close := difflib.get_close_matches(key.lower(), keys, 1):
        return f"Did you mean {close[0]}?"
    return f"The keys are: {', '.join(keys)}."
