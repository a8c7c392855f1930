"""Parts the name in a slice's label from its number."""

import re
from typing import NamedTuple

from ...numbers import parse_number
from ...ocr.text import Text
from ...table import Number

_FIGURE = r"[$€£]?\d(?:[\d.,]|(?<=\d) (?=\d{3}\b))*(?<![.,]) ?(?:%|[kKMB]\b|bn\b)?"
_TRAILING = re.compile(
    rf"(?P<name>.*?\S)(?:[:;,]? ?\((?P<within>{_FIGURE})\)|(?:[:;,=]| [-–—:=])? (?P<after>{_FIGURE}))"
)
_LAST_WORD = re.compile(r"(?P<name>.*\d\+?) (?P<after>\d{3})")
_JOINED = re.compile(r"(?P<name>.*[^\W\d])[:;,]?(?P<after>\d[\d.,]* ?%)")
_LEADING = re.compile(r"(?P<before>\d[\d.,]* ?%)[:;,]?(?: [-–—])? (?P<name>.+)")


class Wording(NamedTuple):
    name: str
    number: Number | None


def split(text: str, confidence: float = 1.0) -> Wording:
    """Parts "Asia 24%", "Asia (24%)" or "24% Asia". A bare number may yet be part of the name."""
    # No share has four digits: "3 140%" is not meant, and "3 14%" is a name and a share.
    if (number := parse_number(text, confidence)) and not (is_percentage(number) and number.value > 100):
        return Wording("", number)
    for pattern in (_TRAILING, _JOINED, _LEADING):
        if match := pattern.fullmatch(text):
            parts = match.groupdict()
            name = parts.pop("name")
            if name.endswith(" to"):  # "20 to 29", or "20 to 29 796"
                if not (ranged := _LAST_WORD.fullmatch(text)):
                    break
                name, parts = ranged["name"], {"after": ranged["after"]}
            if number := parse_number(next(filter(None, parts.values())), confidence):
                return Wording(name.rstrip(":;, "), number)
    return Wording(text, None)


def is_percentage(number: Number | None) -> bool:
    return number is not None and number.text.rstrip(")* ").endswith("%")


def is_figures(text: Text) -> bool:
    """Whether it is nothing but a number."""
    name, number = split(text.text)
    return number is not None and not name
