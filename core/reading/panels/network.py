"""A small network that sees where a figure's plots are, and of what kinds."""

from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ...charts.chart import CHART_TYPES, ChartType
from ...charts.geometry import Rectangle
from ..describe.claims import SURE
from ..masks import Image, numbered
from ..ocr.networks import Networks, Pixels

WEIGHTS = Path(__file__).with_name("plots.onnx")
SIDE, STRIDE = 384, 8
"""A picture of any shape is squeezed into a square, and the network answers for cells of so many pixels."""
CLASSES: tuple[ChartType | None, ...] = (*(type for type in CHART_TYPES if type != "dot_line"), None)
"""Lines with markers are lines, and all loose dots a scatter. Measuring them tells more."""
_LEAST_CELLS = 5
CERTAIN = 0.96
_CONTEXT = 0.15, 0.06, 0.06, 0.15
"""What a close look takes in beyond each side of a plot, as a share of it."""


class FoundPlot(NamedTuple):
    box: Rectangle
    confidence: float
    """That there is a chart here."""
    odds: dict[ChartType | None, float]
    """Of each type, from the likeliest. None is a kind that is not read."""

    @property
    def type(self) -> ChartType | None:
        return next(iter(self.odds))


class PlotFinder:
    def __init__(self, networks: Networks) -> None:
        self._networks = networks

    def __call__(self, pixels: Pixels) -> list[FoundPlot]:
        """Blank margins are cut off first. Each of several plots is then looked at closely, for its type."""
        inked = _inked(pixels)
        plots = plots_in(self._maps(pixels[inked.window]), inked)
        return [self._closely(pixels, plot) for plot in plots] if len(plots) > 1 else plots

    def _closely(self, pixels: Pixels, plot: FoundPlot) -> FoundPlot:
        box = plot.box
        maps = self._maps(pixels[box.inset(*np.multiply(_CONTEXT, [-box.width, -box.height] * 2)).window])
        odds = np.average(maps[2:], axis=(1, 2), weights=maps[0] + 1e-6)
        return plot._replace(odds=_ranked((odds + [plot.odds[type] for type in CLASSES]) / 2))

    def _maps(self, pixels: Pixels) -> Image:
        maps: Image = self._session.run(["maps"], {"planes": planes_of(pixels)[None]})[0][0]
        return maps

    @cached_property
    def _session(self) -> Any:
        return self._networks.session(WEIGHTS)


def _inked(pixels: Pixels) -> Rectangle:
    """With a narrow margin, where there is one."""
    ink = cv2.absdiff(pixels, np.full_like(pixels, pixels[0, 0]))
    left, top, width, height = cv2.boundingRect((cv2.cvtColor(ink, cv2.COLOR_RGB2GRAY) >= 8).astype(np.uint8))
    box = Rectangle(left, top, left + width, top + height).grown(2 + max(width, height) // 50)
    return Rectangle(*np.clip(box, 0, pixels.shape[1::-1] * 2).tolist())


def _ranked(odds: NDArray[np.floating]) -> dict[ChartType | None, float]:
    return dict(sorted(zip(CLASSES, odds.tolist(), strict=True), key=lambda each: -each[1]))


def planes_of(pixels: Pixels) -> Image:
    """(4, SIDE, SIDE): the colours, and their edges made strong, since shrinking leaves thin lines faint."""
    small = cv2.resize(pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    red, green, blue = cv2.split(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)))
    edges = np.sqrt(np.maximum(np.maximum(red, green), blue) / np.float32(64))
    return np.concatenate([1 - small.transpose(2, 0, 1) / np.float32(255), edges[None]])


def plots_in(maps: Image, seen: Rectangle) -> list[FoundPlot]:
    """`maps` are each cell's odds of being in a core, of being in a plot, and then of each class."""
    core, inside, classes = maps[0], maps[1], maps[2:]
    numbers, measures = numbered(core > 0.5)
    plots = []
    for number in (1 + np.flatnonzero(measures[1:, 4] >= _LEAST_CELLS)).tolist():
        own = numbers == number
        left, top, across, down = measures[number, :4].tolist()
        others = (numbers > 0) & ~own
        rows, columns = slice(top, top + down), slice(left, left + across)
        x = _extent(inside[rows].mean(axis=0), others[rows].any(axis=0), columns) * seen.width + seen.left
        y = (
            _extent(inside[:, columns].mean(axis=1), others[:, columns].any(axis=1), rows) * seen.height
            + seen.top
        )
        odds = _ranked(np.average(classes[:, own], axis=1, weights=core[own]))
        box = Rectangle(float(x[0]), float(y[0]), float(x[1]), float(y[1]))
        confidence = float(np.quantile(core[own], 0.75))
        plots.append(FoundPlot(box, confidence, odds))
    return _sifted(plots)


def _sifted(plots: list[FoundPlot]) -> list[FoundPlot]:
    """Without scraps, and with the doubtful halves of one plot joined. If all are scraps, they are one."""
    largest = max((plot.box.area for plot in plots if plot.confidence >= SURE), default=0)
    kept = [p for p in plots if p.confidence >= (SURE if p.box.area > 0.3 * largest else CERTAIN)]
    if plots and not kept:
        return [_joined(plots)]
    for one, other in combinations(kept, 2):
        if one.box.grown(1).touches(other.box) and min(one.confidence, other.confidence) < CERTAIN:
            return _sifted([_joined([one, other]), *(each for each in kept if each not in (one, other))])
    return kept


def _joined(plots: list[FoundPlot]) -> FoundPlot:
    odds = np.average([[p.odds[type] for type in CLASSES] for p in plots], 0, [p.box.area for p in plots])
    return FoundPlot(
        Rectangle.enclosing(p.box for p in plots), max(p.confidence for p in plots), _ranked(odds)
    )


def _extent(inside: Image, taken: NDArray[np.bool_], core: slice) -> NDArray[np.floating]:
    """A plot's ends, as shares of the picture. It goes on from its core until it fades, or meets another."""

    def reach(cells: slice) -> float:
        odds, others = inside[cells], np.flatnonzero(taken[cells])
        odds = odds[: (others[0] + 1) // 2 if len(others) else None]
        return float(np.minimum.accumulate(np.clip(2 * odds - 0.5, 0, 1)).sum())

    before = reach(slice(core.start - 1, None, -1)) if core.start else 0
    return np.array([core.start - before, core.stop + reach(slice(core.stop, None))], np.float32) / len(
        inside
    )
