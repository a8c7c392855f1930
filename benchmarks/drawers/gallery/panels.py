"""Makes up a panel in each style."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from capt.core.charts.dice import Dice
from capt.core.charts.synthesis.varied import words
from capt.core.charts.synthesis.varied.labels import LabelSet, names, steps
from capt.core.reading.table import BOX_LEVELS

from .figure import Note, Panel, Series

_OPINIONS = [
    ("Oppose", "Favor"),
    ("Worse", "Better"),
    ("Men", "Women"),
    ("Very bad", "Bad", "Good", "Very good"),
    ("Never", "Rarely", "Often", "Always"),
]


@dataclass(frozen=True)
class Brief:
    plan: Dice
    """Throws the same for panels that are alike, and so settles their words and their looks."""
    rng: np.random.Generator
    """Gives the numbers."""
    letters: int
    """How many fit across the plot."""
    small: bool

    def count(self, least: int, most: int) -> int:
        return self.plan.whole(least, max(least, round(0.6 * most)) if self.small else most)

    def names(self, least: int, most: int, longest: int = 12, besides: str = "") -> LabelSet:
        return names(self.count(least, most), self.plan, min(longest, 9) if self.small else longest, besides)

    def series_names(self, least: int, most: int, labels: LabelSet) -> list[str]:
        texts = self.names(least, most, besides=labels.name).texts
        return texts if len(texts) > 1 else [""]

    def measure(self) -> tuple[str, float]:
        """Its name, and about its largest value."""
        name = self.plan.one_of([*words.AMOUNTS, *words.COUNTS])
        return name, self.plan.one_of([40, 90, 300, 800, 5000] + [2, 8] * (name in words.AMOUNTS))

    def panel(self, chart_type, labels: LabelSet, series: list[Series], measure: str, **rest) -> Panel:
        """Thins or turns the labels until they fit."""
        count, longest = len(labels.texts), max(map(len, labels.texts))
        crowding = 0 if rest.get("level") else (longest + 2) * count / self.letters
        every = next(n for n in (1, 2, 3, 5, 10, 20, 50) if n >= crowding)
        thinned = labels.stepped and (count >= 3 * every or every == 1)
        return Panel(
            chart_type,
            labels.texts,
            series,
            category_name=labels.name if self.plan.chance(0.4) else "",
            value_name=measure,
            ticks=list(range(0, count, every if thinned else math.ceil(3.5 * count / self.letters))),
            angle=self.plan.one_of([45, 45, 90]) if crowding > 1 and not thinned else 0,
            **{"legend": len(series) > 1} | rest,
        )


def _rounded(values, top: float) -> np.ndarray:
    return np.round(values, 2 if top < 5 else 1 if top < 50 else 0)


def _series(name: str, values, x: Sequence[float] | None = None, low=0.0, spread=()) -> Series:
    values = np.asarray(values, float)
    x, low = np.arange(len(values)) if x is None else x, np.zeros_like(values) + low
    return Series(name, *(np.asarray(each).tolist() for each in (values, x, low, low + values, spread)))


def _stack(texts: Sequence[str], rows: np.ndarray, base=0.0) -> list[Series]:
    lows = base + rows.cumsum(axis=0) - rows
    return [_series(name, row, low=low) for name, row, low in zip(texts, rows, lows, strict=True)]


def _shares(brief: Brief, parts: int, count: int) -> np.ndarray:
    """Columns of whole percentages that sum to 100, each large enough to be printed in its mark."""
    odds = brief.rng.dirichlet([2] * parts, count)
    return 8 + brief.rng.multinomial(100 - 8 * parts, odds).T


def _print_values(panel: Panel, axis: bool) -> Panel:
    within = panel.arrangement in ("stacked", "diverging")
    side = "within" if within else "right" if panel.level else "above"
    notes = [
        Note(x, (low + high) / 2 if within else high, f"{value:g}{panel.suffix}", number, side)
        for number, each in enumerate(panel.series)
        for x, low, high, value in zip(each.x, each.low, each.high, each.values, strict=True)
    ]
    least, most = min(min(each.low) for each in panel.series), max(max(each.high) for each in panel.series)
    limits = (1.03 * least, (1.03 if within else 1.17) * most)
    return replace(panel, notes=notes, value_axis=axis, limits=limits)


def bars(brief: Brief, most_series=1, tiny=False, errors=False, printed=False, hatched=False) -> Panel:
    plan, several = brief.plan, most_series > 1
    level = not errors and plan.chance(0.45)
    labels = brief.names(3, 5 if several else 10, 24 if level else 11)
    if not level and plan.chance(0.3):
        labels = steps(len(labels.texts), plan)
    texts = brief.series_names(1 if errors or printed else 2, most_series, labels) if several else [""]
    (measure, top), suffix = brief.measure(), ""
    if printed or plan.chance(0.25):
        measure, top, suffix = plan.one_of(words.SHARES), 80, "%"
    rows = _rounded(top * brief.rng.uniform(0.15, 1, (len(texts), len(labels.texts))), top)
    if tiny and not brief.small:
        rows[0, brief.rng.integers(len(labels.texts))] = _rounded(top * plan.one_of([0, 0.008]), top)
    if not (several or labels.stepped) and plan.chance(0.5):
        rows = -np.sort(-rows)
    thickness = plan.between(0.65, 0.85) / len(texts)
    series = [
        _series(
            name,
            row,
            x=np.arange(len(row)) + (number - (len(texts) - 1) / 2) * thickness,
            spread=row * brief.rng.uniform(0.05, 0.2, len(row)) if errors else (),
        )
        for number, (name, row) in enumerate(zip(texts, rows, strict=True))
    ]
    panel = brief.panel(
        "horizontal_bar" if level else "vertical_bar",
        labels,
        series,
        measure,
        arrangement="grouped" if len(series) > 1 else "single",
        level=level,
        thickness=thickness,
        suffix=suffix,
        hatched=hatched,
    )
    fits = rows.size * 7 < brief.letters
    return (
        _print_values(panel, not printed) if printed or (fits and not errors and plan.chance(0.3)) else panel
    )


def stacked(brief: Brief) -> Panel:
    plan = brief.plan
    level, (measure, top) = plan.chance(0.5), brief.measure()
    labels = brief.names(3, 8, 20) if level else steps(brief.count(4, 9), plan)
    texts = brief.series_names(2, 5, labels)
    kind = "horizontal_bar" if level else "vertical_bar"
    panel = partial(brief.panel, kind, labels, arrangement="stacked", level=level)
    if plan.chance(0.5):
        rows = _rounded(top * brief.rng.uniform(0.08, 0.6, (len(texts), len(labels.texts))), top)
        return panel(_stack(texts, rows), measure)
    shares = panel(_stack(texts, _shares(brief, len(texts), len(labels.texts))), "Share (%)")
    return _print_values(shares, plan.chance(0.5))


def diverging(brief: Brief) -> Panel:
    labels, texts = brief.names(4, 9, 22), brief.plan.one_of(_OPINIONS)
    rows = _shares(brief, len(texts), len(labels.texts)) - brief.rng.integers(2, size=len(labels.texts))
    series = _stack(texts, rows, base=-rows[: len(texts) // 2].sum(axis=0))
    panel = brief.panel("horizontal_bar", labels, series, "Share (%)", arrangement="diverging", level=True)
    return _print_values(panel, axis=False)


def _walks(brief: Brief, lines: int, count: int) -> np.ndarray:
    """Within about 0 to 1. They start apart and end apart, so that each can be named there."""
    rng, levels = brief.rng, np.linspace(0.2, 0.9, max(lines, 3))
    starts, ends = (rng.permutation(levels)[:lines] + rng.uniform(-0.035, 0.035, lines) for _ in range(2))
    walks = rng.normal(0, 0.17 / count**0.5, (count, lines)).cumsum(axis=0)
    return (np.linspace(starts, ends, count) + walks - np.linspace(walks[0], walks[-1], count)).T.clip(0.04)


def lines(brief: Brief, least=2, most=5, bands=False, late=False, log=False) -> Panel:
    plan, labels, (measure, top) = brief.plan, steps(brief.count(6, 22), brief.plan), brief.measure()
    texts = brief.series_names(least, most, labels)
    walks = _walks(brief, len(texts), len(labels.texts))
    rows = np.round(10 ** (0.5 + 3.5 * walks), 1) if log else _rounded(top * walks, top)
    series = []
    for number, (name, row) in enumerate(zip(texts, rows, strict=True)):
        first = int(brief.rng.integers(2, len(row) - 2)) if late and number % 2 else 0
        spread = np.minimum(row, top * brief.rng.uniform(0.04, 0.07, len(row))) if bands else ()
        series.append(_series(name, row[first:], range(first, len(row)), spread=spread))
    return brief.panel("dot_line" if plan.chance(0.35) else "line", labels, series, measure, log=log)


def named_ends(brief: Brief) -> Panel:
    panel = lines(brief)
    notes = [Note(s.x[-1], s.high[-1], s.name, n, "right") for n, s in enumerate(panel.series)]
    room = (max(len(note.text) for note in notes) + 3) / brief.letters
    last = len(panel.labels) - 1
    ticks = panel.ticks[:: 1 if panel.angle or len(panel.ticks) < 5 else 2]
    return replace(panel, notes=notes, legend=False, ticks=ticks, reach=(-0.4, last / (1 - room)))


def dated(brief: Brief) -> Panel:
    first, (measure, top) = brief.plan.whole(1995, 2015), brief.measure()
    days = [f"{first + month // 12}-{month % 12 + 1:02}-01" for month in range(brief.plan.whole(50, 130))]
    texts = brief.series_names(1, 3, LabelSet("Date", days, True))
    series = list(map(_series, texts, _rounded(top * _walks(brief, len(texts), len(days)), top / 10)))
    return Panel("line", days, series, value_name=measure, axis="dates", legend=len(series) > 1)


def slope(brief: Brief) -> Panel:
    year, texts = brief.plan.whole(1995, 2015), brief.names(3, 6).texts
    labels = LabelSet("Year", [str(year), str(year + brief.plan.whole(1, 10))], True)
    series = list(map(_series, texts, np.round(90 * _walks(brief, len(texts), 2))))
    notes = [Note(0, s.high[0], f"{s.name}  {s.high[0]:g}%", n, "left") for n, s in enumerate(series)]
    notes += [Note(1, s.high[1], f"{s.high[1]:g}%", n, "right") for n, s in enumerate(series)]
    panel = brief.panel("dot_line", labels, series, brief.plan.one_of(words.SHARES), legend=False)
    return replace(panel, notes=notes, reach=(-0.7, 1.3), value_axis=False, suffix="%")


def areas(brief: Brief, least=1, most=1) -> Panel:
    labels, (measure, top) = steps(brief.count(7, 24), brief.plan), brief.measure()
    texts = brief.series_names(least, most, labels)
    walks = np.concatenate([_walks(brief, 1, len(labels.texts)) for _ in texts])
    rows = _rounded(top * walks.clip(0.12), top)
    arrangement = "stacked" if len(texts) > 1 else "single"
    return brief.panel("area", labels, _stack(texts, rows), measure, arrangement=arrangement)


def pie(brief: Brief) -> Panel:
    labels, plan = brief.names(3, 6), brief.plan
    series = [_series("", _shares(brief, len(labels.texts), 1)[:, 0])]
    legend, hole = plan.chance(0.5) and not brief.small, plan.one_of([0, 0, 0.45])
    return Panel("pie", labels.texts, series, labels.name, "Share", legend=legend, hole=hole, suffix="%")


def scatter(brief: Brief) -> Panel:
    plan, rng, (measure, top) = brief.plan, brief.rng, brief.measure()
    across = plan.one_of([name for name in words.AMOUNTS if name != measure])
    span, count = plan.one_of([1, 10, 60, 500]), plan.one_of([8, 14, 25, 50, 150])
    tie, series = rng.choice([-0.95, -0.7, 0, 0.7, 0.95]), []
    for name in brief.series_names(1, 3, LabelSet(across, [], False)):
        x = rng.normal(rng.uniform(-0.7, 0.7), 1, count)
        y = tie * x + (1 - tie**2) ** 0.5 * rng.normal(0, 1, count)
        series.append(_series(name, np.round(top * (4 + y) / 7, 3), np.round(span * (4.5 + x) / 8, 4)))
    return Panel("scatter", [], series, across, measure, axis="numbers", legend=len(series) > 1)


def histogram(brief: Brief) -> Panel:
    plan, rng, count = brief.plan, brief.rng, brief.count(8, 24)
    edges = plan.one_of([0.1, 0.5, 1, 2, 5, 10, 50]) * (plan.one_of([0, 0, 5, 10]) + np.arange(count + 1))
    sample = rng.beta(*rng.uniform(1.3, 5, 2), plan.one_of([150, 600, 3000]))
    series = [_series("", np.histogram(sample, count)[0], (edges[1:] + edges[:-1]) / 2)]
    labels = [f"{low:g} to {high:g}" for low, high in pairwise(edges)]
    axes = plan.one_of(words.AMOUNTS), plan.one_of(["Count", "Frequency", "Number of samples"])
    return Panel("histogram", labels, series, *axes, axis="numbers", thickness=float(edges[1] - edges[0]))


def boxes(brief: Brief) -> Panel:
    labels, (measure, top), rng = brief.names(3, 7), brief.measure(), brief.rng
    count = len(labels.texts)
    gaps = rng.uniform([0.2, 0.06, 0.04, 0.04, 0.06], [0.5, 0.2, 0.12, 0.12, 0.2], (count, 5))
    levels = _rounded(top * gaps.cumsum(axis=1).T, top)
    outliers = [(x, float(levels[-1, x] + top * rng.uniform(0.04, 0.2))) for x in range(count)]
    looks = {"level": brief.plan.chance(0.25), "thickness": brief.plan.between(0.45, 0.75), "legend": False}
    series = list(map(_series, BOX_LEVELS, levels))
    return brief.panel("box", labels, series, measure, outliers=outliers[:: rng.integers(2, 5)], **looks)


def heat_map(brief: Brief) -> Panel:
    labels, (measure, top) = steps(brief.count(4, 8), brief.plan), brief.measure()
    texts = brief.names(3, 8).texts
    rows = _rounded(top * brief.rng.uniform(0.1, 1, (len(texts), len(labels.texts))), top)
    notes = [Note(x, y, f"{value:g}", y, "within") for (y, x), value in np.ndenumerate(rows)]
    printed = brief.plan.chance(0.5) and not brief.small
    series = list(map(_series, texts, rows))
    narrow = replace(brief, letters=brief.letters - 12)
    return narrow.panel("heat_map", labels, series, measure, legend=False, notes=notes * printed)


STYLES: dict[str, Callable[[Brief], Panel]] = {
    "bar": partial(bars, tiny=True),
    "grouped": partial(bars, most_series=4),
    "stacked": stacked,
    "diverging": diverging,
    "hatched": partial(bars, most_series=3, hatched=True),
    "errors": partial(bars, most_series=3, errors=True),
    "printed": partial(bars, most_series=2, printed=True),
    "lines": lines,
    "ends": named_ends,
    "bands": partial(lines, least=1, most=3, bands=True),
    "late": partial(lines, late=True),
    "log": partial(lines, least=1, most=4, log=True),
    "dates": dated,
    "slope": slope,
    "area": areas,
    "stacked_area": partial(areas, least=2, most=5),
    "pie": pie,
    "scatter": scatter,
    "histogram": histogram,
    "box": boxes,
    "heat_map": heat_map,
}
