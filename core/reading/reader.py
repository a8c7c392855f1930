"""From any picture to the readings of the charts in it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from PIL import Image

from ..charts.geometry import Rectangle
from .choice import read_panel
from .figures import is_figure
from .glance import is_drawing, is_plainly_photograph
from .legend import find_legends
from .masks import opened
from .numbers import number_in
from .ocr.networks import Networks
from .page import Page, PageReader
from .panels.cutting import PanelPage, cut
from .panels.network import CERTAIN, FoundPlot, PlotFinder
from .patches import FAINT, difference
from .table import Reading
from .titles import read_title, with_titles

_SMALLEST_SIDE = 60
_GLANCE = 256
_LEAST_FLAT = 0.3
"""Nine photographs in ten have less, and a chart saved as a coarse JPEG has more."""


class ChartReader:
    def __init__(self, networks: Networks | None = None) -> None:
        networks = networks or Networks()
        self._read_page, self._find_plots = PageReader(networks), PlotFinder(networks)

    def __call__(self, image: Image.Image) -> list[Reading]:
        """A reading for each panel that holds a chart, in reading order."""
        return self._charts(self._read_page(image)) if looks_drawn(image) else self.if_figure(image) or []

    def if_figure(self, image: Image.Image) -> list[Reading] | None:
        """The same, but None for a photograph or a plain drawing, which a model may describe."""
        if is_plainly_photograph(image):
            return None
        page = self._read_page(image)
        if not looks_drawn(image):
            return self._shaded_charts(page) if is_figure(page) else None
        readings = self._charts(page)
        return readings if is_figure(page) or any(_is_convincing(each, image) for each in readings) else None

    def _shaded_charts(self, page: Page) -> list[Reading]:
        """A heat map is shaded by nature. Any other is a scan or a photograph, too askew to be measured."""
        plots = [plot for plot in self._find_plots(page.pixels) if plot.confidence >= CERTAIN]
        readings = _readings(page, plots)
        return [each if each.type == "heat_map" else replace(each, marks=[]) for each in readings]

    def _charts(self, page: Page) -> list[Reading]:
        readings = _readings(page, self._find_plots(page.pixels))
        if any(reading.marks for reading in readings) or len(readings) > 1:
            return readings
        # The network passes over some charts that have no axes, and are mostly words.
        drawing = _drawing(page)
        return (drawing and _readings(page, [FoundPlot(drawing, 0, {None: 1})])) or readings


def shared_reader(threads: int) -> ChartReader:
    """A forked process has its own, since the threads of its parent's networks do not come with it."""
    return _reader_of(threads, os.getpid())


@cache
def _reader_of(threads: int, process: int) -> ChartReader:
    return ChartReader(Networks(threads))


def _readings(page: Page, plots: Sequence[FoundPlot]) -> list[Reading]:
    panels = cut(page, plots) if plots else []
    readings = [_placed(reading, panel, page) for panel in panels if (reading := read_panel(panel))]
    if len(panels) < 2:
        return readings
    keys = [text for legend in find_legends(page) for text in legend.texts]
    title = read_title(page, Rectangle.enclosing(panel.cell for panel in panels), keys)
    return [replace(reading, figure_title=title) for reading in readings]


def _drawing(page: Page) -> Rectangle | None:
    """Round the bulk of the ink that is neither text nor a rule across the page, if that has numbers."""
    inked = difference(page.without_text, page.background) > FAINT
    points = np.argwhere(inked & ~opened(inked & ~opened(inked, 4, 1), 1, len(inked.T) // 2))[:, ::-1]
    if len(points) < 100 or sum(bool(number_in(text)) for text in page.texts) < 2:
        return None
    return Rectangle.around(np.quantile(points, [0.005, 0.995], axis=0)).grown(4)


def _placed(reading: Reading, panel: PanelPage, figure: Page) -> Reading:
    shares = np.divide(panel.plot.box, figure.box[2:] * 2).clip(0, 1)
    return replace(with_titles(panel.page, reading), box=Rectangle(*shares.tolist()), page=figure.box)


def _is_convincing(reading: Reading, image: Image.Image) -> bool:
    """With next to no print, a plate or a ball passes for a pie, and a fence for bars."""
    named = sum(mark.label is not None for mark in reading.marks)
    return named > 1 or (len(reading.marks) > 2 and is_drawing(image))


def looks_drawn(image: Image.Image) -> bool:
    """Whether it is not blank, and yet much of it is flat colour. This spares photographs the OCR."""
    if min(image.size) < _SMALLEST_SIDE:
        return False
    pixels = np.asarray(image.resize((_GLANCE, _GLANCE), Image.Resampling.NEAREST), np.int16)
    steps = [np.abs(np.diff(pixels, axis=axis)).max(axis=2) for axis in (0, 1)]
    flat = (steps[0][:, 1:] <= 1) & (steps[1][1:] <= 1)
    return bool(flat.mean() >= _LEAST_FLAT and np.ptp(pixels, axis=(0, 1)).max() > 0)
