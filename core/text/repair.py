"""Corrects what a tagger trained on prose gets wrong in captions, which are seldom whole sentences.

Each rule looks at one word in its place, and gives the tag that it should have or None. The first wins.
"""

from collections.abc import Callable
from dataclasses import dataclass

from .english import (
    ADJECTIVES,
    ARTICLES,
    BE,
    HAVE,
    NOUNS_IN_ING,
    PREPOSITIONS,
    RELATIVES,
    closed_class_tag,
)
from .inflection import guess_verb, known_verb, singular
from .lexicon import Lexicon
from .tree import Tree, Word

_EDGE = Word(".", ".", ".")
_OPENERS = ("DT", "PRP$", "POS", "CD")


@dataclass(frozen=True)
class _Place:
    tree: Tree
    position: int
    lexicon: Lexicon

    def __getitem__(self, offset: int) -> Word:
        position = self.position + offset
        return self.tree[position] if 0 <= position < len(self.tree) else _EDGE

    def known_noun(self, offset: int) -> bool:
        return self.lexicon.class_of(singular(self[offset].text)) is not None

    def nominal(self, offset: int) -> bool:
        return self[offset].tag.startswith(("NN", "JJ")) or self.known_noun(offset)

    def ends_phrase(self) -> bool:
        return self[1].text in PREPOSITIONS | BE | HAVE | RELATIVES | {"next"} or self[1].tag in (
            ".",
            "CC",
            ",",
        )

    def clause_has_verb(self) -> bool:
        return any(word.tag in ("VBZ", "VBP") for word in self.tree[: self.position]) or any(
            word.text in ("is", "are", "has") for word in self.tree[self.position :]
        )


def repaired(tree: Tree, lexicon: Lexicon) -> Tree:
    fixed = [word._replace(tag=closed_class_tag(word.text) or word.tag) for word in tree]
    for position, word in enumerate(fixed):
        if not closed_class_tag(word.text):
            place = _Place(fixed, position, lexicon)
            tag = next(filter(None, (rule(place) for rule in _RULES)), word.tag)
            fixed[position] = word._replace(tag=tag, lemma=_lemma(word, tag))
    return fixed


def _lemma(word: Word, tag: str) -> str:
    """The model's lemma goes with the model's tag, and is unreliable for words that prose seldom uses."""
    if tag.startswith("NN"):
        return singular(word.text)
    if not tag.startswith("VB") or word.text in BE:
        return word.text
    if word.text in HAVE:
        return "have"
    trusted = word.tag.startswith("VB") and word.lemma != word.text and not known_verb(word.text)
    return word.lemma if trusted else guess_verb(word.text).lemma


def _function_word(place: _Place) -> str | None:
    word = place[0]
    if word.text in BE | HAVE:
        return word.tag if word.text in ("be", "been", "being", "having") else "VBZ"
    if word.text == "'s":
        return "VBZ" if place[-1].tag in ("PRP", "EX", "WDT") else "POS"
    if word.text in RELATIVES and place[-1].tag.startswith(("NN", ",")):
        return "WDT"
    if word.text == "her":
        return "PRP$" if place.nominal(1) else "PRP"
    return None


def _known_compound(place: _Place) -> str | None:
    """`A stop sign`, `a teddy bear`, `a dining table`."""
    starts = place.lexicon.class_of(f"{place[0].text} {singular(place[1].text)}")
    ends = place.lexicon.class_of(f"{place[-1].text} {singular(place[0].text)}")
    return "NN" if starts or ends else None


def _adjective(place: _Place) -> str | None:
    """`An orange cone`, but `an orange on a plate`."""
    if place[0].text not in ADJECTIVES:
        return None
    alone = place.ends_phrase() and place[1].tag not in ("CC", ",") and place[-1].tag in ("DT", "CD", "JJ")
    return "NN" if alone and place.known_noun(0) else "JJ"


def _participle(place: _Place) -> str | None:
    """`A man surfing` has a verb, `a smiling man` an adjective, and `a tall building` neither."""
    word, before = place[0], place[-1]
    tag = guess_verb(word.text).tag
    if tag not in ("VBG", "VBN") and word.tag not in ("VBN", "VBD"):
        return None
    if before.tag.startswith((*_OPENERS, "JJ")) and before.text not in ("one", "both"):
        return "JJ" if place.nominal(1) else "NN" if tag == "VBG" else None
    if word.text in NOUNS_IN_ING:
        return "NN"
    opens = before.tag in ("IN", ".") or (before.tag.startswith("VB") and before.text not in BE)
    if place.nominal(1) and (opens if tag == "VBG" else before.text not in BE):
        return "JJ"
    if tag == "VBG":
        return "NN" if before.tag == "IN" and place.ends_phrase() and before.text != "to" else "VBG"
    return "VBN" if known_verb(word.text) or word.tag.startswith("VB") else None


def _infinitive(place: _Place) -> str | None:
    verb = known_verb(place[0].text)
    is_base = verb is not None and verb.tag == "VBP" and not place.known_noun(0)
    return "VB" if place[-1].text == "to" and place[-2].text != "next" and is_base else None


def _noun_read_as_verb(place: _Place) -> str | None:
    """No verb follows `the`, an adjective or a preposition, or opens a caption."""
    word, before = place[0], place[-1]
    if word.tag.startswith("NN") or before.text in ("to", "one", "both", "another"):
        return None
    if before.tag.startswith((*_OPENERS, "JJ", "IN", ".")) and word.tag.startswith("VB"):
        return "NN"
    if before.text in ARTICLES and place.ends_phrase() and place[1].tag not in ("CC", ","):
        return "NN"
    return "NN" if place.known_noun(0) and not word.tag.startswith("VB") else None


def _verb_read_as_noun(place: _Place) -> str | None:
    """`A man rides` and `dogs play` agree in number, as `a skate park` and `two ski poles` do not."""
    word, before = place[0], place[-1]
    verb = known_verb(word.text)
    if before.tag == "CC" and verb and place[1].tag in _OPENERS:
        return verb.tag
    if not before.tag.startswith("NN") or not word.tag.startswith(("NN", "VB", "JJ")):
        return None
    if place[1].text in BE | HAVE | {"of"}:
        return "NN"
    if verb is None:
        unknown_verb = place[1].text in ARTICLES and word.text.endswith("s") and not place.known_noun(0)
        return "VBZ" if unknown_verb else "NN" if place.known_noun(0) else None
    if place[1].tag in _OPENERS:
        return verb.tag
    plural = before.lemma != before.text or before.text == "people"
    if verb.tag == "VBP":
        conjoined = any(word.tag == "CC" for word in place.tree[: place.position]) and place.known_noun(-1)
        return "VBP" if plural or (conjoined and not place.clause_has_verb()) else "NN"
    if place.clause_has_verb():
        return None
    return "VBZ" if place.known_noun(-1) or _counted_as_one(place) else None


def _counted_as_one(place: _Place) -> bool:
    offset = -1
    while place.nominal(offset):
        offset -= 1
    return place[offset].text in ("a", "an", "one")


_RULES: tuple[Callable[[_Place], str | None], ...] = (
    _function_word,
    _known_compound,
    _adjective,
    _participle,
    _infinitive,
    _noun_read_as_verb,
    _verb_read_as_noun,
)
