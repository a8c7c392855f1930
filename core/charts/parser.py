"""From a caption back to what it says, by the grammar's own templates.

Case and spacing do not matter. The chart's labels may be any text, even with full stops or the grammar's
words in it. Any other run of words in a label's place is read as a label that the chart lacks.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .amounts import Amount
from .chart import Arrangement, ChartType, Claim, Relation
from .grammar import CLAIMS, KINDS, SUBJECTS, UNKNOWN_KIND
from .sentences import STOP, GrammarNode, Meaning, sentences

_TOKEN = re.compile(r"\w+|\S")
_AFTER_A_LABEL = frozenset([STOP, ",", ";", ":", "and"])
_VERBS = frozenset(template.split()[1] for templates in CLAIMS.values() for template in templates)
_ENDS_AN_UNKNOWN_LABEL = _AFTER_A_LABEL | _VERBS
_BEGINS_A_SUBJECT = frozenset(["of", "titled", ","])
_LEAD_WORDS = frozenset(_TOKEN.findall(kind.casefold())[0] for kind in (*KINDS, UNKNOWN_KIND))
_LONGEST_COUNT, _LONGEST_AMOUNT, _LONGEST_SUBJECT = 9, 20, 100

_Words = tuple[str, ...]


class Listing(NamedTuple):
    """What one sentence says of the categories of several series."""

    number: int | None
    labels: list[str] | None
    ends: tuple[str, str] | None


@dataclass
class Said:
    """All that a caption says, in its order and with its repeats. Labels have the chart's spelling."""

    types: list[ChartType] = field(default_factory=list)
    arrangements: list[Arrangement] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    """What it calls the things that it counts, such as "bars"."""
    counts: list[int] = field(default_factory=list)
    lists: list[list[str]] = field(default_factory=list)
    """Each listing of all the labels."""
    ends: list[tuple[str, str]] = field(default_factory=list)
    """The first and the last label."""
    some: list[str] = field(default_factory=list)
    """Labels that are named as some of the chart's."""
    categories: list[Listing] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    amounts: list[tuple[Claim, Amount]] = field(default_factory=list)
    """Each value that is stated, with the claim whose subject has it."""
    trends: list[Relation] = field(default_factory=list)
    """How the first value stands to the last, where neither is named."""
    unparsed: list[str] = field(default_factory=list)
    """The sentences that fit no template."""

    @property
    def says_anything(self) -> bool:
        return any([self.types, self.counts, self.lists, self.some, self.claims, self.trends])


def parse(caption: str, labels: Iterable[str] = ()) -> Said:
    """Reads `caption`, which describes a chart that has these `labels`."""
    return _Parser(caption, labels).read()


def _words(text: str) -> _Words:
    """Case, spacing and the length of a dash do not change which label is meant."""
    return tuple(token.casefold() for token in _TOKEN.findall(text.replace("–", "-")))


