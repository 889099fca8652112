"""Damaged files give a dataset or a refusal. DETAUDIT_FUZZ_CASES sets the cases per sample."""

import json
import os
import random
import re
import shutil

import numpy as np
import pytest

from detaudit.exceptions import InputError
from detaudit.formats.dropped import sort_dropped
from detaudit.formats.export import EXPORT_FORMATS, export_labels
from tests.formats.samples import LABELS, OTHERS, PICTURES, RUNS, entry, read, write

CASES = int(os.environ.get("DETAUDIT_FUZZ_CASES", "25"))
SAMPLES = {f"labels {name}": files for name, files in (LABELS | OTHERS).items()}
SAMPLES |= {f"run {name}": files for name, files in RUNS.items()}
TOKENS = [
    *(
        b"",
        b"null",
        b"true",
        b"[]",
        b"{}",
        b"[[1]]",
        b'{"a":[]}',
        b'""',
        b'"x"',
        b'"../x"',
        b"-1",
        b"0",
        b"0.5",
    ),
    *(
        b"NaN",
        b"inf",
        b"1e999",
        b"1e300",
        b"9" * 30,
        b"\xff",
        b"\0",
        b"\n",
        b",",
        b'"',
        "²".encode(),
        b'"\\u0000"',
    ),
]
_TOKEN = re.compile(rb'"[^"]*"|\[[^\[\]]*\]|\{[^{}]*\}|[\w.-]+')
_VALUE = re.compile(rb'(?<=: )(?:"[^"]*"|\[[^\[\]]*\]|\{[^{}]*\})|[\w.-]+')


def damaged(data, rng):
    place = rng.randrange(len(data) + 1)
    tokens = list(rng.choice([_TOKEN, _VALUE, _VALUE]).finditer(data))
    match rng.randrange(8) if tokens else 0:
        case 0:
            return data[:place] + rng.choice(TOKENS) + data[place:]
        case 1:
            return data[:place] + data[rng.randrange(len(data) + 1) :]
        case 2:
            return data[:place]
    token = rng.choice(tokens)
    return (
        data[: token.start()] + rng.choice([*TOKENS, rng.choice(tokens)[0]]) + data[token.end() :]
    )


def assert_sound(dataset):
    assert len(set(dataset.images.path)) == len(dataset.images)
    assert len(set(dataset.classes.name)) == len(dataset.classes)
    assert np.isfinite(dataset.images.frame).all()
    kept = [
        *dataset.images.extra,
        *dataset.classes.extra,
        *map(list, dataset.images.attributes.values()),
    ]
    for label_set in dataset.label_sets:
        assert label_set.covered[label_set.labels.image].all()
        assert (label_set.labels.class_ < len(dataset.classes)).all()
        kept += [label_set.source, *label_set.labels.attributes, *label_set.labels.extra]
    for run in dataset.runs:
        assert np.isfinite(run.predictions.score).all()
        assert np.isin(run.predictions.class_, range(len(dataset.classes))).all()
        kept.append(run.source)
    json.dumps(kept, allow_nan=False)


@pytest.mark.parametrize("sample", SAMPLES)
def test_damaged_files_never_crash_a_reader(tmp_path, sample):
    rng, files = random.Random(sample), SAMPLES[sample]
    write(tmp_path, LABELS["coco"] | PICTURES | files)
    sources = ("gt.json", entry(files)) if sample.startswith("run") else (entry(files),)
    for _ in range(CASES):
        path = tmp_path / rng.choice(list(files))
        data = original = path.read_bytes()
        for _ in range(rng.choice([1, 1, 2, 4])):
            data = damaged(data, rng)
        path.write_bytes(data)
        try:
            assert_sound(dataset := read(tmp_path, *sources))
            export_labels(dataset, rng.choice(list(EXPORT_FORMATS)), tmp_path / ".out" / "labels")
            sort_dropped([tmp_path / entry(files)])
        except InputError as refusal:
            assert refusal.remedy, data
        except Exception as error:
            error.add_note(f"{path.name}: {data!r}")
            raise
        path.write_bytes(original)
        shutil.rmtree(tmp_path / ".out", ignore_errors=True)
