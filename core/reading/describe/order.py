"""Whether a chart's places follow one another, so that its values have a trend."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ..numbers import parse_number
from ..table import Name, Reading
from .claims import SURE

JOINED = ("line", "dot_line", "area")
"""The types whose series are followed from place to place."""
_YEAR = re.compile(r"(?<![\d.,$])(?:1[5-9]|2[01])\d\d(?!\d)")
_IN_A_YEAR = re.compile(
    r"\b(?:jan|feb|mar|apr|may|june?|july?|aug|sept?|oct|nov|dec|(?:janu|febru)ary|march|april|august"
    r"|(?:septem|octo|novem|decem)ber|q[1-4])(?![a-z])|^['’‘]\d\d$",
    re.IGNORECASE,
)
_A_DAY = re.compile(r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?", re.IGNORECASE)


class Order(NamedTuple):
    direction: int
    """1 if the places run forwards, -1 if backwards, and 0 if they are mere categories."""
    preposition: str
    """Of a place: "in" 2020, but "at" 0.5."""


def order_of(reading: Reading) -> Order:
    """Bars follow one another only in time. Points that are joined do unless their labels belie it."""
    labels, joined = labels_of(reading), reading.type in JOINED
    texts = [label.text for label in labels if label and label.confidence >= SURE]
    years = [int(year[0]) for text in texts if (year := _YEAR.search(text))]
    if len(years) == len(texts) > 1:
        return Order(_direction(years), "in")
    if texts and all(_IN_A_YEAR.search(text) or _YEAR.fullmatch(text) for text in texts):
        return Order(int(joined), "in")
    numbers = [number.value for text in texts if (number := parse_number(text))]
    if len(numbers) == len(texts):
        return Order(abs(_direction(numbers)) * joined, "at")
    counted = all(re.search(r"\d", text) or _A_DAY.fullmatch(text) for text in texts)
    return Order(
        int(joined and (counted or len(labels) == 2)),
        "at" if all(text[:1].isdecimal() for text in texts) else "in",
    )


def labels_of(reading: Reading) -> list[Name | None]:
    """Of each place that any series has, in their order. Where series differ, it is the surest."""
    marks = sorted(reading.marks, key=lambda mark: (mark.place, mark.label.confidence if mark.label else -1))
    return list({mark.place: mark.label for mark in marks}.values())


def _direction(numbers: Sequence[float]) -> int:
    steps = {(after > before) - (after < before) for before, after in pairwise(numbers)} - {0}
    return 0 if len(steps) > 1 else next(iter(steps), 1)
