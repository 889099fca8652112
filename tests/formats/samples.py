"""One small scene, written as each tool would write it."""

import io
import json
from pathlib import Path

from PIL import Image

from detaudit.formats.reading import read_sources
from detaudit.formats.sources import Sources

WIDTH, HEIGHT = 200, 100
SCENE = [
    ("a", "cat", (20, 10, 40, 30), 0.9),
    ("a", "dog", (120, 60, 60, 35), 0.8),
    ("b", "cat", (10, 20, 30, 50), 0.7),
]
"""Image, class, x y w h, and the score that a run gives it."""
NAMES = ["cat", "dog"]


def picture(width=WIDTH, height=HEIGHT, **options):
    stream = io.BytesIO()
    Image.new("RGB", (width, height)).save(stream, "JPEG", **options)
    return stream.getvalue()


def write(folder, files):
    """Text and bytes are written as they are, anything else as JSON."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def read(folder, gt=(), pred=(), **options):
    """Paths are relative to the folder, and several are parted by spaces."""
    gt, pred = (
        [Path(folder, each) for each in names.split()] if names else [] for names in (gt, pred)
    )
    for option in ("images", "names", "meta"):
        if option in options:
            options[option] = Path(folder, options[option])
    return read_sources(Sources(tuple(gt), tuple(pred), **options))


def rows(dataset, table):
    """Each box as (image path, class name, rounded x y w h), sorted."""
    return sorted(
        (dataset.images.path[image], dataset.classes.name_of(class_), tuple(box.round(6).tolist()))
        for image, class_, box in zip(table.image, table.class_, table.box, strict=True)
    )


def codes(item):
    return [finding["code"] for finding in item.source["findings"]]


def corners(box):
    x, y, w, h = box
    return [x, y, x + w, y + h]


def fractions(box):
    x, y, w, h = box
    return [(x + w / 2) / WIDTH, (y + h / 2) / HEIGHT, w / WIDTH, h / HEIGHT]


def spaced(*values, separator=" "):
    return separator.join(map(str, values)) + "\n"


def per_image(pattern, whole, part):
    return {pattern.format(image): whole(image, parts(image, part)) for image in "ab"}


def parts(image, part):
    return [part(name, box, score) for own, name, box, score in SCENE if own == image]


def lines(pattern, line):
    return per_image(pattern, lambda image, own: "".join(own), line)


def sheet(header, line, separator=","):
    body = (spaced(*line(*each), separator=separator) for each in SCENE)
    return (header.replace(",", separator) + "\n" if header else "") + "".join(body)


def coco(**changes):
    return {
        "images": [
            {"id": id, "file_name": f"{name}.jpg", "width": WIDTH, "height": HEIGHT}
            for id, name in enumerate("ab", 1)
        ],
        "annotations": [
            {
                "id": id,
                "image_id": " ab".index(image),
                "category_id": NAMES.index(name) + 1,
                "bbox": list(box),
            }
            for id, (image, name, box, _) in enumerate(SCENE, 1)
        ],
        "categories": [{"id": id, "name": name} for id, name in enumerate(NAMES, 1)],
    } | changes


def results(image_id=" ab".index, class_id=lambda name: NAMES.index(name) + 1):
    return [
        {
            "image_id": image_id(image),
            "category_id": class_id(name),
            "bbox": list(box),
            "score": score,
        }
        for image, name, box, score in SCENE
    ]


def voc_object(name, box, _=None, more=""):
    tags = zip(("xmin", "ymin", "xmax", "ymax"), corners(box), strict=True)
    numbers = "".join(f"<{tag}>{value}</{tag}>" for tag, value in tags)
    return f"<object><name>{name}</name>{more}<bndbox>{numbers}</bndbox></object>\n"


def voc_file(image, objects):
    size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
    return f"<annotation><filename>{image}.jpg</filename>{size}\n{''.join(objects)}</annotation>\n"


def cvat_box(name, box, _=None):
    return '<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>\n'.format(name, *corners(box))


def cvat_file(part=cvat_box):
    size = f'width="{WIDTH}" height="{HEIGHT}"'
    images = (f'<image name="{it}.jpg" {size}>{"".join(parts(it, part))}</image>' for it in "ab")
    return f"<annotations>{''.join(images)}</annotations>"


def labelme_file(image, shapes):
    return {
        "shapes": shapes,
        "imagePath": f"{image}.jpg",
        "imageWidth": WIDTH,
        "imageHeight": HEIGHT,
    }


def labelme_shape(name, box, _=None):
    return {
        "label": name,
        "points": [corners(box)[2:], corners(box)[:2]],
        "shape_type": "rectangle",
    }


def studio_value(name, box, _=None):
    x, y, w, h = box
    return {
        "x": x / 2,
        "y": y,
        "width": w / 2,
        "height": h,
        "rectanglelabels": [name],
    } | STUDIO_SIZE


def studio_result(name, box, score=None):
    return {"value": studio_value(name, box), "type": "rectanglelabels"} | STUDIO_SIZE


def via_region(name, box, _):
    shape = {"name": "rect"} | dict(zip(("x", "y", "width", "height"), box, strict=True))
    return {"shape_attributes": shape, "region_attributes": {"kind": name}}


def via_row(image, name, box, score):
    cells = ({}, *via_region(name, box, score).values())
    return [f"{image}.jpg", *('"{}"'.format(json.dumps(cell).replace('"', '""')) for cell in cells)]


def createml_box(name, box, _):
    x, y, w, h = box
    return {"label": name, "coordinates": {"x": x + w / 2, "y": y + h / 2, "width": w, "height": h}}


def darknet_object(name, box, score):
    keys = ("center_x", "center_y", "width", "height")
    place = dict(zip(keys, fractions(box), strict=True))
    return {"name": name, "confidence": score, "relative_coordinates": place}


def to_json_object(name, box, score):
    place = dict(zip(("x1", "y1", "x2", "y2"), corners(box), strict=True))
    return {"name": name, "confidence": score, "box": place}


def kaggle_group(name, box, score):
    return spaced(NAMES.index(name), score, *corners(box)).strip()


def open_images_row(image, name, box, _):
    x1, y1, x2, y2 = corners(box)
    return image, name, 1, x1 / WIDTH, x2 / WIDTH, y1 / HEIGHT, y2 / HEIGHT, 0


STUDIO_SIZE = {"original_width": WIDTH, "original_height": HEIGHT}
PICTURES = {"images/a.jpg": picture(), "images/b.jpg": picture()}
YOLO = lines("labels/{}.txt", lambda name, box, _: spaced(NAMES.index(name), *fractions(box)))
DATA_YAML = {"data.yaml": "train: missing/images\nval: images\nnames: [cat, dog]\n"}

# Each sample's files. The first one's top-level name is what a user would give.
LABELS = {
    "coco": {"gt.json": coco()},
    "yolo": DATA_YAML | YOLO,
    "yolo folder": YOLO | {"labels/classes.txt": "cat\ndog\n"},
    "yolo darknet": {
        "obj.data": "classes = 2\nvalid = data/list.txt\nnames = data/obj.names\n",
        "obj.names": "cat\ndog\n",
        "list.txt": "data/images/a.jpg\ndata/images/b.jpg\n",
    }
    | YOLO,
    "voc": per_image("Annotations/{}.xml", voc_file, voc_object),
    "cvat": {"annotations.xml": cvat_file()},
    "labelme": per_image("drawn/{}.json", labelme_file, labelme_shape),
    "label-studio": {
        "tasks.json": [
            {
                "data": {"photo": f"/data/local-files/?d={image}.jpg"},
                "annotations": [{"completed_by": 1, "result": parts(image, studio_result)}],
            }
            for image in "ab"
        ]
    },
    "label-studio min": {
        "min.json": [
            {
                "image": f"{image}.jpg",
                "annotator": 1,
                "annotation_id": 1,
                "label": parts(image, studio_value),
            }
            for image in "ab"
        ]
    },
    "via": {
        "via.json": {it: {"filename": f"{it}.jpg", "regions": parts(it, via_region)} for it in "ab"}
    },
    "via-csv": {
        "via.csv": sheet(
            "#filename,file_attributes,region_shape_attributes,region_attributes", via_row
        )
    },
    "createml": {
        "ml.json": [{"image": f"{it}.jpg", "annotations": parts(it, createml_box)} for it in "ab"]
    },
    "kitti": lines(
        "label_2/{}.txt", lambda name, box, _: spaced(name, 0, 0, 0, *corners(box), *[1] * 7)
    ),
    "text": lines("truth/{}.txt", lambda name, box, _: spaced(name, *box)),
    "csv tensorflow": {
        "labels.csv": sheet(
            "filename,width,height,class,xmin,ymin,xmax,ymax",
            lambda image, name, box, _: [f"{image}.jpg", WIDTH, HEIGHT, name, *corners(box)],
        )
    },
    "csv open images": {
        "boxes.csv": sheet(
            "ImageID,LabelName,Confidence,XMin,XMax,YMin,YMax,IsGroupOf", open_images_row
        )
    },
    "csv retinanet": {
        "boxes.csv": sheet("", lambda image, name, box, _: [f"{image}.jpg", *corners(box), name])
    },
    "csv with listed boxes": {
        "train.csv": sheet(
            "image_id,label,bbox", lambda image, name, box, _: [image, name, f'"{list(box)}"']
        )
    },
    "csv with semicolons": {
        "sheet.csv": sheet(
            "Label,Height,Width,Y,X,Image",
            lambda image, name, box, _: [name, *box[::-1], f"{image}.jpg"],
            ";",
        )
    },
}
RUNS = {
    "coco-results": {"run.json": results()},
    "coco-results by stem": {"predictions.json": results(str, NAMES.index)},
    "yolo": lines(
        "run/{}.txt", lambda name, box, score: spaced(NAMES.index(name), *fractions(box), score)
    ),
    "yolo score second": lines(
        "run/{}.txt", lambda name, box, score: spaced(NAMES.index(name), score, *fractions(box))
    ),
    "text corners": lines(
        "run/{}.txt", lambda name, box, score: spaced(name, score, *corners(box))
    ),
    "text score last": lines("run/{}.txt", lambda name, box, score: spaced(name, *box, score)),
    "kitti": lines(
        "run/{}.txt", lambda name, box, score: spaced(name, 0, 0, 0, *corners(box), *[1] * 7, score)
    ),
    "voc-results": {
        f"run/comp4_det_test_{wanted}.txt": "".join(
            spaced(image, score, *corners(box))
            for image, name, box, score in SCENE
            if name == wanted
        )
        for wanted in NAMES
    },
    "darknet": {
        "result.json": json.dumps(
            [
                {
                    "frame_id": 1,
                    "filename": f"C:|data|{it}.jpg",
                    "objects": parts(it, darknet_object),
                }
                for it in "ab"
            ]
        ).replace("|", "\\")
    },
    "ultralytics": per_image("run/{}.json", lambda image, own: own, to_json_object),
    "json-lines": {
        "run.jsonl": "\n".join(
            json.dumps(
                {
                    "img": f"{image}.jpg",
                    "b": parts(image, lambda name, box, score: corners(box)),
                    "c": parts(image, lambda name, box, score: score),
                    "cls": parts(image, lambda name, box, score: name),
                }
            )
            for image in "ab"
        )
    },
    "csv": {
        "run.csv": sheet(
            "image,class,conf,x1,y1,x2,y2",
            lambda image, name, box, score: [image, name, score, *corners(box)],
        )
    },
    "csv without titles": {
        "run.csv": sheet("", lambda image, name, box, score: [f"{image}.jpg", name, score, *box])
    },
    "csv kaggle": {
        "submission.csv": "image_id,PredictionString\n"
        + "".join(f"{image},{' '.join(parts(image, kaggle_group))}\n" for image in "ab")
    },
}
# Formats with classes or image names of their own, which cannot hold the scene.
OTHERS = {
    "mot": {
        "walk/gt/gt.txt": "1,1,20,10,40,30,1,1,0.5\n"
        "1,2,90,10,40,30,0,12,1\n3,3,10,20,30,50,0,3,1\n",
        "walk/seqinfo.ini": "[Sequence]\nname=walk\nframeRate=25\nseqLength=4\n"
        "imWidth=200\nimHeight=100\n",
    },
    "visdrone": {"drone/a.txt": "20,10,40,30,1,4,0,1\n0,50,99,50,0,0,0,0\n5,5,9,9,1,11,0,0,\n"},
    "crowdhuman": {
        "val.odgt": {
            "ID": "1,a",
            "gtboxes": [
                {"tag": "person", "fbox": [1, 2, 30, 40], "extra": {"occ": 1}},
                {"tag": "mask", "fbox": [50, 2, 30, 40]},
            ],
        }
    },
    "cvat video": {
        "video.xml": """<annotations><meta><task><name>road</name><stop_frame>5</stop_frame></task>
        <original_size><width>200</width><height>100</height></original_size></meta>
        <track id="7" label="car"><box frame="0" outside="0" xtl="0" ytl="0" xbr="10" ybr="10"/>
        <box frame="2" outside="0" xtl="20" ytl="0" xbr="30" ybr="10"/>
        <box frame="3" outside="1" xtl="20" ytl="0" xbr="30" ybr="10"/></track></annotations>"""
    },
    "via 3": {
        "project.json": {
            "project": {"data_format_version": "3.1.1"},
            "attribute": {"1": {"aname": "animal", "options": {"0": "cat"}}},
            "file": {"1": {"fname": "a.jpg"}},
            "view": {"1": {"fid_list": ["1"]}},
            "metadata": {"1_x": {"vid": "1", "xy": [2, 20, 10, 40, 30], "av": {"1": "0"}}},
        }
    },
}


def entry(files):
    return next(iter(files)).partition("/")[0]


EXPECTED = sorted((f"{image}.jpg", name, box) for image, name, box, _ in SCENE)
