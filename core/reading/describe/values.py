"""The numbers that may be stated of marks: those that are printed, and those that were measured well."""

import math
from collections.abc import Sequence

from ...charts.amounts import ABOUT, Amount
from ...charts.facts import MARGIN
from ..numbers import parse_number, unit_of
from ..table import Estimate, Mark, Reading
from .claims import SURE
from .units import NO_UNIT

_DEVIATIONS = 2.5
"""So many standard deviations, and rounding, must be within what "about" allows."""
_YEARS, _FEW_YEARS = range(1500, 2100), 4


def amount_of(mark: Mark, reading: Reading) -> Amount | None:
    """The printed value, or else a measured one where it is close enough to be called "about"."""
    if (printed := mark.printed) and printed.confidence >= SURE:
        unit = unit_of(printed.text)
        if unit == NO_UNIT != reading.unit:
            return Amount.exact(printed.value, printed.step, reading.unit)
        # As it is printed, unless an English reader would take that for another number.
        again = parse_number(printed.text)
        plain = printed.text.isascii() and not set(printed.text) & set(" '()*+")
        has_decimal_comma = "," in printed.text.rpartition(".")[2][-3:]
        if plain and again and again.value == printed.value and not has_decimal_comma:
            return Amount(printed.text, printed.value, printed.step)
        return Amount.exact(printed.value, printed.step, unit)
    if not mark.value:
        return None
    value, error = mark.value
    if reading.type == "pie":
        return Amount.share(value) if 3 * error < 0.5 and value >= 1 else None
    for digits in (2, 3) if value else ():
        amount = Amount.about(value, _power_of_ten(abs(value)) * 10.0 ** (1 - digits), reading.unit)
        if abs(amount.value - value) + _DEVIATIONS * error <= ABOUT * abs(value):
            return amount
    return None


def value_of(mark: Mark) -> Estimate | None:
    """Rounding hides up to half of a printed number's last digit."""
    printed = mark.printed
    return Estimate(printed.value, printed.step / 6) if printed and printed.confidence >= SURE else mark.value


def along_axis(ends: Sequence[Estimate], extent: float, unit: str = NO_UNIT) -> list[Amount]:
    """Places among data that reach over `extent`, rounded to suit it. None, unless all are close enough."""
    amounts, in_years = [], all(round(end.value) in _YEARS for end in ends)
    for value, error in ends if extent > 0 else ():
        # Where the axis is logarithmic, a small value is measured finely and keeps two digits.
        own = _power_of_ten(abs(value)) / 10 if abs(value) > 30 * error else math.inf
        step = min(_power_of_ten(extent / 20), own if value else math.inf)
        step = max(step, 1) if in_years and extent > _FEW_YEARS else step
        amount = Amount.about(value, step, unit)
        if abs(amount.value - value) + _DEVIATIONS * error > max(MARGIN * extent, ABOUT * abs(value)):
            return []
        amounts.append(amount if amount.value else Amount.about(0, 1, unit))
    if in_years:
        return [amount._replace(text=amount.text.replace(",", "")) for amount in amounts]
    return amounts


def range_of(estimates: Sequence[Estimate | None], unit: str = NO_UNIT) -> list[Amount]:
    """The least and the greatest, or nothing."""
    known = [each for each in estimates if each]
    if not known or len(known) < len(estimates):
        return []
    low, high = min(known), max(known)
    is_a_range = high.value - low.value > _DEVIATIONS * max(low.error, high.error)
    return along_axis([low, high], high.value - low.value, unit) if is_a_range else []


def _power_of_ten(number: float) -> float:
    return float(10.0 ** math.floor(math.log10(number)))
