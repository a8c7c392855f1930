"""What a chart is about, from its titles and the names of its axes."""

import re
from collections.abc import Iterator

from ..table import Reading
from .claims import SURE
from .units import as_unit, sure_text, unit_words, value_name

_LONGEST_TITLE, _LONGEST_SUBJECT = 180, 205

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
_PERCENT_OF = re.compile(r"% ?(?=(?:of|who|saying|that|with)\b)")
_UNFINISHED = re.compile(r"_|…|\.\.")
"""The labels complete it."""
_A_MEASURE = re.compile(rf"(?:among [^,]+, (?:the )?)?(?:%|(?:{_MEASURES})\b)", re.IGNORECASE)


def subjects(reading: Reading) -> Iterator[str]:
    """The words that follow the kind of chart, from the fullest to the fewest."""
    title, units = title_of(reading), unit_words(reading)
    named = ""
    if title:
        named = f" of {phrase}" if (phrase := _as_phrase(title)) else f" titled “{title}”"
    plotted = _plotted(reading, title)
    with_axes = f"{named}, showing {plotted}" if named and plotted else f" of {plotted}" if plotted else named
    only = (
        sure_text(reading.series[0].name) if len(reading.series) == 1 and reading.all_series >= SURE else ""
    )
    if only and only.casefold() not in with_axes.casefold():
        with_axes += f", for {only}" if with_axes else f" of {only}"
    wordings = [with_axes, named, ""]
    # Beneath a headline, it is the subtitle that says what was measured.
    subtitle = sure_text(reading.subtitle).removesuffix(".")
    if _A_MEASURE.match(subtitle) and not (
        as_unit(subtitle) or _as_phrase(title) or plotted or re.search(r"[a-z]{2}\. ", subtitle)
    ):
        told = f"showing {phrase}" if (phrase := _as_phrase(subtitle)) else f"subtitled “{subtitle}”"
        if len(fullest := f"{with_axes}, {told}") <= _LONGEST_SUBJECT:
            wordings.insert(0, fullest)
    for words in dict.fromkeys(wordings):
        said_already = re.sub(r"^(measured |expressed )?(in|as) ", "", units).casefold() in words.casefold()
        yield words if said_already else f"{words}, {units}"


def title_of(reading: Reading) -> str:
    return title if len(title := sure_text(reading.title)) <= _LONGEST_TITLE else ""


def in_a_sentence(text: str) -> str:
    """A title in Title Case keeps its capitals, since any of them may be a name's."""
    first, *rest = text.split(" ")
    common = re.fullmatch(_MEASURES, first.casefold()) or as_unit(first)
    long = [word for word in rest if len(word) > 3 and word.isalpha()]
    if not (common and first.istitle()) or 2 * sum(map(str.istitle, long)) > len(long):
        return text
    definite = (rest[:1] == ["of"] and not as_unit(first)) or (
        rest[1:] and first in ("Average", "Median", "Total")
    )
    return "the " * bool(definite) + text[0].lower() + text[1:]


def adds_to(name: str, title: str) -> bool:
    """Whether the name of an axis says more than a title does."""
    words, known = (set(re.findall(r"\w{3,}", text.casefold())) for text in (name, title))
    return bool(name) and (not words or len(words & known) < 0.6 * len(words))


def _as_phrase(title: str) -> str:
    """Empty unless it reads on after "a chart of"."""
    if not title or _UNFINISHED.search(title):
        return ""
    if percent := _PERCENT_OF.match(title):
        return f"the percentage {title[percent.end() :]}"
    phrase = in_a_sentence(title)
    if not _A_MEASURE.match(title) and (title.count(" ") < 2 or "=" in title):
        return ""  # It is what a panel is called, and not what it shows.
    # "Adults who are married" has a verb, and yet is no sentence.
    head = re.split(r" (?:who|that|whose) ", title)[0]
    return phrase.removesuffix(".") if phrase[0].islower() and not _A_HEADLINE.search(head) else ""


def _plotted(reading: Reading, title: str) -> str:
    """What the axes are called, where the title does not tell it."""
    values, places = value_name(reading), sure_text(reading.category_name)
    values, places = (_as_phrase(name) or in_a_sentence(name) for name in (values, places))
    if reading.type == "histogram" and places:
        return "" if places.casefold() in title.casefold() else places
    if not values or as_unit(values):
        return ""
    if reading.type == "scatter" and places:
        return f"{values} against {places}"
    if title:
        return values if adds_to(values, title) else ""
    return f"{values} by {places}" if places else values
