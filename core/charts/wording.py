"""The sentences of alt text, each with the claims that it makes. The reader writes and the parser reads them.

What stands in square brackets may be left out. A slot whose name begins with "value" takes a number.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from .chart import BOX_LEVELS, EACH, TOTAL, Relation
from .grammar import in_words

MOST_TRENDS, MOST_TIED, MOST_VALUES = 3, 3, 10
"""In one sentence."""
_OPTIONAL = re.compile(r"\[([^][]*)\]")


class Pattern(NamedTuple):
    """A claim whose parts are slots, in braces, or else the words themselves."""

    relation: Relation
    subject: str = "{a}"
    object: str | None = None
    series: str | None = "{series}"
    value: str | None = "{value}"
    object_value: str | None = None


class Form(NamedTuple):
    template: str
    claims: tuple[Pattern, ...]


def _forms(template: str, *claims: Pattern) -> list[Form]:
    """With and without each optional part."""
    if not (part := _OPTIONAL.search(template)):
        return [Form(template, claims)]
    variants = (template[: part.start()] + kept + template[part.end() :] for kept in (part[1], ""))
    return [form for each in dict.fromkeys(variants) for form in _forms(each, *claims)]


def _of(series: str | None, claims: Iterable[Pattern]) -> list[Pattern]:
    return [claim._replace(series=series) for claim in claims]


def _of_a_series(template: str, *claims: Pattern) -> Iterator[Form]:
    """It is called by its name, or is the only one, or the total, or any of them."""
    yield from _forms(template.replace("{it}", "{series}"), *claims)
    for words, series in (("the value", None), ("the total", TOTAL), ("every series", EACH)):
        yield from _forms(template.replace("{it}", words), *_of(series, claims))


_HIGH, _LOW = Pattern("maximum"), Pattern("minimum", "{b}", value="{value2}")
_PAIR = Pattern("greater", object="{b}", object_value="{value2}")
_RANGE = Pattern("spans", "", object_value="{value2}")


def _extremes(high: str, low: str, series: str | None = "{series}", verb: str = "is") -> list[Form]:
    scope = "[For {series}, ]" if series == "{series}" else ""
    top, bottom = f"the {high} {verb} {{a}}[, at {{value}}]", f"the {low} {verb} {{b}}[, at {{value2}}]"
    highest, lowest = _of(series, [_HIGH, _LOW])
    return [
        *_forms(f"{scope}{top}, and {bottom}.", highest, lowest),
        *_forms(f"{scope}{top}.", highest),
        *_forms(f"{scope}{bottom}.", lowest),
    ]


def _ties(level: str) -> Iterator[Form]:
    ranks: dict[Relation, str] = {"tied_maximum": "highest", "tied_minimum": "lowest"}
    for (relation, word), count in product(ranks.items(), range(2, MOST_TIED + 1)):
        names = [f"{{a{n}}}" for n in range(count)]
        claims = [Pattern(relation, name) for name in names]
        for scope, series in (
            ("By their medians, ", BOX_LEVELS[2]),
            ("In total, ", TOTAL),
            ("[For {series}, ]", "{series}"),
        ):
            yield from _forms(
                f"{scope}{in_words(names)} {level} the {word}[, at {{value}}].", *_of(series, claims)
            )


def _trends(start: str, moves: dict[Relation, str], claim: Pattern, most: int) -> Iterator[Form]:
    for relation, moved in moves.items():
        template = f"{start}, {{it}} {moved}[ from {{value}}][ to {{value2}}]."
        yield from _of_a_series(template, claim._replace(relation=relation))
    for relations in (each for count in range(2, most + 1) for each in product(moves, repeat=count)):
        claims = [
            Pattern(relation, *claim[1:3], f"{{series{n}}}", f"{{value{n}}}", f"{{value{n}_end}}")
            for n, relation in enumerate(relations)
        ]
        *parts, last = (
            f"{c.series} {moves[c.relation]}[ from {c.value}][ to {c.object_value}]" for c in claims
        )
        yield from _forms(f"{start}, {', '.join(parts)}, and {last}.", *claims)


def _peaks(at: str) -> list[Form]:
    peak, low = f"a peak[ of {{value}}] {at} {{a}}", f"a low[ of {{value2}}] {at} {{b}}"
    return [
        *_of_a_series(f"{{it}} reached {peak} and {low}.", _HIGH, _LOW),
        *_of_a_series(f"{{it}} reached {peak}.", _HIGH),
        *_of_a_series(f"{{it}} reached {low}.", _LOW),
    ]


def _values() -> Iterator[Form]:
    yield from _forms("[For {series}, ]the value of {a} is {value}.", Pattern("equals"))
    for count in range(2, MOST_VALUES + 1):
        claims = [Pattern("equals", f"{{a{n}}}", value=f"{{value{n}}}") for n in range(count)]
        values = in_words([f"{claim.value} for {claim.subject}" for claim in claims])
        yield from _forms(f"[For {{series}}, ]the values are {values}.", *claims)


def _cells(series: str, place: str) -> Iterator[Form]:
    """A series has the highest value of all, and that is its own maximum."""
    ranks: dict[Relation, Relation] = {"highest_value": "maximum", "lowest_value": "minimum"}
    for relation, own in ranks.items():
        claims = Pattern(relation, "{series}", series=None), Pattern(own, value=None)
        start = f"The {_RANKS[own]} value of all[, {{value}},] is {series} {{series}}"
        yield from _forms(f"{start}.", claims[0])
        yield from _forms(f"{start}{place} {{a}}.", *claims)


def _leading(start: str, relation: Relation) -> list[Form]:
    """With the range of the leader's own values, or without."""
    claim = Pattern(relation, "{a}", "{b}" if "{b}" in start else None, None, None)
    own = Pattern("minimum", "{low}", None, "{a}"), Pattern("maximum", "{high}", None, "{a}", "{value2}")
    ranging = Form(f"{start}, ranging from {{value}} for {{low}} to {{value2}} for {{high}}.", (claim, *own))
    return [Form(f"{start}.", (claim,)), *([ranging] if relation in ("greater", "always_highest") else [])]


