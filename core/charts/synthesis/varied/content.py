"""Makes up what a varied chart says: its labels, numbers and words."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...chart import Chart, ChartType, Series
from ...dice import Dice
from . import words
from .labels import LabelSet, names, ranges, steps
from .notation import Notation

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Content:
    chart: Chart
    """Its title and the names of its axes are empty where the picture has none."""
    notation: Notation
    stepped: bool
    """Whether the places follow in even steps, so that some may go without a label."""
    series_name: str
    """What several series or slices are, for the head of a legend."""
    subtitle: str
    source: str

    @property
    def several(self) -> bool:
        """Whether there are several series, each with a value at every place."""
        return bool(self.chart.categories)

    @property
    def places(self) -> list[str]:
        """The labels along the axis, or round the pie."""
        return self.chart.categories or self.chart.labels

    @property
    def rows(self) -> Values:
        """(series, places): one row, unless there are several series."""
        values = np.array([series.values for series in self.chart.series])
        return values if self.several else values.T


def make_content(type: ChartType, dice: Dice, grouped: bool = False) -> Content:
    """`grouped` gives bars several series, side by side or stacked."""
    lines = type in ("line", "dot_line")
    several, stacked = grouped or (lines and dice.chance(0.55)), grouped and dice.chance(0.5)
    places = _places(type, grouped, dice)
    count = dice.weighted({2: 4, 3: 4, 4: 3, 5: 1.5, 6: lines, 7: lines / 2}) if several else 1
    signed = type != "pie" and not stacked and dice.chance(0.15)
    rows = _shapes(type, count, places, dice)
    if signed:
        rows -= rows.min() + dice.between(0.15, 0.6) * np.ptp(rows)
    measure, notation, largest = _measure(signed, dice)
    whole = type == "pie" and notation.suffix == "%"
    rows *= 100 / rows.sum() if whole else largest / np.abs(rows).max()
    table = [[notation.rounded(value) for value in row] for row in rows.tolist()]

    if several:
        legend = names(count, dice, longest=22, besides=places.name)
        if grouped and not places.stepped and dice.chance(0.4):
            legend = LabelSet("Year", [str(2019 + place) for place in range(count)], True)
        x = [float(place) for place in range(len(places.texts))] if lines else []
        chart = Chart(type, list(map(Series, legend.texts, table)), x, places.texts, stacked)
    else:
        legend = places
        chart = Chart(type, [Series(text, [n]) for text, n in zip(places.texts, table[0], strict=True)])

    subject = measure.split(" (")[0]
    blanks = {"measure": subject, "lower": subject.lower(), "group": places.name.lower()}
    blanks |= {"year": str(dice.whole(2012, 2030)), "number": str(dice.whole(2, 9))}

    def sometimes(share: float, forms: tuple[str, ...]) -> str:
        return dice.one_of(forms).format_map(blanks) if dice.chance(share) else ""

    chart = replace(chart, title=sometimes(0.75, words.TITLES))
    if type != "pie":
        value_name, category_name = sometimes(0.55, (measure,)), sometimes(0.35, (places.name,))
        chart = replace(chart, value_name=value_name, category_name=category_name)
    subtitle = sometimes(0.3 if chart.title else 0, words.SUBTITLES)
    return Content(chart, notation, places.stepped, legend.name, subtitle, sometimes(0.35, words.SOURCES))


def _places(type: ChartType, grouped: bool, dice: Dice) -> LabelSet:
    if type in ("line", "dot_line"):
        count = dice.whole(5, 14) if dice.chance(0.6) else dice.whole(15, 40 if type == "line" else 24)
        return steps(count, dice)
    if type == "pie" or grouped:
        count = dice.weighted({2: 1, 3: 3, 4: 4, 5: 4, 6: 3, 7: 2, 8: 1})
    else:
        count = dice.whole(*dice.weighted({(2, 7): 5, (8, 14): 3, (15, 30): 2}))
    stepped = {"vertical_bar": 4, "horizontal_bar": 1.2, "pie": 0.6}[type]
    make = dice.weighted({"names": 6, "steps": stepped, "ranges": 1 if count <= 9 else 0})
    return names(count, dice) if make == "names" else (steps if make == "steps" else ranges)(count, dice)


def _shapes(type: ChartType, count: int, places: LabelSet, dice: Dice) -> Values:
    """Positive, and of no particular size. Nothing keeps two values apart."""
    length = len(places.texts)
    if places.stepped and type != "pie":
        rows = np.array([_course(length, dice) for _ in range(count)])
        return np.asarray(np.interp(rows, (rows.min(), rows.max()), (dice.between(0.04, 0.8), 1)))
    rows = dice.rng.lognormal(0, dice.between(0.15, 0.75 if type == "pie" else 1), (count, length))
    rows = np.maximum(rows, rows.max() * (0.08 if type == "pie" or count > 1 else 0.02))
    if dice.chance(0.15):  # A near tie, which a caption must leave alone unless the values are printed.
        one, other = dice.some_of(range(length), 2)
        rows[0, one] = rows[0, other] * dice.between(0.985, 1.015)
    return -np.sort(-rows) if count == 1 and dice.chance(0.5) else rows


def _course(length: int, dice: Dice) -> Values:
    time = np.linspace(0, 1, length)
    match dice.weighted({"walk": 4, "trend": 3, "growth": 1.5, "peak": 1.5, "seasons": 1}):
        case "walk":
            shape = dice.rng.normal(size=length).cumsum()
        case "trend":
            shape = time * dice.one_of([1, 1, -1])
        case "growth":
            shape = np.exp(time * dice.between(1, 4) * dice.one_of([1, 1, -1]))
        case "peak":
            shape = (time - dice.between(0.25, 0.75)) ** 2 * dice.one_of([1, -1, -1])
        case _:
            shape = np.sin(time * dice.between(4, 4 + length / 2) + dice.between(0, 6))
    shape = (shape - shape.mean()) / np.ptp(shape) + dice.rng.normal(0, dice.between(0, 0.12), length)
    return np.asarray(dice.between(0, 1) + dice.between(0.15, 0.8) * shape)


def _measure(signed: bool, dice: Dice) -> tuple[str, Notation, float]:
    """Its name, how it is written, and its largest value."""
    thousands, point = dice.weighted({(",", "."): 5, ("", "."): 3, (" ", "."): 1.5, (" ", ","): 0.5})
    kind = dice.weighted({"money": 2.5, "count": 2.5, "share": 3, "amount": 2})
    lists = {"money": words.MONEY, "count": words.COUNTS, "share": words.SHARES, "amount": words.AMOUNTS}
    name = dice.one_of(words.CHANGES if signed else lists[kind])
    if kind == "share":
        return name, Notation(dice.whole(0, 1), suffix="%", point=point), dice.between(25, 98)
    largest = 10 ** dice.between(*{"money": (0.7, 4), "count": (1.7, 5.3), "amount": (-0.2, 3.3)}[kind])
    decimals = 0 if kind == "count" or largest > 300 else 2 if largest < 8 else 1
    notation = Notation(decimals, thousands=thousands, point=point)
    if kind == "money" and dice.chance(0.4):
        currency = dice.one_of(["million euros", "billion U.S. dollars", "thousand GBP"])
        return f"{name} in {currency}", notation, largest
    if kind == "money":
        notation = replace(notation, prefix=dice.one_of("$$$€£"))
    if kind != "amount" and largest < 900 and dice.chance(0.5):
        suffix, unit = dice.one_of([("k", 1e3), ("K", 1e3), ("M", 1e6), ("M", 1e6), ("bn", 1e9)])
        notation = replace(notation, suffix=suffix, unit=unit)
    return name, notation, largest * notation.unit
