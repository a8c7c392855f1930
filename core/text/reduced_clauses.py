"""Clauses that borrow the caption's subject: `while sitting on a bench`, `after kicking a ball`."""

from collections.abc import Sequence
from itertools import pairwise

from .english import ADVERBS, BE, DETERMINERS, NOUNS_IN_ING, NUMBERS, PREPOSITIONS, closed_class_tag
from .inflection import guess_verb, known_verb, singular, word_set

_CONJUNCTIONS = word_set("while whilst when though although if")
_ALSO_PREPOSITIONS = word_set("as after before by without upon since until despite")
_ADVERBS = ADVERBS | word_set("still almost then")
_NEVER_VERBS = word_set("during viking sibling something nothing everything anything evening morning")
_TAKE_OBJECTS = word_set("""
    carrying catching doing drinking eating getting having hitting holding kicking making playing pulling
    pushing reading riding taking throwing touching using watching wearing
""")
"""Before a bare noun these are verbs, where `running` or `smiling` may be an adjective."""
_LONGEST_SUBJECT = 4
_MOST_ADVERBS = 2


def reduced_clauses(texts: Sequence[str]) -> dict[int, int]:
    """The position of each word that opens such a clause, and that of its verb."""
    found = {}
    for start, opener in enumerate(texts):
        if opener in _CONJUNCTIONS or opener in _ALSO_PREPOSITIONS:
            verb = start + 1
            while verb < min(len(texts), start + 1 + _MOST_ADVERBS) and _is_adverb(texts[verb]):
                verb += 1
            rest = texts[verb + 1 : verb + 2 + _LONGEST_SUBJECT]
            if verb < len(texts) and _is_verb(opener, texts[verb], rest):
                found[start] = verb
    return found


def tags_in_reduced_clauses(texts: Sequence[str]) -> dict[int, str]:
    """By position, from each opening word to its verb."""
    tags: dict[int, str] = {}
    for start, verb in reduced_clauses(texts).items():
        tags |= {start: "IN", verb: guess_verb(texts[verb]).tag} | dict.fromkeys(range(start + 1, verb), "RB")
    return tags


def _is_adverb(text: str) -> bool:
    return text in _ADVERBS or text.endswith("ly")


def _is_verb(opener: str, text: str, rest: Sequence[str]) -> bool:
    tag, following = guess_verb(text).tag, rest[0] if rest else "."
    if tag == "VBN":  # `while seated on a bench`
        return opener in _CONJUNCTIONS and following in PREPOSITIONS
    if tag != "VBG" or text in _NEVER_VERBS:
        return False
    if text == "being" or following in DETERMINERS | NUMBERS | {"her"}:
        return True
    if opener in _CONJUNCTIONS:
        return text in _TAKE_OBJECTS or not _has_own_verb([text, *rest] if text in NOUNS_IN_ING else rest)
    if closed_class_tag(following) or following == "next":  # `after swimming in a lake`
        return text not in NOUNS_IN_ING
    return text in _TAKE_OBJECTS and opener != "by"  # `after playing tennis`, but `by drinking fountains`


def _has_own_verb(texts: Sequence[str]) -> bool:
    """Whether they begin with a subject and its verb, as after `smiling` in `while smiling children play`."""
    for noun, text in pairwise(texts):
        if closed_class_tag(noun):
            break
        verb, plural = known_verb(text), singular(noun) != noun or noun == "people"
        agrees = verb and verb.tag == ("VBP" if plural else "VBZ")
        if agrees or text in BE - {"being"} or text in ("has", "have"):
            return True
    return False
