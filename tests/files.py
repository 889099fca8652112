"""A small data set on disk, as COCO files with pictures."""

import json

import numpy as np

from detaudit.images.pixels import encode

CLASSES = ("car", "bus")
# Image, class, box. With a score of 0.5 or more: 3 hits, 3 false alarms and 4 misses.
LABELS = [
    (1, 1, [40, 40, 100, 80]),
    (1, 1, [300, 60, 100, 80]),
    (1, 2, [200, 300, 120, 90]),
    (2, 1, [100, 100, 80, 80]),
    (2, 2, [400, 200, 100, 100]),
    (3, 1, [50, 300, 12, 10]),
    (3, 1, [250, 150, 90, 70]),
]
PREDICTIONS = [
    (1, 1, [42, 40, 100, 80], 0.95),  # a hit
    (1, 1, [48, 44, 100, 80], 0.3),  # its duplicate
    (1, 1, [300, 60, 100, 80], 0.2),  # a low score
    (1, 1, [200, 300, 120, 90], 0.8),  # the wrong class
    (2, 1, [145, 100, 80, 80], 0.7),  # shifted
    (2, 2, [405, 210, 100, 100], 0.9),  # a hit
    (3, 1, [250, 150, 90, 70], 0.85),  # a hit
    (4, 2, [100, 100, 60, 60], 0.6),  # on an image without labels
]


def write_small_set(folder, names=CLASSES):
    """Returns the labels file and the predictions file."""
    (folder / "images").mkdir(parents=True)
    for image in range(1, 5):
        pixels = np.full((480, 640, 3), 30 * image, np.uint8)
        (folder / "images" / f"street{image}.jpg").write_bytes(encode(pixels))
    labels = {
        "images": [
            {"id": image, "file_name": f"street{image}.jpg", "width": 640, "height": 480}
            for image in range(1, 5)
        ],
        "categories": [{"id": key, "name": name} for key, name in enumerate(names, 1)],
        "annotations": [
            {"id": key, "image_id": image, "category_id": class_, "bbox": box}
            for key, (image, class_, box) in enumerate(LABELS, 1)
        ],
    }
    results = [
        {"image_id": image, "category_id": class_, "bbox": box, "score": score}
        for image, class_, box, score in PREDICTIONS
    ]
    (folder / "instances.json").write_text(json.dumps(labels))
    (folder / "results.json").write_text(json.dumps(results))
    return folder / "instances.json", folder / "results.json"
