"""Labels that count: years, numbers, seasons, months, quarters and dates. Their neighbours foretell them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date, datetime
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from ..table import Name

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DATES = ("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%Y/%m/%d")
_SPELT_DATES = ("%b %d, %Y", "%d %b %Y", "%B %d, %Y", "%d %B %Y")
_FORETOLD = 0.995
"""The confidence of a label that was read as its neighbours foretell."""
_DOUBTFUL = 0.9
BETWEEN, NEXT, BEYOND = 0.99, 0.97, 0.8
"""The confidence of a name that is counted off between printed ones, past the last of them one by one, and
past it in strides. A survey of every fifth year often ends with a later one that is out of step."""


class Count(NamedTuple):
    form: str
    """The same for all labels of one sequence."""
    number: Fraction
    write: Callable[[Fraction], str]
    unit: Fraction = Fraction(1)
    period: int = 0
    """After how many it starts again, as months do."""


def count_of(label: str) -> Count | None:
    label = label.rstrip("*¹²³ ")
    return _date(label) or _part_of_year(label) or _month(label) or _season(label) or _numbered(label)


def completed(names: Sequence[Name | None]) -> list[Name | None]:
    """The names of evenly spaced places, with unprinted ones counted off and doubtful ones mended."""
    counts = {index: count for index, name in enumerate(names) if name and (count := count_of(name.text))}
    form = Counter(count.form for count in counts.values()).most_common(1)
    counts = {index: count for index, count in counts.items() if count.form == form[0][0]}
    for before, index in pairwise(sorted(counts)):
        if period := counts[index].period:
            ahead = (counts[index].number - counts[before].number) % period
            counts[index] = counts[index]._replace(number=counts[before].number + ahead)
    result = list(names)
    stretches = _stretches(counts, printed=sum(name is not None for name in names))
    for first, last, step, stride in stretches:
        start = counts[first]
        lowest = 0 if first < stride and not any(names[:first]) else first
        highest = len(names) - 1 if len(names) - 1 - last < stride and not any(names[last + 1 :]) else last
        for index in range(lowest, highest + 1):
            number, name = start.number + step * (index - first), names[index]
            if name and index in counts and counts[index].number == number:
                result[index] = Name(name.text, max(name.confidence, _FORETOLD))
            elif name is None or name.confidence < _DOUBTFUL:
                sure = BETWEEN if first < index < last else NEXT if abs(step) == start.unit else BEYOND
                result[index] = Name(start.write(number), sure, printed=name is not None or stride == 1)
            else:  # It breaks step, and may be right all the same.
                result[index] = Name(name.text, name.confidence * (0.8 if index in counts else 1))
    return result


class _Stretch(NamedTuple):
    first: int
    last: int
    step: Fraction
    """From one place to the next."""
    stride: int
    """The places from one printed label to the next."""


def _stretches(counts: dict[int, Count], printed: int) -> list[_Stretch]:
    """Runs of three labels or more that keep one step. One misread label does not end a run."""
    order, stretches, begin = sorted(counts), [], 0
    while begin < len(order) - 2:
        runs = (_in_step(counts, order[begin], order[other:]) for other in (begin + 1, begin + 2))
        run = max(runs, key=len)
        step = (counts[run[-1]].number - counts[run[0]].number) / (run[-1] - run[0])
        if len(run) >= max(3, min(5, printed / 2)) and step and step % counts[run[0]].unit == 0:
            stretches.append(_Stretch(run[0], run[-1], step, min(b - a for a, b in pairwise(run))))
            begin = order.index(run[-1])
        else:
            begin += 1
    return stretches


def _in_step(counts: dict[int, Count], first: int, later: list[int]) -> list[int]:
    step = (counts[later[0]].number - counts[first].number) / (later[0] - first)
    run, missed = [first], 0
    for index in later:
        if counts[index].number == counts[first].number + step * (index - first):
            run, missed = [*run, index], 0
        elif (missed := missed + 1) > 1:
            break
    return run


def _date(label: str) -> Count | None:
    spelt = re.fullmatch(r"\w+ \w+,? \d{4}", label)
    for form in _SPELT_DATES if spelt else _DATES if len(label) == 10 else ():
        try:
            day = datetime.strptime(label, form)
        except ValueError:
            continue
        return Count(form, Fraction(day.toordinal()), partial(_day, form))
    return None


def _day(form: str, number: Fraction) -> str:
    written = f"{date.fromordinal(max(1, int(number))):{form}}"
    return re.sub(r"\b0", "", written) if form in _SPELT_DATES else written


def _part_of_year(label: str) -> Count | None:
    """ "Q1 2020", "2020 Q1", "H2 '19", "Mar-21", "March 2021" or "2021-03"."""
    part, year = r"(?P<part>[QH]\d|[A-Z][a-z]{2,8})", r"(?P<year>\d{4}|\d\d)"
    forms = rf"{part}\.?[ /'’-]*{year}", rf"{year}[ /-]*{part}", r"(?P<year>\d{4})-(?P<part>0\d|1[012])"
    match = next(filter(None, (re.fullmatch(form, label) for form in forms)), None)
    names = _cycle(match["part"]) if match else None
    if not match or not names:
        return None
    form = label.replace(match["year"], "{year}", 1).replace(match["part"], "{part}", 1)
    if match.start("part") < match.start("year"):
        form = "{part}" + label[match.end("part") : match.start("year")] + "{year}"
    digits = len(match["year"])

    def write(number: Fraction) -> str:
        years, parts = divmod(int(number), len(names))
        return form.format(part=names[parts], year=f"{years % 10**digits:0{digits}}")

    number = int(match["year"]) * len(names) + names.index(match["part"])
    return Count(form + names[0], Fraction(number), write)


def _cycle(part: str) -> list[str] | None:
    cycles = [month[:3] for month in _MONTHS], _MONTHS, ["Q1", "Q2", "Q3", "Q4"], ["H1", "H2"]
    return next((names for names in (*cycles, [f"{n:02}" for n in range(1, 13)]) if part in names), None)


def _month(label: str) -> Count | None:
    if not (label.isalpha() and (names := _cycle(label))):
        return None
    return Count(names[0], Fraction(names.index(label)), lambda n: names[int(n) % 12], period=12)


def _season(label: str) -> Count | None:
    """ "2011/12", "05/06" or "2011-2012"."""
    match = re.fullmatch(r"(\D*)(\d{4}|\d\d)([/–-])(\d{4}|\d\d)", label)
    if not match or (int(match[2]) + 1 - int(match[4])) % 100:
        return None
    before, early, stroke, late = match.groups()

    def write(number: Fraction) -> str:
        years = (f"{int(number) + later:04}"[-len(year) :] for later, year in enumerate((early, late)))
        return before + stroke.join(years)

    return Count(f"{before}{len(early)}{stroke}{len(late)}", Fraction(int(early)), write)


def _numbered(label: str) -> Count | None:
    """ "2020", "-2.5", "FY 2001" or "Week 3"."""
    match = re.fullmatch(r"([^\d-]*)(-?\d{1,9})(?:\.(\d{1,4}))?(\D*)", label)
    if not match:
        return None
    before, whole, fraction, after = match.groups("")
    width = len(whole) if whole.startswith("0") and not fraction else 0

    def write(number: Fraction) -> str:
        digits = f"{float(number):.{len(fraction)}f}" if fraction else f"{float(number):0{width}.10g}"
        return before + digits + after

    unit = Fraction(1, 10 ** len(fraction))
    return Count(f"{before}#{after}", Fraction(f"{whole}.{fraction}0"), write, unit)
