"""Puts together what is said of a chart that was read, within a given length."""

from typing import NamedTuple

from ..kinds import KIND_OF
from ..table import Reading
from .claims import SURE, Finding, Sentence
from .lead import leads, some_labels
from .sentences import ENOUGH


class AltText(NamedTuple):
    sentences: list[Sentence]
    """The most important first."""
    shortfall: str | None
    """Why it says little, if it does."""

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)

    @property
    def findings(self) -> list[Finding]:
        return [finding for sentence in self.sentences for finding in sentence.findings]


def alt_text(reading: Reading, max_chars: int | None = None) -> AltText:
    """Within `max_chars`, by dropping sentences from the end. The first is shortened only if it must be."""
    if reading.confidence < SURE:  # Not even its type is certain.
        reading = Reading(None, reading.confidence, reading.plot, series=reading.series, title=reading.title)
    kind = KIND_OF[reading.type] if reading.type else None
    openings = list(leads(reading, kind))
    body = list(kind.describe(reading)) if kind and reading.marks else []
    if not body and not (kind and ":" in openings[0]):  # The first sentence lists no labels.
        names = [trace.name for trace in reading.series] + [mark.label for mark in reading.marks]
        body = [Sentence(text)] if (text := some_labels(names)) else []
    whole = AltText([Sentence(openings[0]), *body], None)
    whole = whole._replace(shortfall=_shortfall(reading, len(whole.findings)))
    if max_chars is None:
        return whole
    opening = next((text for text in openings if len(text) <= max_chars), None)
    if opening is None:
        return AltText([], f"no sentence fits in {max_chars} characters")
    cut = whole._replace(sentences=[Sentence(opening), *body])
    while len(cut.text) > max_chars:
        cut.sentences.pop()
    return cut


def _shortfall(reading: Reading, claims: int) -> str | None:
    if reading.type is None:
        return "it is not a bar, pie or line chart that can be read"
    if reading.arrangement != "single":
        return f"of {reading.arrangement} bars, only a part is told"
    return None if claims >= ENOUGH else "too little of it could be read for certain"
