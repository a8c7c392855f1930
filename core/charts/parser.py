"""From a caption back to what it says, by the grammar's own templates.

Case and spacing do not matter. The chart's labels may be any text, even with full stops or the grammar's
words in it. Any other run of words in a label's place is read as a label that the chart lacks.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from .amounts import Amount
from .chart import Arrangement, ChartType, Claim
from .grammar import CLAIMS, FIGURE, KINDS, UNKNOWN_KIND
from .sentences import STOP, GrammarNode, Meaning, sentences
from .wording import Pattern

_TOKEN = re.compile(r"\w+|\S")
_A_PAUSE = re.compile(r"[.,]\s+\D")
_AFTER_A_LABEL = frozenset([STOP, ",", ";", ":", "and"])
_VERBS = frozenset(template.split()[1] for templates in CLAIMS.values() for template in templates)
_ENDS_AN_UNKNOWN_LABEL = _AFTER_A_LABEL | _VERBS
_BEGINS_A_SUBJECT = frozenset(["of", "titled", ","])
_LEADS = [tuple(_TOKEN.findall(kind.casefold())) for kind in (*KINDS, UNKNOWN_KIND, FIGURE.split()[0])]
_LONGEST_COUNT, _LONGEST_AMOUNT, _LONGEST_SUBJECT = 9, 20, 150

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
    object_amounts: list[tuple[Claim, Amount]] = field(default_factory=list)
    """The same for its object, or for where a trend or a range ends."""
    panels: list[int] = field(default_factory=list)
    """The count of a figure's panels, and the number of each that is told."""
    unparsed: list[str] = field(default_factory=list)
    """The sentences that fit no template."""

    @property
    def says_anything(self) -> bool:
        return any([self.types, self.counts, self.lists, self.some, self.claims, self.panels])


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
                at, meaning, fillers = found
                _record(meaning, dict(zip(meaning.slots, fillers, strict=True)), said)
                continue
            end = self._words.index(STOP, at)
            if end > at:
                said.unparsed.append(self._text(at, end))
            at = end + 1
        return said

    def _match(self, node: GrammarNode, at: int) -> tuple[int, Meaning, list[object]] | None:
        """Where the sentence that has reached `node` ends, and what the rest of it holds."""
        if node.meaning is not None:
            return at, node.meaning, []
        if (after := node.words.get(self._words[at])) and (found := self._match(after, at + 1)):
            return found
        for slot, after in node.slots.items():
            for end, value in self._fillers(slot, at):
                if found := self._match(after, end):
                    found[2].insert(0, value)
                    return found
        return None

    def _fillers(self, slot: str, at: int) -> Iterator[tuple[int, object]]:
        if slot == "count":
            if self._words[at].isdecimal() and len(self._words[at]) <= _LONGEST_COUNT:
                yield at + 1, int(self._words[at])
        elif slot == "list":
            yield from self._list(at)
        elif slot == "value":
            yield from self._amounts(at)
        elif slot == "label":
            yield from self._labels(at)
        else:  # What a chart is about is any text, and is not checked.
            ends = {"about": self._subjects, "quote": self._quote, "name": self._name}[slot](at)
            yield from ((end, None) for end in ends)

    def _amounts(self, at: int) -> Iterator[tuple[int, Amount]]:
        for end in range(min(at + _LONGEST_AMOUNT, len(self._spans)), at, -1):
            if not _A_PAUSE.search(text := self._text(at, end)) and (amount := Amount.of(text)):
                yield end, amount

    def _quote(self, at: int) -> Iterator[int]:
        rest = self._words[at : at + _LONGEST_SUBJECT] if self._words[at] == "“" else ()
        if "”" in rest and "“" not in rest[1 : rest.index("”")]:
            yield at + rest.index("”") + 1

    def _unquoted(self, at: int) -> Iterator[int]:
        """The places from here on that are in no quotation."""
        limit = min(at + _LONGEST_SUBJECT, len(self._words))
        while (at := next(self._quote(at), at + 1)) < limit:
            if self._words[at] != "“":
                yield at

    def _name(self, at: int) -> Iterator[int]:
        """Where what a panel is called may end."""
        yield from islice(
            (end for end in self._unquoted(at) if self._words[end] == ":"), self._words[at] == ","
        )
        yield at

    def _subjects(self, at: int) -> Iterator[int]:
        """Where the words for what a chart is about may end."""
        if self._words[at] in _BEGINS_A_SUBJECT:
            ends = list(self._unquoted(at))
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
        is_a_lead = any(self._words[at : at + len(lead)] == lead for lead in _LEADS)
        return not is_a_lead and self._match(sentences(), at) is not None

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
        # The full stop of "U.S." may also be the sentence's.
        yield from (
            (end - 1, label) for end, label in fitting if self._words[end - 1] == STOP and end > at + 1
        )
        for end in self._quote(at):
            inner = (label for cut, label in self._labels(at + 1) if cut == end - 1)
            yield end, next(inner, None) or self._text(at, end)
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
    if meaning.counted == "categories":
        said.categories.append(Listing(slots.get("count"), slots.get("labels"), ends))
    elif meaning.counted == "panels":
        said.panels.append(slots["count"])
    elif meaning.claims:
        for pattern in meaning.claims:
            _record_claim(pattern, slots, said)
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


def _record_claim(pattern: Pattern, slots: dict[str, Any], said: Said) -> None:
    parts: list[Any] = [slots.get(each[1:-1]) if each and each[0] == "{" else each for each in pattern[1:]]
    claim = Claim(pattern.relation, *parts[:3])
    said.claims.append(claim)
    for amounts, amount in zip((said.amounts, said.object_amounts), parts[3:], strict=True):
        amounts += [(claim, amount)] if amount else []
