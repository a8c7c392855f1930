"""Marks that stand in a row: bars, the bins of a histogram, boxes and violins."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from capt.core.charts.geometry import Rectangle
from capt.core.reading.masks import Floats

from .pen import Pen


@dataclass(frozen=True)
class Plot:
    """Marks are placed by shares of it: a `place` along the categories, and a `level` up the values."""

    pen: Pen
    box: Rectangle
    sideways: bool = False
    bare: bool = False
    """Whether it has no axis of values."""

    def points(self, places: ArrayLike, levels: ArrayLike) -> Floats:
        places, levels = np.broadcast_arrays(places, np.clip(levels, 0, 1))
        x, y = (levels, places) if self.sideways else (places, 1 - levels)
        return np.column_stack([self.box.left + x * self.box.width, self.box.top + y * self.box.height])

    def block(self, place: float, width: float, low: float, high: float) -> Rectangle:
        return Rectangle.around(self.points([place - width / 2, place + width / 2], [low, high]))

    def whisker(self, place: float, low: float, high: float, cap: float, dash: float = 0) -> None:
        self.pen.sheet.line(self.points(place, [low, high]), self.pen.ink, dash=dash)
        for level in (low, high) if cap else ():
            self.pen.sheet.line(self.points([place - cap / 2, place + cap / 2], level), self.pen.ink)

    def slots(self, most: int) -> Floats:
        """The middles of some categories."""
        room = (self.box.height if self.sideways else self.box.width / 1.3) / self.pen.size
        count = round(np.exp(self.pen.dice.between(0.5, np.log(max(2.5, min(most, room))))))
        return (np.arange(count, dtype=np.float64) + 0.5) / count


def draw_bars(plot: Plot) -> Floats:
    """→ the places that want a name, as with every kind of mark"""
    pen, dice = plot.pen, plot.pen.dice
    ways = {"single": 5, "grouped": 4, "stacked": 2, "full": 1, "diverging": 0.4 + 1.6 * plot.sideways}
    way = dice.weighted(ways | {"columns": 3.0 * (plot.sideways and plot.bare)})
    series = 1 if way == "single" else dice.whole(2, 3 if way == "columns" else 6)
    places = plot.slots(45 if way == "single" else dice.one_of([4, 10]) if way == "grouped" else 24)
    values = dice.rng.uniform(0.1, 1, (len(places), series)) ** dice.one_of([0.3, 1, 1, 3, 5])
    if dice.chance(0.45):
        values = values[np.argsort(values[:, 0])[:: dice.one_of([-1, -1, 1])]]
    if way == "single" and dice.chance(0.15):
        values = np.abs(values.cumsum(axis=0) - dice.between(0, 0.5) * values.sum()) + 0.3
    values *= dice.rng.random(values.shape) > dice.one_of([0, 0, 0, 0.15])
    if way in ("single", "grouped") and dice.chance(0.2):
        values -= 0.4 * values.max()
    lows = _feet(values, way)
    least, most = min(lows.min(), (lows + values).min()), max((lows + values).max(), 1e-3)
    reach = (1 if plot.bare or way == "full" else dice.between(0.7, 1)) / (most - least + 1e-6)
    lows, highs = (lows - least) * reach, (lows + values - least) * reach

    span = dice.between(0.35, 0.93) / len(places)
    if plot.bare and plot.sideways and dice.chance(0.35):  # The rows fall into groups.
        places = places + np.cumsum(dice.rng.random(len(places)) < 0.3) * dice.between(0.3, 1.2) / len(places)
        span, places = span / (places[-1] + places[0]), places / (places[-1] + places[0])
    width = span / series if way == "grouped" else span
    thinner = dice.one_of([1, 1, 0.85]) if way == "grouped" else 1
    edge = dice.one_of([None, None, None, pen.ink, pen.paper])
    hatch, each_its_own = dice.whole(3, 13) * dice.chance(0.18), series == 1 and dice.chance(0.3)
    errors = way in ("single", "grouped") and not plot.bare and dice.chance(0.3)
    prints = (plot.bare or dice.chance(0.15)) and width * min(
        plot.box.width, plot.box.height
    ) > 0.6 * pen.size
    hollow, inside = (
        edge == pen.ink and dice.chance(0.4),
        way not in ("single", "grouped") or dice.chance(0.3),
    )
    for row, column in np.ndindex(values.shape):
        place = places[row] + (way == "grouped") * (column - (series - 1) / 2) * width
        low, high = lows[row, column], highs[row, column]
        fill = pen.paper if hollow and not column else pen.colour(row if each_its_own else column)
        if values[row, column]:
            pen.sheet.bar(plot.block(place, width * thinner, low, high), fill, edge, hatch and hatch + column)
        if errors:
            error = dice.between(0.01, 0.1)
            plot.whisker(place, high - error * (hatch % 2 == 0), high + error, width / 2.5)
        if prints and (not inside or high - low > 0.06):
            ((x, y),) = plot.points(place, (low + high) / 2 if inside else high)
            ahead = (0, 0) if inside else (1.5 * pen.size, 0) if plot.sideways else (0, -0.7 * pen.size)
            pen.write(
                x + ahead[0], y + ahead[1], pen.number(), ink=pen.paper if inside and column % 2 else ()
            )
    if not plot.sideways and dice.chance(0.03):
        pen.sheet.line(plot.points(places, dice.rng.uniform(0.4, 0.9, len(places))), pen.colour(7), 2)
    return places


def _feet(values: Floats, way: str) -> Floats:
    """Where each bar begins. Those of a full stack are scaled to fill it."""
    if way in ("single", "grouped"):
        return np.zeros_like(values)
    if way == "columns":
        widths = 1.25 * values.max(axis=0)
        return np.zeros_like(values) + widths.cumsum() - widths
    if way == "full":
        values /= values.sum(axis=1, keepdims=True) + 1e-6
    feet = values.cumsum(axis=1) - values
    return feet - feet[:, [values.shape[1] // 2]] if way == "diverging" else feet


def draw_histogram(plot: Plot) -> None:
    pen, dice = plot.pen, plot.pen.dice
    bins, series = round(np.exp(dice.between(1.7, 4.4))), dice.one_of([1, 1, 1, 2, 2, 3])
    margin, outline = dice.one_of([0, 0.04, 0.05, 0.15]), dice.chance(0.15)
    edges = np.linspace(margin, 1 - margin, bins + 1)
    rim = dice.one_of([None, pen.ink, pen.paper]) if bins < 45 else None
    for each in range(series):
        centre, spread = dice.between(0.1, 0.8), dice.between(0.06, 0.3)
        density = np.exp(-(np.abs((edges[1:] - centre) / spread) ** 2) / 2)
        if dice.chance(0.3):
            density = np.exp(-edges[1:] / spread) * edges[1:] ** dice.one_of([0, 0, 0.5, 1])
        counts = dice.rng.poisson(density / density.max() * dice.one_of([10, 40, 400]))
        heights = counts / max(counts.max(), 1) * dice.between(0.55 if each else 0.8, 0.98)
        steps = plot.points(edges.repeat(2), np.pad(heights.repeat(2), 1))
        if outline:
            pen.sheet.line(steps, pen.colour(each), dice.whole(1, 2), is_mark=True)
        else:
            pen.sheet.polygon(steps, pen.colour(each), 1 if series == 1 else 0.55, is_mark=True)
        for left, height in zip(edges, heights, strict=False) if rim and not outline else ():
            width = edges[1] - edges[0]
            pen.sheet.rectangle(plot.block(left + width / 2, width, 0, height), None, rim)
        if dice.chance(0.2):
            curve = density / density.max() * 0.9 * heights.max()
            pen.sheet.line(plot.points(edges[1:], curve), pen.colour(each + dice.whole(0, 3)), 2)


def draw_boxes(plot: Plot) -> Floats:
    pen, dice = plot.pen, plot.pen.dice
    places, series = plot.slots(14), dice.one_of([1, 1, 1, 2, 3])
    width = dice.between(0.3, 0.85) / len(places) / series
    hollow, own, dash = dice.chance(0.4), dice.chance(0.5), dice.one_of([0, 0, 4])
    cap, jitter, spread = dice.one_of([0, 0.4, 0.5, 1]) * width, dice.chance(0.2), dice.between(0.04, 0.16)
    for row, column in np.ndindex(len(places), series):
        place, colour = places[row] + (column - (series - 1) / 2) * width, pen.colour(column + own * row)
        levels = dice.rng.uniform(0.2, 1.4, 5).cumsum() * spread
        levels += dice.between(0.25, 0.75) - levels[2]
        plot.whisker(place, levels[0], levels[4], cap, dash)
        box = plot.block(place, 0.9 * width, levels[1], levels[3])
        pen.sheet.bar(box, pen.paper if hollow else colour, colour if hollow and own else pen.ink)
        median = plot.points([place - 0.45 * width, place + 0.45 * width], levels[2])
        pen.sheet.line(median, pen.ink, 1 + hollow * bool(dash))
        strays = dice.rng.normal(levels[2], spread * (1 if jitter else 3), 20 if jitter else dice.whole(0, 3))
        aside = dice.rng.normal(0, jitter * width / 6, len(strays))
        pen.sheet.dots(plot.points(place + aside, strays), 0.2 * pen.size, pen.ink, hollow=hollow)
    return places


def draw_violins(plot: Plot) -> Floats:
    pen, dice = plot.pen, plot.pen.dice
    places, along = plot.slots(8), np.linspace(0, 1, 25)
    for row, place in enumerate(places):
        girth = np.sin(np.pi * along ** dice.between(0.5, 2)) ** 2 * dice.between(0.2, 0.45) / len(places)
        levels = dice.between(0, 0.3) + along * dice.between(0.4, 0.7)
        outline = plot.points(np.r_[place - girth, place + girth[::-1]], np.r_[levels, levels[::-1]])
        pen.sheet.polygon(outline, pen.colour(row), is_mark=True)
        plot.whisker(place, levels[5], levels[-6], 0)
    return places