_RANKS: dict[Relation, str] = {"maximum": "highest", "minimum": "lowest"}
_ENDS = _of(None, [_HIGH._replace(relation="ends_highest"), _LOW._replace(relation="ends_lowest")])
_CORRELATIONS: dict[Relation, str] = {
    "positive_correlation": "a positive correlation",
    "negative_correlation": "a negative correlation",
    "no_correlation": "little correlation",
}

EXTREMES = [
    *_extremes("highest", "lowest"),
    *_extremes("largest total", "smallest total", TOTAL, "is for"),
    *_forms("[For {series}, ]the second highest is {a}[, at {value}].", Pattern("second_highest")),
]
TIES, NEAR_TIES = list(_ties("tie for")), list(_ties("are about level as"))
"""Of numbers that are printed alike, and of marks that were measured."""
SLICES = [
    *_extremes("largest slice", "smallest slice", None),
    *_forms("The second largest is {a}[, at {value}].", Pattern("second_highest")),
]
MEDIANS = _extremes("highest median", "lowest median", BOX_LEVELS[2], "is that of")
PEAKS = {at: _peaks(at) for at in ("in", "at")}
TRENDS = [
    *_trends("From {a} to {b}", {"less": "rose", "greater": "fell"}, _PAIR, MOST_TRENDS),
    *_trends("From start to end", {"rises": "rose", "falls": "fell"}, _RANGE, 2),
]
COMPARISONS = [
    *_forms("[For {series}, ]{a}[, at {value},] is higher than {b}[, at {value2}].", _PAIR),
    *_forms("The total for {a}[, {value},] exceeds that for {b}[, {value2}].", *_of(TOTAL, [_PAIR])),
    *_forms("Every series is higher for {a} than for {b}.", *_of(EACH, [_PAIR])),
]
MEDIAN_COMPARISONS = _forms(
    "The median of {a}[, {value},] exceeds that of {b}[, {value2}].", *_of(BOX_LEVELS[2], [_PAIR])
)
VALUES = list(_values())
CELLS = {at: list(_cells("for", f" {at}")) for at in ("in", "at")}
HEAT_CELLS = list(_cells("in row", ", column"))
LEADING_LINES = [
    *_leading("{a} stayed above {b} throughout", "greater"),
    *_leading("{a} was the highest throughout", "always_highest"),
    *_leading("{a} overtook {b}", "overtakes"),
    *_forms("{a} ended highest[, at {value},] and {b} lowest[, at {value2}].", *_ENDS),
    *_forms("{a} ended highest[, at {value}].", _ENDS[0]),
    *_forms("{b} ended lowest[, at {value2}].", _ENDS[1]),
]
LEADING_BARS = [
    *_leading("{a} is above {b} in every category", "greater"),
    *_leading("{a} is the highest in every category", "always_highest"),
    *_leading("{a} is ahead in most categories", "mostly_highest"),
]
LEADING_PARTS = [
    *_leading("{a} is a larger part than {b} throughout", "greater"),
    *_leading("{a} is the largest part throughout", "always_highest"),
    *_leading("{a} is most often the largest part", "mostly_highest"),
    *_forms("{a} ended as the largest part[, at {value}].", _ENDS[0]),
    *_leading("{a} overtook {b}", "overtakes"),
]
LEADING_ROWS = [
    *_leading("Row {a} is the highest in every column", "always_highest"),
    *_leading("Row {a} is the highest in most columns", "mostly_highest"),
]
RANGES = [
    *_forms("[For {series}, ]values range from {value} to {value2}.", _RANGE),
    *_forms("Totals range from {value} to {value2}.", *_of(TOTAL, [_RANGE])),
]
BOXES = [
    *_forms(
        "[For {series}, ]the median is {value}, and the middle half lies between {value2} and {value3}.",
        Pattern("equals", BOX_LEVELS[2]),
        Pattern("equals", BOX_LEVELS[1], value="{value2}"),
        Pattern("equals", BOX_LEVELS[3], value="{value3}"),
    ),
    *_forms("[For {series}, ]the median is {value}.", Pattern("equals", BOX_LEVELS[2])),
    *_forms("The medians range from {value} to {value2}.", *_of(BOX_LEVELS[2], [_RANGE])),
    *_forms("The whiskers reach from {value} to {value2}.", *_of(None, [_RANGE])),
]
BINS = [
    *_forms(
        "[For {series}, ]the fullest bin runs from {value} to {value2}.", _RANGE._replace(relation="mode")
    ),
    *_forms("[For {series}, ]the data range from {value} to {value2}.", _RANGE._replace(relation="x_spans")),
]
CLOUDS = [
    *(
        form
        for relation, words in _CORRELATIONS.items()
        for form in _forms(f"[For {{series}}, ]the points show {words}.", Pattern(relation, "", value=None))
    ),
    *_forms(
        "The points lie from {value} to {value2} horizontally, and from {value3} to {value4} vertically.",
        Pattern("x_spans", "", None, None, "{value}", "{value2}"),
        Pattern("spans", "", None, None, "{value3}", "{value4}"),
    ),
]