class _Parser:
    def __init__(self, caption: str, labels: Iterable[str]) -> None:
        self._caption = caption
        self._spans = [token.span() for token in _TOKEN.finditer(caption)]
        # The last sentence may lack its full stop. Every search also ends at this one.
        self._words = (*_words(caption), STOP)
        self._known: dict[str, list[tuple[_Words, str]]] = defaultdict(list)
        for words, label in sorted(((_words(text), text) for text in labels), key=lambda pair: -len(pair[0])):
            if words:
                self._known[words[0]].append((words, label))
        self._unknown: dict[_Words, str] = {}

    def read(self) -> Said:
        said, at = Said(), 0
        while at < len(self._spans):
            if found := self._match(sentences(), at):
                at, meaning, slots = found
                _record(meaning, slots, said)
                continue
            end = self._words.index(STOP, at)
            if end > at:
                said.unparsed.append(self._text(at, end))
            at = end + 1
        return said

    def _match(self, node: GrammarNode, at: int) -> tuple[int, Meaning, dict[str, Any]] | None:
        """Where the sentence that has reached `node` ends, and what the rest of it holds."""
        if node.meaning is not None:
            return at, node.meaning, {}
        if (after := node.words.get(self._words[at])) and (found := self._match(after, at + 1)):
            return found
        for slot, after in node.slots.items():
            for end, value in self._fillers(slot, at):
                if found := self._match(after, end):
                    found[2][slot] = value
                    return found
        return None

    def _fillers(self, slot: str, at: int) -> Iterator[tuple[int, object]]:
        if slot == "count":
            if self._words[at].isdecimal() and len(self._words[at]) <= _LONGEST_COUNT:
                yield at + 1, int(self._words[at])
        elif slot in ("labels", "some"):
            yield from self._list(at)
        elif slot in ("value", "other_value"):
            yield from self._amounts(at)
        elif slot == "about":
            yield from ((end, None) for end in self._subjects(at))
        else:
            yield from self._labels(at)

    def _amounts(self, at: int) -> Iterator[tuple[int, Amount | None]]:
        start = at + (self._words[at] == ",")
        if self._words[start] == "at":
            for end in range(min(start + _LONGEST_AMOUNT, len(self._spans)), start + 1, -1):
                if amount := Amount.of(self._text(start + 1, end)):
                    yield end, amount
        yield at, None

    def _subjects(self, at: int) -> Iterator[int]:
        """Where the words for what a chart is about may end. They are any text, and are not checked."""
        if self._words[at] in _BEGINS_A_SUBJECT:
            ends = range(at + 1, min(at + _LONGEST_SUBJECT, len(self._words)))
            stops = [end for end in ends if self._words[end] == STOP]
            last = next((stop for stop in stops if self._begins_a_sentence(stop + 1)), None)
            within = ends[: ends.index(last)] if last else ends
            yield from (end for end in within if self._words[end - 1] == "," and self._words[end] != STOP)
            yield from [last] if last else stops[:1]
        yield at

    def _begins_a_sentence(self, at: int) -> bool:
        """A lead is not looked for, since it would look for one in turn."""
        if at >= len(self._spans):
            return True
        return self._words[at] not in _LEAD_WORDS and self._match(sentences(), at) is not None

    def _labels(self, at: int) -> Iterator[tuple[int, str]]:
        """The labels that may begin here: the chart's, the longest first, and then one that it lacks."""
        fitting = [
            (at + len(words), label)
            for words, label in self._known.get(self._words[at], ())
            if self._words[at : at + len(words)] == words and at + len(words) <= len(self._spans)
        ]
        if len(fitting) > 1:  # Only the spelling tells "mW" from "MW".
            fitting.sort(key=lambda fit: (-fit[0], fit[1] != self._text(at, fit[0])))
        yield from fitting
        end = at
        while self._words[end] not in _ENDS_AN_UNKNOWN_LABEL:
            end += 1
        for cut in range(end, at, -1) if end - at <= _LONGEST_SUBJECT else ():
            yield cut, self._unknown.setdefault(self._words[at:cut], self._text(at, cut))

    def _list(self, at: int) -> Iterator[tuple[int, list[str]]]:
        labels = []
        while item := next((fit for fit in self._labels(at) if self._words[fit[0]] in _AFTER_A_LABEL), None):
            end, label = item
            labels.append(label)
            at = end + (self._words[end] == ",")
            # After a comma, "And" may also begin the next label.
            at += self._words[at] == "and" and (at == end or not any(self._labels(at)))
            if at == end:
                yield end, labels
                return

    def _text(self, start: int, end: int) -> str:
        return self._caption[self._spans[start][0] : self._spans[end - 1][1]]


def _record(meaning: Meaning, slots: dict[str, Any], said: Said) -> None:
    ends = (slots["first"], slots["last"]) if "first" in slots else None
    if meaning.of_categories:
        said.categories.append(Listing(slots.get("count"), slots.get("labels"), ends))
    elif meaning.relations:
        _record_claims(meaning.relations, slots, said)
    else:
        said.types += [meaning.type] if meaning.type else []
        said.arrangements += [meaning.arrangement] if meaning.arrangement else []
        said.ends += [ends] if ends else []
        said.some += slots.get("some", [])
        if "count" in slots:
            said.counts.append(slots["count"])
            said.marks.append(meaning.marks)
        if "labels" in slots:
            said.lists.append(slots["labels"])


def _record_claims(relations: tuple[Relation, ...], slots: dict[str, Any], said: Said) -> None:
    if "subject" not in slots:
        said.trends += relations
        return
    for relation, (label, value) in zip(relations, SUBJECTS, strict=False):
        claim = Claim(relation, slots[label], slots.get("object"), slots.get("series"))
        said.claims.append(claim)
        if amount := slots.get(value):
            said.amounts.append((claim, amount))
