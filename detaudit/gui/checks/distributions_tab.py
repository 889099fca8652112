"""What the labels are like: their sizes, shapes, places and classes."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from detaudit.boxes.arrays import Ints
from detaudit.checks.distributions import GRID, Binned, Distributions, Histogram, distributions_of
from detaudit.gui.jobs import Job
from detaudit.gui.state import AppState
from detaudit.gui.views import View
from detaudit.gui.widgets.basics import STRETCH, card, column, frame, row, text
from detaudit.gui.widgets.heat_map import HeatMap, Matrix
from detaudit.gui.widgets.plot import Plot
from detaudit.gui.widgets.series import Bars
from detaudit.gui.widgets.tiles import OrEmpty
from detaudit.review.picks import Pick
from detaudit.wording import counted

_NAMED_CLASSES = 8


class DistributionsTab(View):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._job = Job(self)
        self._doors: dict[object, Callable[[int], None]] = {}
        self.follow(state.dataset_changed, state.settings_changed)

    def refresh(self) -> None:
        if self.layout() is None:  # plots are slow to make, so they wait until they are wanted
            self._build()
        dataset, label_set = self.state.dataset, self.state.label_set
        self._job.start(lambda _: distributions_of(dataset, label_set), self._draw)

    def _build(self) -> None:
        self.sizes = Plot("Sizes", "√(w·h) in pixels", "Labels", log_x=True)
        self.aspects = Plot("Shapes", "Width ÷ height", "Labels", log_x=True)
        self.classes = Plot("Classes", "Commonest first", "Labels")
        self.positions = HeatMap("positions")
        for plot in (self.sizes, self.aspects, self.classes):
            plot.picked.connect(lambda _, bar, plot=plot: self._doors[plot](bar))
        self.positions.opened.connect(
            lambda down, across: self._doors[self.positions](down * GRID + across)
        )
        self._places = OrEmpty(self.positions)
        heading = row(
            text("Centres in the picture", "heading"), STRETCH, self.positions.export_button()
        )
        upper = row((self.sizes, 1), (self.aspects, 1))
        lower = row((card(heading, self._places), 1), (self.classes, 1))
        self._body = OrEmpty(frame(column((upper, 1), (lower, 1))))
        self.setLayout(column(self._body, margin=10))

    def _draw(self, found: Distributions) -> None:
        if not len(found.size.ids):
            self._body.show_empty("There are no labels to describe", "Draw some in Review.")
            return
        self._draw_histogram(self.sizes, found.size, "Size {:.3g} to {:.3g} px")
        self._draw_histogram(self.aspects, found.aspect, "Width ÷ height {:.2g} to {:.2g}")
        self._draw_classes(found.class_)
        self._draw_positions(found.position)
        self._body.show_content()

    def _draw_histogram(self, plot: Plot, histogram: Histogram, wording: str) -> None:
        low, high = histogram.edges[:-1], histogram.edges[1:]
        names = [wording.format(*ends) for ends in zip(low, high, strict=True)]
        width = 0.88 * np.log10(high[0] / low[0])
        self._draw_bars(
            plot, histogram, np.arange(histogram.bins), names, np.sqrt(low * high), width
        )
        powers = np.arange(np.floor(np.log2(low[0])), np.ceil(np.log2(high[-1])) + 1)
        ticks = 2 ** powers[:: 1 + len(powers) // 12]
        plot.set_x_ticks([(x, f"{x:g}" if x >= 1 else f"1/{1 / x:g}") for x in ticks])

    def _draw_classes(self, binned: Binned) -> None:
        classes = self.state.dataset.classes
        keys = classes.in_use[classes.in_use < binned.bins]
        keys = keys[np.argsort(-binned.counts[keys], kind="stable")]
        names = [classes.name[key] for key in keys]
        self._draw_bars(self.classes, binned, keys, names, np.arange(len(keys)), 0.8)
        named = list(enumerate(names))[:: -(-len(names) // _NAMED_CLASSES)]
        self.classes.set_x_ticks([(place, name[:12]) for place, name in named])

    def _draw_bars(
        self, plot: Plot, binned: Binned, bins: Ints, names: list[str], x: ArrayLike, width: float
    ) -> None:
        counts = binned.counts[bins]

        def describe(bar: int) -> str:
            return f"{names[bar]}: {counted(int(counts[bar]), 'label')}"

        plot.show_series([Bars(x, counts, describe=describe, width=width)])
        self._doors[plot] = lambda bar: self._open(binned, int(bins[bar]), names[bar])

    def _draw_positions(self, binned: Binned) -> None:
        if not len(binned.ids):
            self._places.show_empty(
                "The pictures' sizes are unknown", "File ▸ Find the pictures adds them."
            )
            return
        counts = binned.counts.reshape(GRID, GRID).astype(float)
        middles = [f"{(cell + 0.5) / GRID:.0%}" for cell in range(GRID)]
        shade, whole = counts / counts.max(), "{:,.0f}".format
        self.positions.show_matrix(
            Matrix(middles, middles, counts, shade, whole, None, "Down", "Across")
        )
        self._doors[self.positions] = partial(
            self._open, binned, title="Labels in one part of the picture"
        )
        self._places.show_content()

    def _open(self, binned: Binned, bin: int, title: str) -> None:
        if len(ids := binned.ids_in(bin)):
            self.state.open_boxes(Pick(title, label_ids=ids))
