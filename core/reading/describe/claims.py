"""From doubtful marks to the claims that survive the doubt.

Many tables are drawn within the marks' errors. A claim's confidence is the share of those tables that it is
true of, times the confidence in its labels and in the reading as a whole.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...charts.amounts import Amount
from ...charts.chart import ChartType, Claim
from ..table import Mark, Name

SURE = 0.85
"""What is less sure than this is not said."""
_DRAWS = 200
_TAILS = 4
"""Degrees of freedom of the errors' t distribution: a measurement that is off is often far off."""
_LEAST_ERROR = {"pie": 0.001, "heat_map": 0.0}
_LEAST_PIXELS = 0.25
"""Drawing rounds a mark to pixels, however well it is measured afterwards."""
_COUNTED_OFF = 0.97
"""A place that was counted off along an axis may not be one that the data have."""

Draws = NDArray[np.float64]


class Finding(NamedTuple):
    claim: Claim
    confidence: float
    amount: Amount | None = None
    """The value of the claim's subject, or where a trend or a range begins."""
    object_amount: Amount | None = None


class Sentence(NamedTuple):
    text: str
    findings: tuple[Finding, ...] = ()
    minor: bool = False
    """It is left to the long description, unless the caption has nothing better."""


def if_sure(claim: Claim, confidence: float, *amounts: Amount | None) -> list[Finding]:
    """Two values that read the same would belie their comparison, and so are left out."""
    if len(amounts) == 2 and amounts[0] and amounts[1] and amounts[0].value == amounts[1].value:
        amounts = ()
    return [Finding(claim, float(confidence), *amounts)] if confidence >= SURE else []


def text_of(name: Name | None) -> str:
    return name.text if name else ""


def trusts(names: Sequence[Name | None]) -> list[float]:
    """A name that two marks have, or that differs only by case, tells neither from the other."""
    uses = Counter(text_of(name).casefold() for name in names)
    return [
        name.confidence * (1 if name.printed else _COUNTED_OFF)
        if name and name.text.strip() and uses[name.text.casefold()] == 1
        else 0.0
        for name in names
    ]


def drawn(marks: Sequence[Mark], type: ChartType | None) -> Draws:
    """(draws, marks): sizes that the marks may truly have. Seeded, so that a chart has one caption."""
    rng = np.random.default_rng(0)
    sizes, errors = np.array([mark.size for mark in marks], np.float64).reshape(-1, 2).T
    errors = np.maximum(errors, _LEAST_ERROR.get(type or "", _LEAST_PIXELS))
    draws = sizes + errors * rng.standard_t(_TAILS, (_DRAWS, len(marks)))
    printed = {place: mark.printed for place, mark in enumerate(marks) if mark.printed}
    places, values = list(printed), np.array([number.value for number in printed.values()])
    if len(set(values.tolist())) < 2:
        return draws
    # Rounding keeps the order of values, so printed ones settle what pixels cannot. They are put on the
    # sizes' scale to be compared with the rest, and only equal ones are left to chance.
    slope, offset = np.polyfit(values, sizes[places], 1)
    fitted = offset + slope * values
    step = min(number.step for number in printed.values())
    if slope <= 0 or np.any(np.abs(fitted - sizes[places]) > 4 * errors[places] + slope * step):
        return draws
    exact = fitted + slope * step * rng.uniform(-0.25, 0.25, (_DRAWS, len(places)))
    well_read = rng.random(exact.shape) < [number.confidence for number in printed.values()]
    draws[:, places] = np.where(well_read, exact, draws[:, places])
    return draws