_POINTS = _HIGH._replace(relation="highest_value"), _LOW._replace(relation="lowest_value")
_RELEASED = [
    *_forms(
        "[In {series}, ]{a} is the largest[ at {value}] and {b} the smallest[ at {value2}].", _HIGH, _LOW
    ),
    *_forms("[In {series}, ]{a} is the largest[ at {value}].", _HIGH),
    *_forms("[In {series}, ]{b} is the smallest[ at {value2}].", _LOW),
    *_forms("The peak is {a}[, at {value}], and the low is {b}[, at {value2}].", _HIGH, _LOW),
    *_forms("The peak is {a}[, at {value}].", _HIGH),
    *_forms("The low is {b}[, at {value2}].", _LOW),
    *_forms("{a} reaches the highest point[ at {value}] and {b} the lowest[ at {value2}].", *_POINTS),
    *_forms("{a} reaches the highest point[ at {value}].", _POINTS[0]),
    *_forms("{b} reaches the lowest point[ at {value2}].", _POINTS[1]),
    *_forms("Values rise overall from {a} to {b}.", _PAIR._replace(relation="less")),
    *_forms("Values fall overall from {a} to {b}.", _PAIR),
    *_forms("Values rise overall.", _RANGE._replace(relation="rises")),
    *_forms("Values fall overall.", _RANGE._replace(relation="falls")),
]
"""Earlier releases wrote these, and their captions can still be scored."""

FORMS = [
    *(*EXTREMES, *TIES, *NEAR_TIES, *SLICES),
    *(*MEDIANS, *PEAKS["in"], *PEAKS["at"], *TRENDS, *COMPARISONS, *MEDIAN_COMPARISONS, *VALUES),
    *(*CELLS["in"], *CELLS["at"], *HEAT_CELLS, *LEADING_LINES, *LEADING_BARS, *LEADING_PARTS, *LEADING_ROWS),
    *(*RANGES, *BOXES, *BINS, *CLOUDS, *_RELEASED),
]
