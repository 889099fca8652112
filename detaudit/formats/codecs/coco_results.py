"""A bare list of COCO results, which is also Ultralytics' predictions.json."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from operator import attrgetter

import msgspec
import numpy as np

from detaudit.boxes.conventions import Convention
from detaudit.formats.batch import Batch, Head
from detaudit.formats.documents import parse_json, shaped
from detaudit.formats.pieces import json_pieces
from detaudit.formats.table import (
    Reading,
    SourceImage,
    Table,
    as_id,
    classes_from,
    coder,
    order_classes,
)

_Number = float | None


class _Result(msgspec.Struct, gc=False):
    image_id: int | str | float
    bbox: tuple[_Number, _Number, _Number, _Number]
    category_id: int | str | float | None = None
    score: _Number = None
    file_name: str | None = None


def recognises(head: Head) -> bool:
    is_empty = re.fullmatch(r"\[\s*\]", head.text) is not None
    return is_empty or (head.text.startswith("[") and "image_id" in head.keys)


def read(batch: Batch) -> Table:
    path = batch.paths[0]
    data = batch.files.read(path).removeprefix(codecs.BOM_UTF8)
    try:
        return _table(_pieces(data, batch))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        # Either a cut fell inside a result, or something is wrong and its place has to be named.
        return _table(iter([shaped(parse_json(data, path), list[_Result], path)]))


def _pieces(data: bytes, batch: Batch) -> Iterator[list[_Result]]:
    decoder, done = msgspec.json.Decoder(list[_Result], strict=False), 0
    for piece in json_pieces(data):
        batch.progress(batch.step, min(1, done / len(data)))
        done += len(piece)
        yield decoder.decode(piece)


def _table(pieces: Iterator[list[_Result]]) -> Table:
    image_codes, class_codes = coder(), coder()
    image_of, is_scored, parts = None, False, []
    for results in pieces:
        is_named = bool(results) and results[0].file_name is not None
        image_of = image_of or attrgetter("image_id", *["file_name"] * is_named)
        boxes = chain.from_iterable([result.bbox for result in results])
        score = np.array([result.score for result in results], float)
        is_scored = is_scored or not np.isnan(score).all()
        parts.append(
            (
                np.fromiter(map(image_codes.__getitem__, map(image_of, results)), np.int32),
                np.array([class_codes[result.category_id] for result in results], np.int32),
                np.fromiter(boxes, float, 4 * len(results)),
                score,
            )
        )
    image, class_, numbers, score = map(np.concatenate, zip(*parts, strict=True))
    images = [
        SourceImage(key[1], as_id(key[0])) if isinstance(key, tuple) else SourceImage(id=as_id(key))
        for key in image_codes
    ]
    listed, places = classes_from(class_codes)
    reading = Reading(numbers.reshape(-1, 4), Convention.XYWH, score if is_scored else None)
    table = Table(images, listed, image, places[class_], [reading])
    order_classes(table)
    return table
