"""Numbers as charts print them: "1,200", "1 200,5", "−3%", "$4.5M", "(12)", "1e6", "2×10⁶", "5 years"."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from .ocr.text import Text
from .table import Number

Point = Literal[".", ","]

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CHF)"
_MEASURES = (
    r"(?:year|month|week|day|hour|minute|second|tonne|ton|hectare|acre|mile|(?:kilo)?(?:metre|meter|gram)|litre"
    r"|liter|gallon|barrel|dollar|euro|point|death)s?|people|percent|kcal|[kMGT]Wh"
)
_SIGNS = r"[%‰$€£¥₹₩₽×]|°[CF]?|[^\W\d_]{1,3}[²³]?(?:/[^\W\d_]{1,4}[²³]?)?"
_WORDS = r"[^\W\d_][^\s\d()]*\d?(?: [^\s\d()]+){0,3}"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<under>< ?)?(?P<sign>[-+−–—])? ?(?P<currency>{_CURRENCY} ?)?(?P<late_sign>[-−–—])?"
    r"(?P<digits>\d(?:[\d.,'’ ]*\d)?|[.,]\d+)(?:(?:[eE]| ?[×xX·] ?10\^?)(?P<exponent>[-+−]?\d\d?))?"
    r"(?P<multiple> ?(?P<spelt>(?i:thousand|million|billion|trillion))s?"
    r"| ?(?:(?:Mio|Mrd|Tsd)\.?|[bmt]n|[kKMBGT]|(?(currency)[mb]|k))(?![^\W\d]))?"
    rf"(?:(?P<unit> ?(?:{_SIGNS}|{_MEASURES}))|(?P<words> ?{_WORDS}))??(?P<close>\))?\*{{0,3}}"
)
_RAISED = re.compile(r"(?<=10)[⁻-]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_MULTIPLES = {
    **dict.fromkeys(["k", "K", "thousand", "Tsd"], 1e3),
    **dict.fromkeys(["M", "m", "mn", "million", "Mio"], 1e6),
    **dict.fromkeys(["B", "b", "G", "bn", "billion", "Mrd"], 1e9),
    **dict.fromkeys(["T", "tn", "trillion"], 1e12),
}
_NO_UNIT = re.compile(r"st|nd|rd|th| ?(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|[ap]m)")
_BOUND = 0.5
"""The confidence in "<1%", which is taken for a half, and must not be quoted as that."""


class _Digits(NamedTuple):
    value: float
    decimals: int


def parse_number(text: str, confidence: float = 1.0, point: Point = ".") -> Number | None:
    """None unless the whole text is one number, with any unit of measure. "2 rooms" may well be a name.

    `point` decides what could be either, like "1,200".
    """
    match = _match(text)
    return (
        None if match and match["words"] and not match["spelt"] else parse_quantity(text, confidence, point)
    )


def parse_quantity(text: str, confidence: float = 1.0, point: Point = ".") -> Number | None:
    """The same with any few words after it, for where the number is checked against what was measured."""
    match = _match(text)
    if not match or bool(match["open"]) != bool(match["close"]) or _NO_UNIT.fullmatch(match["unit"] or ""):
        return None
    digits = _digits(match["digits"], point) or _digits(match["digits"], "," if point == "." else ".")
    if digits is None:
        return None
    worth = _MULTIPLES.get((match["spelt"] or "").lower() or (match["multiple"] or "").strip(" ."), 1)
    worth *= 10.0 ** int((match["exponent"] or "0").replace("−", "-"))
    # Accountants put a loss in brackets, and everybody else a share.
    loss = match["open"] and match["unit"] != "%"
    sign = -1 if match["sign"] not in (None, "+") or match["late_sign"] or loss else 1
    value = float(f"{sign * digits.value * worth:.15g}") + 0.0
    if match["under"]:  # "<1%" is too little to print, but "<18" is a class.
        return Number(text.strip(), value / 2, value, _BOUND * confidence) if 0 < value <= 1 else None
    return Number(text.strip(), value, worth / 10**digits.decimals, confidence)


def number_in(text: Text, point: Point = ".") -> Number | None:
    return parse_number(text.text, text.confidence, point)


def _match(text: str) -> re.Match[str] | None:
    lowered = _RAISED.sub(lambda power: "^" + power[0].translate(_LOWERED), text.strip())
    return _NUMBER.fullmatch(re.sub(r"^([-−]?)10\^", r"\g<1>1×10^", lowered))


def decimal_point(texts: Sequence[str]) -> Point:
    """The sign that the numbers of one chart have for a decimal point, told by those that allow only one."""
    numbers = [match["digits"] for match in map(_match, texts) if match and not match["exponent"]]
    lead = sum(bool(_digits(each, ",")) - bool(_digits(each, ".")) for each in numbers)
    # Nobody writes "1.000, 1.500, 2.000" for one, one and a half, and two.
    dotted = [each for each in numbers if "." in each]
    in_thousands = len(dotted) > 1 and all(re.fullmatch(r"[1-9]\d{0,2}\.\d\d0", each) for each in dotted)
    return "," if lead > 0 or in_thousands else "."


def unit_of(text: str) -> str:
    """What a number has round it, with any multiple left out: "${}" for "$1.2M"."""
    match = _match(text)
    return f"{match['currency'] or ''}{{}}{match['unit'] or match['words'] or ''}" if match else "{}"


def _digits(digits: str, point: Point) -> _Digits | None:
    whole, _, fraction = digits.partition(point)
    if fraction and not fraction.isdecimal():
        return None
    groups = re.split(r"[.,'’ ]", whole)
    if len(groups) > 1:
        in_threes = all(len(group) == 3 for group in groups[1:])
        in_lakhs = "," in whole and len(groups[-1]) == 3 and all(len(group) == 2 for group in groups[1:-1])
        if not (in_threes or in_lakhs) or not 0 < len(groups[0]) <= 3 or groups[0].startswith("0"):
            return None
    return _Digits(float(f"0{''.join(groups)}.{fraction}"), len(fraction))
