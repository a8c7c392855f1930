"""The first sentence of alt text: the kind of chart, what it is about, and what it holds."""

import re
from collections.abc import Iterator, Sequence

from ...charts import grammar
from ..kind import ChartKind
from ..table import Name, Reading
from .claims import SURE

_MOST_LISTED, _LONGEST_LIST = 8, 160
_LONGEST_SUBJECT = 140

# Only a word that is known to be no name loses its capital.
_MEASURES = (
    "age|amount|annual|area|attendance|average|balance|budget|capacity|category|change|cost|costs|count|"
    "country|daily|date|day|debt|demand|department|distribution|earnings|emissions|employment|expenditure|"
    "expenditures|expenses|exports|frequency|gross|growth|height|hours|imports|income|index|inflation|"
    "length|life|loss|market|mean|median|month|monthly|net|number|orders|output|percent|percentage|"
    "population|price|prices|product|production|profit|profits|proportion|quantity|quarter|quarterly|"
    "rainfall|rate|ratio|region|responses|results|revenue|revenues|sales|score|scores|share|size|speed|"
    "spending|temperature|time|total|traffic|turnover|unemployment|usage|users|value|values|visitors|"
    "visits|volume|votes|week|weekly|weight|year|yearly"
)
_A_HEADLINE = re.compile(
    r"\b(is|are|was|were|has|have|had|will|rose|fell|grew|rises?|falls?|grows?|hits?|remains?|says?"
    r"|\w{3,}ed)\b|[?!]|:",
    re.IGNORECASE,
)
_A_UNIT = re.compile(
    r"\(?(?:in )?((?:(?:thousand|million|billion|trillion)s?(?: of)?\b ?|[$€£¥%] ?"
    r"|(?:(?:U\.S\. |US )?dollars|euros|pounds|tonnes|tons|percent|USD|EUR|GBP)\b ?)+)\)?",
    re.IGNORECASE,
)


def leads(reading: Reading, kind: ChartKind | None) -> Iterator[str]:
    """True first sentences, from the fullest to the shortest."""
    name = kind.name(reading) if kind else grammar.UNKNOWN_KIND
    about = _about(reading) or ("" if kind else grammar.OF_UNKNOWN_KIND)
    for form, slots in _contents(reading, kind) if kind else ():
        yield grammar.LEADS[form].format(kind=name, about=about and f"{about},", **slots)
    yield grammar.LEADS["bare"].format(kind=name, about=about)
    if about:
        yield grammar.LEADS["bare"].format(kind=name, about="")


def listings(names: Sequence[Name | None], whole: float) -> Iterator[tuple[str, dict[str, str]]]:
    """The forms in which these may be told, from the fullest, each with the words for its slots."""
    texts = [name.text if name and name.confidence >= SURE else "" for name in names]
    texts = [text if texts.count(text) == 1 else "" for text in texts]
    if whole < SURE or not names:
        return
    count, listed = {"count": str(len(names))}, grammar.in_words(texts)
    if all(texts) and len(texts) <= _MOST_LISTED and len(listed) <= _LONGEST_LIST:
        yield "list", count | {"labels": listed}
    ends = {"first": texts[0], "last": texts[-1]}
    if texts[0] and texts[-1] and len(texts) > 2:
        yield "counted range", count | ends
        yield "range", ends
    yield "count", count


def some_labels(names: Sequence[Name | None]) -> str | None:
    """For a chart whose labels cannot all be told."""
    sure = [name.text for name in names if name and name.printed and name.confidence >= SURE]
    texts = list(dict.fromkeys(sure))
    while len(texts) > _MOST_LISTED // 2 or len(", ".join(texts)) > _LONGEST_LIST:
        texts.pop()
    return grammar.SOME_LABELS.format(some=grammar.in_words(texts)) if len(texts) > 1 else None


def _contents(reading: Reading, kind: ChartKind) -> Iterator[tuple[str, dict[str, str]]]:
    if several := len(reading.series) > 1:
        names, whole = [trace.name for trace in reading.series], reading.all_series
    else:
        names, whole = [mark.label for mark in reading.marks], reading.series[0].whole * reading.all_series
    for form, slots in listings(names, whole * reading.confidence):
        if len(names) > 1 and form in (("list", "count") if several else kind.leads(reading)):
            yield form, slots | {"marks": kind.series if several else kind.marks}


def _about(reading: Reading) -> str:
    title, values, categories = map(_sure, (reading.title, reading.value_name, reading.category_name))
    unit = _A_UNIT.fullmatch(values)
    said_already = values.casefold() in title.casefold()
    units = f", in {_in_a_sentence(unit[1].strip())}" if unit and not said_already else ""
    if title:
        a_phrase = _in_a_sentence(title) != title or title[0].islower()
        subject = f"of {_in_a_sentence(title)}" if a_phrase and not _A_HEADLINE.search(title) else ""
        showing = "" if unit or said_already else f", showing {_in_a_sentence(values)}"
        return f" {subject or f'titled “{title}”'}{units}{showing}"
    if values and not unit:
        return f" of {_in_a_sentence(values)}" + (f" by {_in_a_sentence(categories)}" if categories else "")
    return units


def _sure(name: Name | None) -> str:
    sure = name and name.confidence >= SURE and len(name.text) <= _LONGEST_SUBJECT
    return name.text.strip().rstrip(",:;") if name and sure else ""


def _in_a_sentence(text: str) -> str:
    """A title in Title Case keeps its capitals, since any of them may be a name's."""
    first, *rest = text.split(" ")
    common = re.fullmatch(_MEASURES, first.casefold()) or (_A_UNIT.fullmatch(first) and first.istitle())
    long = [word for word in rest if len(word) > 3 and word.isalpha()]
    in_title_case = long and all(word.istitle() for word in long)
    return text[0].lower() + text[1:] if common and first.istitle() and not in_title_case else text
