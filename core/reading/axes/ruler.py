"""An axis of years, dates or numbers, on which a point is named by where it stands."""

import math
from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ...charts.geometry import Rectangle
from ..masks import Floats
from ..numbers import parse_quantity
from ..ocr.text import Text
from ..page import Page
from ..pairing import tied
from ..table import Name
from .rows import span
from .scale import Scale, scale_of
from .sequences import BETWEEN, BEYOND, NEXT, count_of
from .ticks import Fit, best_fit, fit_of
from .years import with_years, years_of

_ROUND = (5, 2, 1)
_LEGIBLE = 3.0
"""Steps of fewer pixels cannot be told apart."""
_ASIDE = 4
"""How far to one side of its place a label may stand."""
_ROUGH = 0.8
"""The confidence in the name of a place that is only about there."""


@dataclass(frozen=True)
class Ruler:
    scale: Scale
    write: Callable[[float], str]
    printed: dict[float, Name]
    is_counted: bool
    """Whether its points are likely to stand at whole numbers: years, months, days, rounds."""
    in_years: bool
    in_numbers: bool
    """Whether its scale's values mean something to a reader, as a count of months or days does not."""

    @property
    def pitch(self) -> float:
        """Pixels a unit."""
        return 1 / abs(self.scale.slope)

    def between(self, start: float, end: float, step: float | None = None) -> Floats:
        """The places of the multiples of a step, which is the finest round one unless it is given."""
        step = step or self._round_steps()[-1]
        low, high = sorted(self.scale(place).value / step for place in (start - 2.5, end + 2.5))
        numbers = step * np.arange(math.ceil(low), math.floor(high) + 1)
        return np.sort([self.scale.pixel_of(number) for number in numbers.tolist()])

    def names(self, places: Floats, sampled: bool, notable: Container[int] = ()) -> list[Name | None]:
        """`sampled` places are not the data's own. A `notable` one between two years is "mid-2005"."""
        numbers = np.array([self.scale(place).value for place in places.tolist()])
        if not sampled and (step := self._step_of(numbers)):
            whole = np.rint(numbers / step) * step
            # Points that stand unevenly show that the axis is a true scale, and not a row of categories.
            strides = np.abs(np.diff(whole))
            beyond = NEXT if len(set(strides.round(9))) != 1 or strides[0] == 1 else BEYOND
            return [self._name(number, BETWEEN, beyond) for number in whole.tolist()]
        years = np.floor(numbers + min(_ASIDE / self.pitch, 0.2))
        if not sampled and self.in_years and len(set(years)) == len(years):
            return [self._name(year, 0.9, 0.9) for year in years.tolist()]
        step = 1 if self.is_counted and self.pitch > 0.8 * _LEGIBLE else self._round_steps()[-1]
        sure = NEXT if self.is_counted and step == 1 and self.pitch > 1.5 * _LEGIBLE else _ROUGH
        whole = np.rint(numbers / step) * step
        off = np.abs(numbers - whole) * self.pitch
        names: list[Name | None] = []
        for index, number in enumerate(whole.tolist()):
            if off[index] < 1.6 and off[index] == off[whole == number].min():
                names.append(self._name(number, sure, sure))
            else:
                told = self.in_years and (index in notable or not sampled)
                name = self._part_of_year(numbers[index]) if told else None
                # A line that seems to end between two years may have been lost, or have run into its name.
                doubtful = index in (0, len(whole) - 1) and (sampled or off[index] < 2 * _ASIDE)
                names.append(tied(name, _ROUGH) if name and doubtful else name)
        return names

    def _round_steps(self) -> list[float]:
        """From the coarsest down to the finest that can be told."""
        power = math.floor(math.log10(_LEGIBLE / self.pitch))
        steps = [each * 10.0**n for n in range(power + 3, power - 1, -1) for each in _ROUND]
        steps = [step for step in steps if step * self.pitch >= _LEGIBLE]
        divisible = self.in_numbers and not self.in_years
        return [step for step in steps if step >= 1 or divisible] or [1]

    def _step_of(self, numbers: Floats) -> float | None:
        """A step that all the points stand on, and not by chance."""
        for step in [1] * self.is_counted + self._round_steps() * (not self.in_years):
            pixels, whole = step * self.pitch, np.rint(numbers / step)
            off = (numbers / step - whole) * pixels
            # Labels that have no tick marks may all stand a little to one side.
            off = np.abs(off - np.clip(np.median(off), -_ASIDE, _ASIDE) * (len(off) > 2))
            leeway = min(1.5 + 2 * self.scale.error + 0.03 * pixels, 0.4 * pixels)
            by_chance = min(2 * max(off.max(), 0.5) / pixels, 1) ** len(numbers) > 0.02
            if off.max() < leeway and len(set(whole)) == len(whole) and (self.in_years or not by_chance):
                return step
        return None

    def _name(self, number: float, between: float, beyond: float) -> Name:
        if name := self.printed.get(_tidy(number)):
            return name
        sure = between if min(self.printed) < number < max(self.printed) else beyond
        return Name(self.write(_tidy(number)), sure * self.scale.confidence, printed=False)

    def _part_of_year(self, number: float) -> Name:
        year, part = divmod(number, 1)
        words = ("early ", "mid-", "late ")[int(3 * part)] + self.write(year)
        return Name(words, 0.9 * self.scale.confidence if self.pitch > 12 else _ROUGH, printed=False)


