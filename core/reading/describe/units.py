"""The unit of a chart's values, where only its titles or a few of its numbers tell it."""

import re

from ..numbers import unit_of
from ..table import Name, Reading
from .claims import SURE

NO_UNIT, _PERCENT = "{}", "{}%"
_PER_CENT = r"(?:(?<!\d)(?<!\d )%|\bper ?cent(?:age)?s?\b(?![ -]?(?:points?|pts)))(?! ?(?:points?|pts)\b)"
_NAMES_PERCENT = re.compile(_PER_CENT, re.IGNORECASE)
_TELLS_OF_PERCENT = re.compile(
    rf"(?:^|[(\[]|[,:] )(?:(?:the|in|as(?: a)?) )?{_PER_CENT}"
    rf"|\b(?:measured|expressed) (?:in|as(?: a| the)?) {_PER_CENT}",
    re.IGNORECASE,
)
"""A headline may speak of percentages that are not what is drawn."""
_ANOTHER_UNIT = re.compile(
    r"[$€£¥]|\b(?:thousand|million|billion|number|count|index|dollar|point|per(?! cent| capita))s?\b",
    re.IGNORECASE,
)
_NO_NAME = re.compile(r"values?|y|data|series ?\d?", re.IGNORECASE)
_MULTIPLE = r"(?:thousand|million|billion|trillion)"
_A_MULTIPLE = re.compile(rf"(?:\bin|^|\(|, ) ?({_MULTIPLE}s(?: of [\w.$]+(?: dollars)?)?)", re.IGNORECASE)
_MEASURED = re.compile(
    r"\b(?:measured|expressed) (in |as (?=[^.;]*\bper ))(?:[^.,;:(]|[.,](?=\d)){2,60}?(?=[,;:.](?!\d)| \(|$)"
)
_A_UNIT = re.compile(
    rf"\(?(?:in )?((?:{_MULTIPLE}s?(?: of)?\b ?|[$€£¥%] ?"
    r"|(?:(?:U\.S\. |US )?dollars|euros|pounds|tonnes|tons|percent|USD|EUR|GBP)\b ?)+)\)?",
    re.IGNORECASE,
)


def sure_text(name: Name | None) -> str:
    """Fit to stand in quotation marks."""
    text = name.text.strip().rstrip(",:;") if name and name.confidence >= SURE else ""
    return re.sub("[“”]", '"', text)


def value_name(reading: Reading) -> str:
    """Empty where it says nothing, as "Values" does."""
    name = sure_text(reading.value_name)
    return "" if _NO_NAME.fullmatch(name) else name


def unit_for(reading: Reading) -> str:
    """How a bare number of this chart is to be written."""
    if reading.unit != NO_UNIT:
        return reading.unit
    printed = [mark.printed for mark in reading.marks if mark.printed and mark.printed.confidence >= SURE]
    if reading.type == "pie" and abs(sum(number.value for number in printed) - 100) > len(printed) / 2:
        return NO_UNIT
    # Publishers print the sign on the first number only.
    units = {unit_of(number.text) for number in printed} - {NO_UNIT}
    if units:
        return units.pop() if units in ({_PERCENT}, {"${}"}, {"€{}"}, {"£{}"}) else NO_UNIT
    values = [abs(number.value) for mark in reading.marks if (number := mark.printed or mark.value)]
    # Shares from 0 to 1 are often called percentages.
    return _PERCENT if 1.05 < max(values, default=0) < 500 and _is_in_percent(reading) else NO_UNIT


def _is_in_percent(reading: Reading) -> bool:
    if name := value_name(reading):
        return bool(_NAMES_PERCENT.search(name)) and not _ANOTHER_UNIT.search(name)
    if reading.type in ("scatter", "histogram"):  # Their titles are as often about the other axis.
        return False
    for text in map(sure_text, (reading.subtitle, reading.title, reading.figure_title)):
        if found := _TELLS_OF_PERCENT.search(text):
            return not _A_MULTIPLE.search(text) and not _ANOTHER_UNIT.search(text[: found.start()][-25:])
        if _A_MULTIPLE.search(text) or _MEASURED.search(text):
            break
    return False


def as_unit(text: str) -> str:
    """The words of a text that is nothing but a unit."""
    unit = _A_UNIT.fullmatch(text)
    return (
        " ".join(word.lower() if word.istitle() and word.isalpha() else word for word in unit[1].split())
        if unit
        else ""
    )


def unit_words(reading: Reading) -> str:
    """Such as "in millions" or "measured in tonnes per hectare", in the chart's own words."""
    texts = [value_name(reading), *map(sure_text, (reading.subtitle, reading.title, reading.figure_title))]
    for text in texts:
        if unit := as_unit(text):
            return "" if unit in ("%", "percent") and reading.unit == _PERCENT else f"in {unit}"
        if measured := _MEASURED.search(text):
            return "" if reading.unit == _PERCENT and _NAMES_PERCENT.search(measured[0]) else measured[0]
        if multiple := _A_MULTIPLE.search(text):
            return f"in {as_unit(multiple[1]) or multiple[1]}"
    return ""
