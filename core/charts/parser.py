"""From a caption back to what it says, by the grammar's own templates.

Case and spacing do not matter. The chart's labels may be any text, even with full stops or the grammar's
words in it. Any other run of words in a label's place is read as a label that the chart lacks.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from .chart import ChartType, Claim, Relation
from .grammar import CLAIMS, MARK_NAMES, OPENINGS, TYPE_NAMES

_TOKEN = re.compile(r"\w+|\S")
_TEMPLATE_TOKEN = re.compile(r"\{\w+\}|\w+|\S")
_STOP = "."
_AFTER_A_LABEL = frozenset([_STOP, ",", ";", ":", "and"])
_VERBS = frozenset(template.split()[1] for templates in CLAIMS.values() for template in templates)
_ENDS_AN_UNKNOWN_LABEL = _AFTER_A_LABEL | _VERBS
_LONGEST_COUNT = 9

_Words = tuple[str, ...]


@dataclass
class Reading:
    """All that a caption says, in its order and with its repeats. Labels have the chart's spelling."""

    types: list[ChartType] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    """What it calls the things that it counts, such as "bars"."""
    counts: list[int] = field(default_factory=list)
    lists: list[list[str]] = field(default_factory=list)
    """Each listing of the labels."""
    claims: list[Claim] = field(default_factory=list)
    unparsed: list[str] = field(default_factory=list)
    """The sentences that fit no template."""

    @property
    def says_anything(self) -> bool:
        return any([self.types, self.counts, self.lists, self.claims])


def parse(caption: str, labels: Iterable[str] = ()) -> Reading:
    """Reads `caption`, which describes a chart that has these `labels`."""
    return _Parser(caption, labels).read()


@dataclass
class _Node:
    """A place in the tree of all sentences, whose branches are words and slots."""

    words: dict[str, "_Node"] = field(default_factory=dict)
    slots: dict[str, "_Node"] = field(default_factory=dict)
    fixed: dict[str, Any] | None = None
    """Where a sentence ends: the type, marks and relation that its own words name."""


@cache
def _sentences() -> _Node:
    root = _Node()
    for template, fixed in _templates():
        node = root
        for token in _TEMPLATE_TOKEN.findall(template.casefold()):
            branches = node.slots if token.startswith("{") else node.words
            node = branches.setdefault(token.strip("{}"), _Node())
        node.fixed = fixed
    return root


def _templates() -> Iterator[tuple[str, dict[str, Relation | ChartType | str]]]:
    for relation, templates in CLAIMS.items():
        for template in templates:
            yield template, {"relation": relation}
    type_names = {name: kind for kind, names in TYPE_NAMES.items() for name in names}
    mark_names = {name for names in MARK_NAMES.values() for name in names}
    for sentence in {part.strip() for opening in OPENINGS for part in opening.split(_STOP) if part}:
        for name in type_names if "{type}" in sentence else [""]:
            for marks in mark_names if "{marks}" in sentence else [""]:
                fixed = {"type": type_names.get(name, ""), "marks": marks}
                yield sentence.replace("{type}", name).replace("{marks}", marks) + _STOP, fixed


def _words(text: str) -> _Words:
    return tuple(token.casefold() for token in _TOKEN.findall(text))


class _Parser:
    def __init__(self, caption: str, labels: Iterable[str]) -> None:
        self._caption = caption
        self._spans = [token.span() for token in _TOKEN.finditer(caption)]
        # The last sentence may lack its full stop. Every search also ends at this one.
        self._words = (*_words(caption), _STOP)
        self._known: dict[str, list[tuple[_Words, str]]] = defaultdict(list)
        for words, label in sorted(((_words(text), text) for text in labels), key=lambda pair: -len(pair[0])):
            if words:
                self._known[words[0]].append((words, label))
        self._unknown: dict[_Words, str] = {}

    def read(self) -> Reading:
        reading, at = Reading(), 0
        while at < len(self._spans):
            if found := self._match(_sentences(), at):
                at, slots = found
                _record(slots, reading)
                continue
            end = self._words.index(_STOP, at)
            if end > at:
                reading.unparsed.append(self._text(at, end))
            at = end + 1
        return reading

    def _match(self, node: _Node, at: int) -> tuple[int, dict[str, Any]] | None:
        """Where the sentence that has reached `node` ends, and what the rest of it holds."""
        if node.fixed is not None:
            return at, dict(node.fixed)
        if (after := node.words.get(self._words[at])) and (found := self._match(after, at + 1)):
            return found
        for slot, after in node.slots.items():
            for end, value in self._fillers(slot, at):
                if found := self._match(after, end):
                    found[1][slot] = value
                    return found
        return None

    def _fillers(self, slot: str, at: int) -> Iterator[tuple[int, object]]:
        if slot == "count":
            if self._words[at].isdecimal() and len(self._words[at]) <= _LONGEST_COUNT:
                yield at + 1, int(self._words[at])
        elif slot == "labels":
            yield from self._list(at)
        else:
            yield from self._labels(at)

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
        if end > at:
            yield end, self._unknown.setdefault(self._words[at:end], self._text(at, end))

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


def _record(slots: dict[str, Any], reading: Reading) -> None:
    if "relation" in slots:
        reading.claims.append(Claim(slots["relation"], slots["subject"], slots.get("object")))
        return
    if slots["type"]:
        reading.types.append(slots["type"])
    if "count" in slots:
        reading.counts.append(slots["count"])
        reading.marks.append(slots["marks"])
    if "labels" in slots:
        reading.lists.append(slots["labels"])
