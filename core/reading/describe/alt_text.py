"""What is said of a chart that was read: a short caption, and a long description."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...charts import grammar
from ..kind import ChartKind
from ..kinds import KIND_OF
from ..table import Reading
from .claims import SURE, Finding, Sentence, text_of
from .lead import axes_of, categories_of, leads, listed_in_lead, some_labels, subtitle_of
from .order import order_of
from .phrasing import ENOUGH, claims_in
from .subject import subjects, title_of
from .units import sure_text, unit_for, value_name

SHORT = 250
"""The characters that a caption goes beyond only to make enough claims."""
TOO_LITTLE = "too little of it could be read for certain"
_MOST_FINDINGS = 2
"""Sentences of them, in a caption."""
_SHORT_LIST = 55
"""The characters that a count and a list may put before the main point."""


class Passage(NamedTuple):
    sentences: list[Sentence]

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)

    @property
    def findings(self) -> list[Finding]:
        return [finding for sentence in self.sentences for finding in sentence.findings]


class AltText(NamedTuple):
    caption: Passage
    description: Passage
    shortfall: str | None
    """Why the caption says little, if it does."""


def alt_text(reading: Reading, max_chars: int | None = None) -> AltText:
    """Only the caption is held to `max_chars`."""
    reading = as_told(reading)
    kind = KIND_OF[reading.type] if reading.type else None
    body = _without_repeats(kind.describe(reading) if kind and reading.marks else [])
    abouts = list(subjects(reading))
    abouts[0] = abouts[0] or ("" if kind else grammar.OF_UNKNOWN_KIND)
    openings = [leads(reading, kind, about) for about in dict.fromkeys([*abouts, ""])]
    main = _main_points(body, SHORT - len(openings[0]["bare"]))
    opening = _opening(reading, openings[0], main)
    if not main:
        main = list(map(Sentence, [*_axes(reading, opening), *_labels(reading, kind, opening, [])]))
    shorter = [opening, *(each["bare"] for each in openings)]
    caption = within(shorter, main, max_chars)
    shortfall = (
        _shortfall(reading, main) if caption.sentences else f"no sentence fits in {max_chars} characters"
    )
    return AltText(caption, _description(reading, kind, body), shortfall)


def as_told(reading: Reading) -> Reading:
    """With its unit, and with only its kind and its texts unless its marks were understood."""
    if reading.confidence < SURE:
        reading = replace(reading, marks=[], arrangement="single")
    return replace(reading, unit=unit_for(reading))


def within(openings: Sequence[str], body: Sequence[Sentence], max_chars: int | None) -> Passage:
    """By dropping sentences from the end. `openings` go from the fullest, which stays if it can."""
    if max_chars is None:
        return Passage([Sentence(openings[0]), *body])
    opening = next((text for text in openings if len(text) <= max_chars), None)
    cut = Passage([Sentence(opening), *body] if opening else [])
    while cut.sentences and len(cut.text) > max_chars:
        cut.sentences.pop()
    return cut


def _without_repeats(sentences: Iterable[Sentence]) -> list[Sentence]:
    kept: list[Sentence] = []
    for sentence in sentences:
        kept += [sentence] if claims_in([sentence]) - claims_in(kept) else []
    return kept


def _main_points(body: list[Sentence], room: int) -> list[Sentence]:
    main: list[Sentence] = []
    for sentence in body:
        fits = len(main) < _MOST_FINDINGS and len(Passage([*main, sentence]).text) < room
        if len(claims_in(main)) < ENOUGH or (fits and not sentence.minor):
            main.append(sentence)
    return main


def _opening(reading: Reading, forms: dict[str, str], main: list[Sentence]) -> str:
    """It lists or counts the labels if the findings leave some out, and if there is room."""
    is_a_course = len(reading.series) == 1 and order_of(reading).direction
    if main and (is_a_course or set(map(text_of, listed_in_lead(reading))) <= _named(main)):
        return forms["bare"]
    # With no title, the labels are the best hint at the subject.
    longest = _SHORT_LIST if title_of(reading) else 2 * _SHORT_LIST
    room = min(SHORT - len(Passage(main).text), len(forms["bare"]) + longest if main else SHORT)
    fitting = (text for form, text in forms.items() if len(text) < room and not (main and "range" in form))
    return next(fitting, forms["bare"])


def _axes(reading: Reading, opening: str) -> list[str]:
    names = value_name(reading), sure_text(reading.category_name)
    return axes_of(reading) if any(name.casefold() not in opening.casefold() for name in names) else []


def _labels(reading: Reading, kind: ChartKind | None, opening: str, body: list[Sentence]) -> list[str]:
    """The categories of several series. And where nothing was found, some of the labels."""
    places = categories_of(reading, kind, _named(body)) if kind else []
    names = [trace.name for trace in reading.series] + [mark.label for mark in reading.marks if not places]
    return [*places, *some_labels([name for name in names if name and not body and name.text not in opening])]


def _named(sentences: list[Sentence]) -> set[str | None]:
    return {label for claim in claims_in(sentences) for label in claim[1:]}


def _description(reading: Reading, kind: ChartKind | None, body: list[Sentence]) -> Passage:
    about = next(subjects(replace(reading, subtitle=None))) or ("" if kind else grammar.OF_UNKNOWN_KIND)
    forms = leads(reading, kind, about)
    gives_all = len(reading.series) == 1 and any(claim.relation == "equals" for claim in claims_in(body))
    opening = forms.get("count", forms["bare"]) if gives_all else next(iter(forms.values()))
    setting = [*subtitle_of(reading), *axes_of(reading), *_labels(reading, kind, opening, body)]
    return Passage([*map(Sentence, [opening, *setting]), *body])


def _shortfall(reading: Reading, main: list[Sentence]) -> str | None:
    if reading.type is None:
        return "it is not a kind of chart that can be read"
    if not reading.marks:
        return "its marks could not be measured"
    return None if len(claims_in(main)) >= ENOUGH else TOO_LITTLE
