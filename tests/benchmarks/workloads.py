"""The inputs that are timed, written once per seed into a scratch folder."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import detaudit
from detaudit.boxes.conventions import areas
from detaudit.boxes.dataset import Images
from detaudit.boxes.tables import Labels, Predictions
from detaudit.demo.generate import generate_demo
from detaudit.images.opencv import cv2
from detaudit.images.pictures import PictureFile
from detaudit.images.pixels import encode, read_pixels
from tests.scenes import dataset_of

SHARED = Path(__file__).resolve().parents[3] / "shared"
DETAUDIT = (sys.executable, "-m", "detaudit")


class Workloads:
    def __init__(self, folder, seed, only=""):
        self.folder, self.seed, self._only = folder / f"seed-{seed}", seed, only

    def wanted(self, name):
        return self._only.lower() in name.lower()

    def files(self, shape, scale=1, model=1):
        """COCO labels and results."""
        folder = self.folder / f"{shape}-{scale}"
        if not (folder / f"model{model}.json").exists():
            options = f"--seed={self.seed}", f"--scale={scale}", f"--model={model}"
            tool = SHARED / "tools" / "make_workload.py"
            subprocess.run(
                [sys.executable, tool, shape, folder, *options], check=True, capture_output=True
            )
        return folder / "gt.json", folder / f"model{model}.json"

    def dataset(self, shape, scale=1, runs=1):
        with detaudit.open(self.project(shape, scale, runs)) as project:
            return project.dataset

    def project(self, shape, scale=1, runs=1):
        def load():
            files = [self.files(shape, scale, model) for model in range(1, runs + 1)]
            return detaudit.load(files[0][0], [pred for _, pred in files])

        return self._saved(f"{shape}-{scale}-{runs}", load)

    def pictured(self, scale=1):
        """`coco` with two runs and three simulated annotators, on 1920 × 1080 JPEG files."""

        def build():
            dataset, stretch = self.dataset("coco", scale, 2), np.array([3, 2.25, 3, 2.25])
            count = len(dataset.images)
            files = self.pictures(min(count, 5000))
            images = replace(
                dataset.images,
                frame=np.tile([1920.0, 1080], (count, 1)),
                picture=tuple(PictureFile(str(files[key % len(files)])) for key in range(count)),
            )
            label_set = dataset.label_set()
            box = label_set.labels.box * stretch
            label_set = replace(
                label_set, labels=replace(label_set.labels, box=box, area=areas(box))
            )
            runs = tuple(
                replace(
                    run, predictions=replace(run.predictions, box=run.predictions.box * stretch)
                )
                for run in dataset.runs
            )
            annotators = (self._annotator(label_set, number) for number in range(3))
            label_sets = (label_set, *annotators)
            return detaudit.Project(
                replace(dataset, images=images, label_sets=label_sets, runs=runs)
            )

        return self._saved(f"pictured-{scale}", build)

    def pictures(self, count):
        """Demo frames, each mirrored, cut and lit differently, with sensor noise."""
        folder = self.folder / "jpegs"
        paths = [folder / f"{number:05}.jpg" for number in range(count)]
        if not paths[-1].exists():
            folder.mkdir(parents=True, exist_ok=True)
            frames = generate_demo(self.folder / "demo", seed=self.seed).images.picture[::8]
            frames, rng = [read_pixels(frame) for frame in frames], np.random.default_rng(self.seed)
            noise = rng.integers(0, 12, (1080, 1920, 3), np.uint8)
            for path in paths:
                x, y, mirror = *rng.integers(0, (500, 280)), rng.choice([1, -1])
                part = frames[rng.integers(len(frames))][y : y + 440, x : x + 780][:, ::mirror]
                path.write_bytes(encode(cv2.add(cv2.resize(part, (1920, 1080)), noise)))
        return paths

    def enormous_image(self):
        """One image with 10,000 labels and 30,000 raw predictions."""
        rng = np.random.default_rng(self.seed)
        box = np.hstack([rng.random((10_000, 2)) * (8000, 6000), rng.uniform(20, 90, (10_000, 2))])
        near = box.repeat(3, axis=0) + rng.normal(0, 3, (30_000, 4))
        predictions = Predictions.of(image=0, class_=0, box=near, score=rng.random(30_000))
        dataset = dataset_of(Labels.of(image=0, class_=0, box=box), predictions)
        return replace(dataset, images=Images.of(["enormous.jpg"], frame=(8100, 6100)))

    @staticmethod
    def unranked(dataset):
        """Without the order of images that an earlier evaluation has left on it."""
        return replace(dataset, images=replace(dataset.images))

    @staticmethod
    def with_attribute(dataset, name, values):
        attributes = {**dataset.images.attributes, name: np.array(values, object)}
        return replace(dataset, images=replace(dataset.images, attributes=attributes))

    def _annotator(self, label_set, number):
        rng, covered = np.random.default_rng([self.seed, number]), label_set.covered.copy()
        covered[len(covered) // 5 :] = False
        labels = label_set.labels
        labels = labels[covered[labels.image] & (rng.random(len(labels)) < 0.93)]
        box = np.abs(labels.box + rng.normal(0, 2, labels.box.shape))
        name = f"simulated-{number + 1}"
        labels = replace(labels, box=box, area=areas(box))
        return replace(
            label_set, name=name, labels=labels, covered=covered, source={"annotator": name}
        )

    def _saved(self, name, build):
        path = self.folder / f"{name}.detaudit"
        if not path.exists():
            with build() as project:
                project.save_as(path)
        return path
