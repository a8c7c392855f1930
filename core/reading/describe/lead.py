"""What is said before the findings: the kind of chart, what it is about, and what it holds."""

import re
from collections.abc import Container, Iterator, Sequence

from ...charts import grammar
from ..kind import ChartKind
from ..table import Name, Reading
from .claims import SURE
from .order import labels_of, order_of
from .phrasing import as_label, ended
from .units import sure_text, value_name

_MOST_LISTED, _LONGEST_LIST = 12, 240
_NAMES = {meaning: name for name, meaning in grammar.KINDS.items()}
_SOME = 4
_LONGEST_SUBTITLE = 400


def name_of(reading: Reading) -> str:
    """A line chart is one with or without dots."""
    type = "line" if reading.type == "dot_line" else reading.type
    if type is None:
        return grammar.UNKNOWN_KIND
    return _NAMES.get((type, reading.arrangement)) or _NAMES[type, "single"]


def leads(reading: Reading, kind: ChartKind | None, about: str) -> dict[str, str]:
    """True first sentences, by their forms in `grammar.LEADS`, from the fullest to the shortest."""
    name = name_of(reading)
    told = {
        form: grammar.LEADS[form].format(kind=name, about=about and f"{about},", **slots)
        for form, slots in (_contents(reading, kind) if kind else ())
    }
    told["bare"] = grammar.LEADS["bare"].format(kind=name, about=about)
    return {form: ended(text) for form, text in told.items()}


def listed_in_lead(reading: Reading) -> list[Name | None]:
    if len(reading.series) > 1:
        return [trace.name for trace in reading.series]
    return [mark.label for mark in reading.marks]


def subtitle_of(reading: Reading) -> list[str]:
    subtitle = re.sub(r"(?<=[^.]{2})\.$", "", sure_text(reading.subtitle))
    return [grammar.SUBTITLE.format(quote=f"“{subtitle}”")] if 0 < len(subtitle) <= _LONGEST_SUBTITLE else []


def axes_of(reading: Reading) -> list[str]:
    """Of a heat map, the values are on neither axis."""
    names = [sure_text(reading.category_name), value_name(reading) * (reading.type != "heat_map")]
    across, up = (name and f"“{name}”" for name in names[:: -1 if reading.type == "horizontal_bar" else 1])
    in_categories = reading.type == "scatter" and any(mark.label and not mark.x for mark in reading.marks)
    if reading.type in ("pie", "box") or in_categories:  # Boxes and dots may lie either way.
        return []
    if across and up:
        return [grammar.AXES.format(quote=across, quote2=up)]
    named = zip(grammar.DIRECTIONS, (across, up), strict=True)
    return [grammar.AXIS.format(direction=direction, quote=name) for direction, name in named if name]


def categories_of(reading: Reading, kind: ChartKind, named: Container[str | None]) -> list[str]:
    """Of several series that share them. A range is not told if its ends are `named` already."""
    if len(reading.series) < 2 or reading.type in ("scatter", "histogram"):
        return []
    places = kind.places or ("" if order_of(reading).direction else grammar.GROUPS)
    for form, slots in _listings(
        labels_of(reading), max(t.whole for t in reading.series) * reading.confidence
    ):
        is_news = form == "range" and not (slots["first"] in named and slots["last"] in named)
        if form in ("list", "counted range") if places else is_news:
            return [ended(grammar.CATEGORIES[form].format(places=places, **slots))]
    return []


def some_labels(names: Sequence[Name | None]) -> list[str]:
    """For a chart whose labels cannot all be told."""
    sure = [name.text for name in names if name and name.printed and name.confidence >= SURE]
    texts = list(dict.fromkeys(sure))[:_SOME]
    return (
        [ended(grammar.SOME_LABELS.format(some=grammar.in_words(list(map(as_label, texts)))))]
        if len(texts) > 1
        else []
    )


def _contents(reading: Reading, kind: ChartKind) -> Iterator[tuple[str, dict[str, str]]]:
    names, several = listed_in_lead(reading), len(reading.series) > 1
    whole = reading.all_series * (1 if several else min((trace.whole for trace in reading.series), default=0))
    marks, forms = (kind.series, ("list", "count")) if several else (kind.marks, kind.leads(reading))
    for form, slots in _listings(names, whole * reading.confidence):
        if marks and len(names) > 1 and form in forms:
            yield form, slots | {"marks": marks}


def _listings(names: Sequence[Name | None], whole: float) -> Iterator[tuple[str, dict[str, str]]]:
    """The forms in which these may be told, from the fullest, each with the words for its slots."""
    texts = [name.text if name and name.confidence >= SURE else "" for name in names]
    texts = [as_label(text) if texts.count(text) == 1 else "" for text in texts]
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
