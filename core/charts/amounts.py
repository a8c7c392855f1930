"""A value as a caption states it, and when that is true."""

import math
from typing import NamedTuple

from ..reading.numbers import parse_number

ABOUT = 0.03
"""How far "about" may be from the truth, as a share of it."""
_ABOUT, _OF_THE_WHOLE = "about ", " of the whole"
_MULTIPLES = {"trillion": 1e12, "billion": 1e9, "million": 1e6}


class Amount(NamedTuple):
    text: str
    value: float
    step: float
    """The worth of its last digit."""

    @classmethod
    def of(cls, text: str) -> "Amount | None":
        """From words such as "$1,200", "about 3.2 million" or "about 24% of the whole"."""
        spaced = " ".join(text.split())
        number = parse_number(spaced.removeprefix(_ABOUT).removesuffix(_OF_THE_WHOLE))
        return cls(spaced, number.value, number.step) if number else None

    @classmethod
    def exact(cls, value: float, step: float, unit: str) -> "Amount":
        return cls(_written(value, step, unit), value, step)

    @classmethod
    def about(cls, value: float, step: float, unit: str) -> "Amount":
        rounded = float(f"{round(value / step) * step:.12g}")
        return cls(_ABOUT + _written(rounded, step, unit), rounded, step)

    @classmethod
    def share(cls, percent: float) -> "Amount":
        return cls(f"{_ABOUT}{round(percent)}%{_OF_THE_WHOLE}", round(percent), 1)

    @property
    def is_rough(self) -> bool:
        return self.text.startswith(_ABOUT)

    @property
    def is_share(self) -> bool:
        return self.text.endswith(_OF_THE_WHOLE)

    def fits(self, truth: float, whole: float | None = None, leeway: float = 0) -> bool:
        """`whole` is the sum of a pie's slices, whose percentages may be shares of it.

        What is called "about" may also be off by `leeway`.
        """
        truths = [] if self.is_share else [truth]
        if whole and "%" in self.text:
            truths.append(100 * truth / whole)
        if self.is_share:
            return any(abs(self.value - each) <= self.step for each in truths)
        if self.is_rough:
            return any(abs(self.value - each) <= max(ABOUT * abs(each), leeway) for each in truths)
        return any(abs(self.value - each) <= self.step * (0.5 + 1e-6) for each in truths)


def _written(value: float, step: float, unit: str) -> str:
    """In English, and to the digit that `step` allows."""
    name, worth = next(
        ((f" {name}", worth) for name, worth in _MULTIPLES.items() if abs(value) >= worth <= 1e3 * step),
        ("", 1.0),
    )
    decimals = max(-round(math.log10(step / worth)), 0)
    return "-" * (value < 0) + unit.replace("{}", f"{abs(value) / worth:,.{decimals}f}{name}")
