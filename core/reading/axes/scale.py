"""An axis of values: a straight line fitted through its ticks, which a misread one does not bend."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median, mode

import numpy as np
from numpy.typing import NDArray

from ...charts.geometry import Rectangle
from ..masks import Floats
from ..numbers import decimal_point, parse_number, unit_of
from ..ocr.text import Text
from ..page import Page
from ..table import Estimate
from .rows import (
    Anchor,
    AxisLabel,
    Side,
    distances,
    is_level,
    is_slanted,
    outside,
    parted,
    place_of,
    rows_of,
    span,
)
from .ruling import ruled_places

_RULED, _UNRULED = 0.2, 0.08
"""How far all ticks may be off together: in pixels at their lines, in sizes of the font at their labels."""
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--", "^ ")
_NOTE = re.compile(r"(?:(?:[1l]e|[×xX]10)(?P<power>-?\d\d?))?(?P<offset>[+-][\d.]+e-?\d+)?")


@dataclass(frozen=True)
class Scale:
    side: Side
    ticks: list[AxisLabel]
    """Those that fit, each at the pixel of its value."""
    unit: str
    """How it prints a number: "{}%", "${}"."""
    logarithmic: bool
    confidence: float
    """That it is a scale, and was not misread by a factor or a sign."""
    texts: list[Text]
    """All that belongs to it."""
    slope: float
    intercept: float
    """Of the value, or of its logarithm, over the pixel."""
    error: float
    """In pixels, among its ticks."""

    def __call__(self, pixel: float, error: float = 0.3) -> Estimate:
        """The value at a place, which is itself known to within `error` pixels."""
        first, last = self.ticks[0].place, self.ticks[-1].place
        beyond = max(1, abs(2 * pixel - first - last) / (last - first))
        value = self.slope * pixel + self.intercept
        doubt = abs(self.slope) * math.hypot(error, self.error * beyond)
        if not self.logarithmic:
            return Estimate(value, doubt)
        value = 10 ** min(value, 300)
        return Estimate(value, value * doubt * math.log(10))

    @property
    def rising(self) -> bool:
        """Whether values grow upwards or to the right, as they nearly always do."""
        return (self.slope > 0) == is_level(self.side)


@dataclass(frozen=True)
class _Fit:
    texts: list[Text]
    places: Floats
    heights: Floats
    """The values, or their logarithms."""
    logarithmic: bool
    confidence: float


def read_scale(page: Page, side: Side, plot: Rectangle, ignore: Sequence[Text] = ()) -> Scale | None:
    texts = outside(page.texts_but(ignore), side, plot)
    low, high = span(plot, side)
    found = []
    for rank, row in enumerate(rows_of([text for text in texts if _may_be_tick(text)], side, plot)):
        row = parted(page, row) if is_level(side) else row
        fit = _best_fit(row, side)
        if fit and fit.places[0] < high and fit.places[-1] > low:
            found.append((fit.confidence * min(len(fit.texts), 4) * 0.9**rank, fit, row))
    if not found:
        return None
    _, fit, row = max(found, key=lambda each: each[0])
    size = median(text.size for text in fit.texts)
    inner = min(distances(text.box, side, plot)[0] for text in fit.texts)
    ruled = ruled_places(page, side, plot, fit.places, size, inner)
    places = fit.places if ruled is None else ruled
    note, factor, offset = _note(page.texts_but([*ignore, *row]), side, fit)
    heights = fit.heights if fit.logarithmic else fit.heights * factor + offset
    known = np.isfinite(places)
    pixels_a_unit, origin = np.polyfit(heights[known] - heights[0], places[known], 1).tolist()
    fitted = origin + pixels_a_unit * (heights - heights[0])
    scatter = math.sqrt(np.nansum((places - fitted) ** 2) / max(1, known.sum() - 2) / known.sum())
    step = np.diff(fitted).max()
    labels = [text for text in row if fitted[0] - 1.3 * step < place_of(text, side) < fitted[-1] + 1.3 * step]
    together = _UNRULED * size * (4 if is_slanted(fit.texts[0]) else 1) if ruled is None else _RULED
    return Scale(
        side,
        [AxisLabel(place, text) for place, text in zip(fitted.tolist(), fit.texts, strict=True)],
        mode(unit_of(text.text) for text in sorted(fit.texts, key=lambda text: -len(text.text))),
        fit.logarithmic,
        fit.confidence,
        labels + note,
        1 / pixels_a_unit,
        float(heights[0]) - origin / pixels_a_unit,
        math.hypot(scatter, together),
    )


def _may_be_tick(text: Text) -> bool:
    return any(map(str.isdecimal, text.text)) or len(text.text) <= 3


def _best_fit(row: list[Text], side: Side) -> _Fit | None:
    """Of the ways to take the labels, the one that puts most of them on a straight line."""
    point = decimal_point([text.text for text in row])
    texts = [re.sub(r"^[Oo](?=\W*$|[kKMBm]$|bn$)", "0", text.text) for text in row]
    numbers = [parse_number(text, point=point) for text in texts]
    values = np.array([number.value if number else np.nan for number in numbers])
    # A raised exponent is read as more digits: 10, 100, 1000 as "101", "102", "103".
    powers = [re.fullmatch(r"(?:([1-9])[×xX])?10(-?\d\d?)", text.text.translate(_RAISED)) for text in row]
    exponents = np.array([int(m[2]) + math.log10(int(m[1] or 1)) if m else np.nan for m in powers])
    ways = [(values, False), (np.log10(np.where(values > 0, values, np.nan)), True)]
    if _are_powers(row, exponents):
        ways = [(exponents, True)]
    anchors: list[Anchor] = ["end", "middle"] if is_slanted(row[0]) else ["end"]
    fits = [
        _fit(row, np.array([place_of(text, side, anchor) for text in row]), heights, logarithmic)
        for heights, logarithmic in ways
        for anchor in anchors
    ]
    return max(filter(None, fits), key=lambda fit: len(fit.texts) - 0.5 * fit.logarithmic, default=None)


def _are_powers(row: list[Text], exponents: Floats) -> bool:
    """Three digits are more than twice as wide as they are high, unless the last is small and raised."""
    tens = [text for text, exponent in zip(row, exponents, strict=True) if np.isfinite(exponent)]
    if len(tens) < max(2, 0.6 * len(row)):
        return False
    marked = any(not text.text.isdecimal() for text in tens)
    return marked or (len(tens) >= len(row) - 1 and median(text.length / text.height for text in tens) < 1.95)


def _fit(row: list[Text], places: Floats, heights: Floats, logarithmic: bool) -> _Fit | None:
    size = median(text.size for text in row)
    best, least = np.zeros(len(row), np.bool_), 0.0
    for one, other in combinations(np.flatnonzero(np.isfinite(heights))[:40], 2):
        if heights[one] != heights[other] and places[other] - places[one] > 0.7 * size:
            slope = (places[other] - places[one]) / (heights[other] - heights[one])
            off = abs(places[one] + slope * (heights - heights[one]) - places)
            fitting = off < max(1.5, 0.3 * size)
            if (fitting.sum(), -off[fitting].sum()) > (best.sum(), -least):
                best, least = fitting, off[fitting].sum()
    if best.sum() < 2:
        return None
    texts = [text for text, fits in zip(row, best, strict=True) if fits]
    if (np.diff(places[best]) < 0.5 * size).any():
        return None
    if len(texts) == 2 == len({"%" in text.text for text in texts}) and heights[best].all():
        return None  # A printed value above a year.
    return _Fit(texts, places[best], heights[best], logarithmic, _confidence(row, places, heights, best))


def _confidence(row: list[Text], places: Floats, heights: Floats, fitting: NDArray[np.bool_]) -> float:
    """Any two numbers lie on a line. More do so by design, unless clearly read ones stand against them."""
    sure, count = np.array([text.confidence for text in row]), int(fitting.sum())
    first, last = places[fitting][[0, -1]]
    step = np.diff(places[fitting]).max()
    near = (places > first - 1.5 * step) & (places < last + 1.5 * step)
    against = float(sure[~fitting & near & np.isfinite(heights)].sum())
    if count == 2:
        # Nor do two show whether the scale is logarithmic, unless it cannot be, or that would change little.
        low, high = sorted(heights[fitting])
        plain = low <= 0 or high < 1.5 * low
        return (0.92 if plain else 0.7) * float(sure[fitting].prod() * 0.3**against)
    # The labels at either end are often pushed inwards, so one of many counts for little.
    return (0.98 if count == 3 else 0.998) * max(0, 1 - (against / count) ** 2 * 1.5)


def _note(texts: list[Text], side: Side, fit: _Fit) -> tuple[list[Text], float, float]:
    """The "1e6", "×10⁶" or "+2.5e3" at the end of an axis, and the factor and offset that it gives."""
    end = fit.texts[-1 if is_level(side) else 0]
    reach = np.diff(fit.places).max() + 4 * end.size
    for text in texts:
        match = _NOTE.fullmatch(text.text.translate(_RAISED))
        along, across = abs(text.x - end.x), abs(text.y - end.y)
        if not is_level(side):
            along, across = across, along
        if match and along < reach and across < 4 * end.size + text.length / 2:
            offset = parse_number(match["offset"] or "0")
            return [text], 10.0 ** int(match["power"] or 0), offset.value if offset else 0
    return [], 1, 0
