"""A straight line fitted through the numbers along an axis, which a misread one does not bend."""

import re
from dataclasses import dataclass, replace
from itertools import combinations, compress
from statistics import median

import numpy as np

from ..masks import Floats, Mask
from ..numbers import decimal_point, parse_quantity
from ..ocr.text import Text
from .rows import Anchor, Side, is_slanted, place_of, span

_POWER = re.compile(r"(-?)10\^?([-⁻]?[\d⁰¹²³⁴⁵⁶⁷⁸⁹]{1,2})")
_CLEARLY_READ = 0.9
_BROKEN = 0.3
"""The confidence of a scale that holds for only a part of its axis."""


@dataclass(frozen=True)
class Fit:
    texts: list[Text]
    places: Floats
    heights: Floats
    """The values, or their logarithms."""
    logarithmic: bool
    confidence: float
    astray: list[Text]
    """The numbers that are off the line."""


def best_fit(row: list[Text], side: Side, plot: tuple[float, float]) -> Fit | None:
    """Of the ways to take the labels, the one that puts most of them on a straight line."""
    point = decimal_point([text.text for text in row])
    words = _with_exponents(row)
    numbers = [
        parse_quantity(re.sub(r"^[Oo](?=\W*$|[kKMBm]$|bn$)", "0", each), point=point) for each in words
    ]
    values = np.array([number.value if number else np.nan for number in numbers])
    ways = [(np.log10(np.where(values > 0, values, np.nan)), True)]
    # Nothing but powers of ten, on either side of nought, make a symmetric logarithmic axis.
    if not all("10^" in each[:4] for each, value in zip(words, values, strict=True) if abs(value) > 0):
        ways.append((values, False))
    fits = [fit_of(row, side, plot, heights, logarithmic) for heights, logarithmic in ways]
    best = max(filter(None, fits), key=lambda fit: len(fit.texts) - 0.5 * fit.logarithmic, default=None)
    decades = fits[0]
    if (
        decades
        and np.isfinite(values).sum() == 2
        and not (decades.heights % 1).any()
        and 0 not in decades.heights
    ):
        return replace(decades, confidence=0.92)  # No other axis has only 100 and 1,000.
    return replace(best, confidence=_BROKEN) if best and best.logarithmic and (values < 0).any() else best


def fit_of(
    row: list[Text], side: Side, plot: tuple[float, float], heights: Floats, logarithmic: bool = False
) -> Fit | None:
    """`heights` are NaN for labels that are no numbers. `plot` is its span along the side."""
    anchors: list[Anchor] = ["end", "middle"] if is_slanted(row[0]) else ["end"]
    fits = []
    for anchor in anchors:
        places = np.array([place_of(text, side, anchor) for text in row])
        if (fitting := _in_line(row, places, heights)) is None:
            continue
        off = _astray(row, side, places, heights, fitting)
        sure = _confidence(row, places, heights, fitting, off)
        if _is_broken(row, places, heights, fitting, off, plot):
            sure = min(sure, _BROKEN)
        texts, astray = (list(compress(row, each)) for each in (fitting, off))
        fits.append(Fit(texts, places[fitting], heights[fitting], logarithmic, sure, astray))
    return max(fits, key=lambda fit: len(fit.texts), default=None)


def _with_exponents(row: list[Text]) -> list[str]:
    """A raised exponent is often read as more digits: 10, 100, 1000 as "101", "102", "103"."""
    powers = [_POWER.fullmatch(text.text) for text in row]
    tens = [text for text, power in zip(row, powers, strict=True) if power]
    marked = any(not text.text.lstrip("-").isdecimal() for text in tens)
    # Three digits are more than twice as wide as they are high, unless the last is small and raised.
    narrow = len(tens) >= max(2, len(row) - 1) and median(text.length / text.height for text in tens) < 1.95
    if not (marked or narrow or sum(map(_ends_raised, tens)) > len(tens) / 2):
        return [text.text for text in row]
    lowered = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
    return [
        f"{power[1]}10^{power[2].translate(lowered)}" if power else text.text
        for text, power in zip(row, powers, strict=True)
    ]


