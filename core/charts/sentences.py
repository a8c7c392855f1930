"""Every sentence of the grammar, as one tree whose branches are words and slots."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from . import grammar
from .chart import Arrangement, ChartType, Relation

STOP = "."
_TOKEN = re.compile(r"\{\w+\}|\w+|\S")


class Meaning(NamedTuple):
    """What a sentence's own words say, apart from its slots."""

    relations: tuple[Relation, ...] = ()
    """Of its subject, and then of its other label."""
    type: ChartType | None = None
    arrangement: Arrangement | None = None
    marks: str = ""
    of_categories: bool = False


@dataclass
class GrammarNode:
    words: dict[str, "GrammarNode"] = field(default_factory=dict)
    slots: dict[str, "GrammarNode"] = field(default_factory=dict)
    meaning: Meaning | None = None
    """Where a sentence ends."""


@cache
def sentences() -> GrammarNode:
    root = GrammarNode()
    for template, meaning in (*_openings(), *_leads(), *_claims()):
        node = root
        for token in _TOKEN.findall(template.casefold()):
            branches = node.slots if token.startswith("{") else node.words
            node = branches.setdefault(token.strip("{}"), GrammarNode())
        node.meaning = meaning
    return root


def _openings() -> Iterator[tuple[str, Meaning]]:
    types = {name: kind for kind, names in grammar.TYPE_NAMES.items() for name in names}
    for sentence in {part.strip() for opening in grammar.OPENINGS for part in opening.split(STOP) if part}:
        for name in types if "{type}" in sentence else [""]:
            yield from _counting(sentence.replace("{type}", name) + STOP, Meaning(type=types.get(name)))


def _leads() -> Iterator[tuple[str, Meaning]]:
    for name, (kind, arrangement) in grammar.KINDS.items():
        for lead in grammar.LEADS.values():
            yield from _counting(lead.replace("{kind}", name), Meaning(type=kind, arrangement=arrangement))
    yield grammar.LEADS["bare"].replace("{kind}", grammar.UNKNOWN_KIND), Meaning()
    yield grammar.SOME_LABELS, Meaning()
    for sentence in grammar.CATEGORIES.values():
        yield sentence, Meaning(of_categories=True)


def _counting(sentence: str, meaning: Meaning) -> Iterator[tuple[str, Meaning]]:
    names = {name for names in grammar.MARK_NAMES.values() for name in names}
    for marks in sorted(names | {grammar.SERIES, grammar.POINTS}) if "{marks}" in sentence else [""]:
        yield sentence.replace("{marks}", marks), meaning._replace(marks=marks)


def _claims() -> Iterator[tuple[str, Meaning]]:
    for relation, templates in grammar.CLAIMS.items():
        yield from ((template, Meaning((relation,))) for template in templates)
    for relation, template in (*grammar.TRENDS.items(), *grammar.UNNAMED_TRENDS.items()):
        yield template, Meaning((relation,))
    for relations, templates in grammar.WITH_VALUES.items():
        yield from ((template, Meaning(relations)) for template in templates)
        yield grammar.IN_SERIES + templates[0], Meaning(relations)
