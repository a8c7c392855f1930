"""Years along an axis: in full, cut short, or beneath months and quarters."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..masks import Floats
from ..numbers import parse_quantity
from ..ocr.text import Text, leading
from .sequences import count_of

_YEAR = re.compile(r"(?:(?P<full>(?:1[5-9]|2[01])\d\d)|['’‘]?(?P<short>\d\d))\**")


def years_of(row: list[Text]) -> tuple[Floats, Callable[[float], str]] | None:
    """Printed in full or as "'95", with any months between them left out."""
    found = [_YEAR.fullmatch(text.text) for text in row]
    full, short = ([int(match[group]) for match in found if match and match[group]] for group in (1, 2))
    marked = any(match and match[0][0] in "'’‘" for match in found)
    numbers = sum(parse_quantity(text.text) is not None for text in row)
    if len(full) + len(short) < max(2, 0.8 * numbers) or not (full or marked):
        return None
    if short and not marked and len(short) > len(full) > 1:
        return None
    years, last = np.full(len(row), np.nan), None
    for index, match in enumerate(found):
        if match:
            year = int(match["full"] or match["short"])
            near = last or (full[0] if full else 2000)
            years[index] = last = year if match["full"] else near + (year - near + 50) % 100 - 50
    if len(short) > len(full):
        return years, lambda year: f"'{int(year) % 100:02}"
    return years, lambda year: str(int(year))


def with_years(row: list[Text], texts: Sequence[Text]) -> list[Text]:
    """Months or quarters that come round again are told apart by the year beneath each round of them."""
    tops = [text.lines[0] for text in row]
    counts = [count for text in tops if (count := count_of(text.text)) and not text.text.isdecimal()]
    starts = [n for n in range(1, len(counts)) if counts[n].number <= counts[n - 1].number]
    if len(counts) < len(row) or not starts:
        return row
    years = [text for text in texts if _YEAR.fullmatch(text.text) and 0.5 < leading(tops[0], text) < 5]
    dated = []
    for start, end in pairwise([0, *starts, len(row)]):
        left, right = tops[start].box.left - tops[0].size, tops[end - 1].box.right + tops[0].size
        own = [year.text for year in years if left < year.x < right]
        if len(own) != 1:
            return row
        dated += [replace(t, text=f"{t.text} {own[0]}", whole=t.whole or t) for t in tops[start:end]]
    return dated
