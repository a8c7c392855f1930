"""An axis of values: which row of numbers it is, and the value at each pixel."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, mode

import numpy as np

from ...charts.geometry import Rectangle
from ..numbers import parse_number, unit_of
from ..ocr.text import Text
from ..page import Page
from ..table import Estimate
from .rows import (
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
from .ticks import Fit, best_fit

_RULED, _UNRULED = 0.2, 0.08
"""How far all ticks may be off together: in pixels at their lines, in sizes of the font at their labels."""
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--", "^ ")
_NOTE = re.compile(r"(?:(?:[1l]e|\(?[×xX·]10)(?P<power>[-+]?\d\d?)\)?)?(?P<offset>[+-][\d.]+e-?\d+)?")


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

    def pixel_of(self, value: float) -> float:
        height = math.log10(max(value, 1e-300)) if self.logarithmic else value
        return (height - self.intercept) / self.slope

    @property
    def is_trusted(self) -> bool:
        """Whether values may be read from it."""
        return self.confidence > 0.85

    @property
    def rising(self) -> bool:
        """Whether values grow upwards or to the right, as they nearly always do."""
        return (self.slope > 0) == is_level(self.side)


def read_scale(page: Page, side: Side, plot: Rectangle, ignore: Sequence[Text] = ()) -> Scale | None:
    texts = outside(page.texts_but(ignore), side, plot)
    low, high = span(plot, side)
    found = []
    for rank, row in enumerate(rows_of([text for text in texts if _may_be_tick(text)], side, plot)):
        if is_level(side) or row[0].angle:  # Only labels that run along the axis can run together.
            row = sorted(parted(page, row), key=lambda text: place_of(text, side))
        fit = best_fit(row, side, (low, high))
        if fit and fit.places[0] < high and fit.places[-1] > low:
            found.append((fit.confidence * min(len(fit.texts), 4) * 0.9**rank, fit, row))
    if not found:
        return None
    _, fit, row = max(found, key=lambda each: each[0])
    return scale_of(page, side, plot, row, fit, ignore)


def scale_of(
    page: Page, side: Side, plot: Rectangle, row: list[Text], fit: Fit, ignore: Sequence[Text]
) -> Scale:
    """The scale of a row of labels, made exact by their tick marks or grid lines."""
    size = median(text.size for text in fit.texts)
    inner = min(distances(text.box, side, plot)[0] for text in fit.texts)
    ruled = ruled_places(page, side, plot, fit.places, size, inner, is_level(side) and not fit.texts[0].angle)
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


def is_note(text: Text) -> bool:
    """Whether it is a factor for a whole axis, as "×10⁶" is."""
    return text.text[:1] in "×xX(" and bool(_NOTE.fullmatch(text.text.translate(_RAISED)))


def _note(texts: list[Text], side: Side, fit: Fit) -> tuple[list[Text], float, float]:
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
