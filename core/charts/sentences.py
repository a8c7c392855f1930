"""Every sentence of the grammar, as one tree whose branches are words and slots."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

from . import grammar
from .chart import Arrangement, ChartType
from .wording import FORMS, Pattern

STOP = "."
_TOKEN = re.compile(r"\{\w+\}|\w+|\S")
_FILLERS = {"labels": "list", "some": "list"} | {n: n for n in ("count", "value", "about", "quote", "name")}
"""By a slot's name without its number. Any other slot takes a label."""


class Meaning(NamedTuple):
    """What a sentence's own words say, apart from its slots."""

    claims: tuple[Pattern, ...] = ()
    type: ChartType | None = None
    arrangement: Arrangement | None = None
    marks: str = ""
    counted: Literal["labels", "categories", "panels"] = "labels"
    slots: tuple[str, ...] = ()
    """Their names, in order."""


@dataclass
class GrammarNode:
    words: dict[str, "GrammarNode"] = field(default_factory=dict)
    slots: dict[str, "GrammarNode"] = field(default_factory=dict)
    """By what may fill them, so that sentences which begin alike are tried together."""
    meaning: Meaning | None = None
    """Where a sentence ends."""


@cache
def sentences() -> GrammarNode:
    root = GrammarNode()
    for template, meaning in (*_openings(), *_leads(), *_settings(), *_claims()):
        node, slots = root, []
        for token in _TOKEN.findall(template.casefold()):
            if token.startswith("{"):
                slots.append(name := token.strip("{}"))
                branches, token = node.slots, _FILLERS.get(re.split(r"\d", name)[0], "label")
            else:
                branches = node.words
            node = branches.get(token) or branches.setdefault(token, GrammarNode())
        node.meaning = meaning._replace(slots=tuple(slots))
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


def _settings() -> Iterator[tuple[str, Meaning]]:
    """What a chart's labels and texts are."""
    axis = (grammar.AXIS.replace("{direction}", direction) for direction in grammar.DIRECTIONS)
    for sentence in (grammar.SOME_LABELS, grammar.SUBTITLE, grammar.AXES, *axis):
        yield sentence, Meaning()
    for sentence, places in product(grammar.CATEGORIES.values(), grammar.PLACES):
        yield sentence.replace("{places}", places), Meaning(counted="categories")
    yield from ((sentence, Meaning(counted="panels")) for sentence in (grammar.FIGURE, grammar.PANEL))


def _counting(sentence: str, meaning: Meaning) -> Iterator[tuple[str, Meaning]]:
    names = {name for names in grammar.MARK_NAMES.values() for name in names}
    for marks in sorted(names | {grammar.SERIES, grammar.POINTS}) if "{marks}" in sentence else [""]:
        yield sentence.replace("{marks}", marks), meaning._replace(marks=marks)


def _claims() -> Iterator[tuple[str, Meaning]]:
    for relation, templates in grammar.CLAIMS.items():
        yield from ((each, Meaning((Pattern(relation, "{subject}", "{object}"),))) for each in templates)
    yield from ((form.template, Meaning(form.claims)) for form in FORMS)