def read_ruler(page: Page, plot: Rectangle, row: list[Text], ignore: Sequence[Text] = ()) -> Ruler | None:
    """None unless the row of labels beneath a plot keeps step. A row of years need not: 1990, 2000, 2005."""
    if len(row) < 2:
        return None
    row = with_years(row, page.texts_but(ignore))
    years = years_of(row)
    counted = years or _counts(row)
    reach = span(plot, "bottom")
    fit = fit_of(row, "bottom", reach, counted[0]) if counted else best_fit(row, "bottom", reach)
    if fit is None or fit.logarithmic or fit.confidence < 0.85 or len(fit.texts) < 0.5 * len(row):
        return None
    if any(text in (row[0], row[-1]) and text.confidence > 0.9 for text in fit.astray):
        return None
    scale = scale_of(page, "bottom", plot, row, fit, ignore)
    sure = 0.995 if len(fit.texts) > 2 else 0  # Its neighbours vouch for a label.
    if counted is None:
        return _in_plain_numbers(scale, fit, sure)
    numbers, write = counted
    printed = {}
    for number, text in zip(numbers.tolist(), row, strict=True):
        if math.isfinite(number) and text not in fit.astray:
            # An apostrophe is two pixels, and often lost.
            words = write(number) if write(number) == f"'{text.text}" else text.text
            printed[number] = Name(words, max(text.confidence, sure))
    return Ruler(scale, write, printed, is_counted=True, in_years=bool(years), in_numbers=bool(years))


def _in_plain_numbers(scale: Scale, fit: Fit, sure: float) -> Ruler:
    def write(number: float) -> str:
        return "-" * (number < 0) + scale.unit.format(f"{abs(number):.10g}")

    printed, step = {}, np.abs(np.diff(fit.heights)).min()
    for tick, height in zip(scale.ticks, fit.heights.tolist(), strict=True):
        number = _tidy(scale(tick.place).value, step)
        words = tick.text.text if number == height else write(number)  # A note may multiply it.
        printed[number] = Name(words, max(tick.text.confidence, sure))
    whole = all(number % 1 == 0 for number in printed)
    return Ruler(scale, write, printed, is_counted=whole, in_years=False, in_numbers=True)


def _tidy(number: float, step: float = 1) -> float:
    return float(f"{number:.9g}") if abs(number) > 1e-9 * step else 0.0


def _counts(row: list[Text]) -> tuple[Floats, Callable[[float], str]] | None:
    """Months, quarters, seasons, days, and numbers with a word before them."""
    counts = [None if parse_quantity(text.text) else count_of(text.text) for text in row]
    forms = Counter(count.form for count in counts if count).most_common(1)
    if not forms or forms[0][1] < max(2, 0.6 * len(row)):
        return None
    own = {index: count for index, count in enumerate(counts) if count and count.form == forms[0][0]}
    first = next(iter(own.values()))
    numbers, last = np.full(len(row), np.nan), first.number
    for index, count in own.items():
        last = last + (count.number - last) % count.period if count.period else count.number
        numbers[index] = last / first.unit
    return numbers, lambda number: first.write(Fraction(round(number)) * first.unit)