def _ends_raised(text: Text) -> bool:
    digits = text.tops[text.text.startswith("-") :]
    return len(digits) > 1 and digits[0] - digits[-1] > max(1.5, 0.12 * text.height)


def _in_line(row: list[Text], places: Floats, heights: Floats) -> Mask | None:
    """The most labels whose heights lie on one line over their places."""
    size = median(text.size for text in row)
    best, least = np.zeros(len(row), np.bool_), 0.0
    votes = np.where(np.isin(np.arange(len(row)), (0, len(row) - 1)), 9, 10)  # The ends may be out of place.
    for one, other in combinations(np.flatnonzero(np.isfinite(heights))[:40], 2):
        if heights[one] != heights[other] and places[other] - places[one] > 0.7 * size:
            slope = (places[other] - places[one]) / (heights[other] - heights[one])
            off = abs(places[one] + slope * (heights - heights[one]) - places)
            fitting = off < max(1.5, 0.3 * size)
            if (votes @ fitting, -off[fitting].sum()) > (votes @ best, -least):
                best, least = fitting, off[fitting].sum()
    if best.sum() < 2 or (np.diff(places[best]) < 0.5 * size).any():
        return None
    if best.sum() == 2 == len({"%" in text.text for text in compress(row, best)}) and heights[best].all():
        return None  # A printed value above a year.
    return best


def _astray(row: list[Text], side: Side, places: Floats, heights: Floats, fitting: Mask) -> Mask:
    """The numbers that are off the line. One at an end that was pushed inwards, to stay in sight, is not."""
    line = np.polyfit(heights[fitting] - heights[fitting][0], places[fitting], 1)
    inwards = (places - np.polyval(line, heights - heights[fitting][0])) * np.sign(places.mean() - places)
    room = np.array([np.ptp(span(text.box, side)) / 2 + 2 for text in row])
    pushed = np.isin(np.arange(len(row)), (0, len(row) - 1)) & (inwards > 0) & (inwards < room)
    return np.asarray(~fitting & ~pushed & np.isfinite(heights))


def _confidence(row: list[Text], places: Floats, heights: Floats, fitting: Mask, off: Mask) -> float:
    """Any two numbers lie on a line. More do so by design, unless clearly read ones stand against them."""
    sure, count = np.array([text.confidence for text in row]), int(fitting.sum())
    first, last = places[fitting][[0, -1]]
    step = np.diff(places[fitting]).max()
    near = (places > first - 1.5 * step) & (places < last + 1.5 * step)
    against = float(sure[off & near].sum())
    if count == 2 == (np.isfinite(heights) & ~off).sum():
        # Nor do two show whether the scale is logarithmic, unless it cannot be, or that would change little.
        low, high = sorted(heights[fitting])
        plain = low <= 0 or high < 1.5 * low
        return (0.92 if plain else 0.7) * float(sure[fitting].prod() * 0.3**against)
    return (0.998 if count > 3 else 0.98 if count == 3 else 0.9) * max(0, 1 - (against / count) ** 2 * 1.5)


def _is_broken(
    row: list[Text], places: Floats, heights: Floats, fitting: Mask, off: Mask, plot: tuple[float, float]
) -> bool:
    """Whether the numbers go on beside the plot in order, but out of step. A lone nought misleads nobody."""
    (first, last), (start, end) = places[fitting][[0, -1]], heights[fitting][[0, -1]]
    rising = np.sign(end - start) * heights
    onward = ((places < first) & (rising < rising[fitting][0])) | (
        (places > last) & (rising > rising[fitting][-1])
    )
    beside = (places > plot[0] - row[0].size) & (places < plot[1] + row[0].size)
    clear = np.array([text.confidence > _CLEARLY_READ for text in row])
    beyond = onward & clear & off
    steps = heights / np.abs(np.diff(heights[fitting])).min()
    is_round = (heights != 0) & (np.abs(steps - np.rint(steps)) < 1e-6)
    return bool((beyond & beside).any() and (beyond.sum() > 1 or (beyond & is_round).any()))
