"""Corrects what a tagger trained on prose gets wrong in captions, which are seldom whole sentences.

Each rule looks at one word in its place, and gives the tag that it should have or None. The first wins.
"""

from collections.abc import Callable
from dataclasses import dataclass

from .english import (
    ADJECTIVES,
    ANIMATE_CLASSES,
    ARTICLES,
    BE,
    COLOURS,
    GARMENTS,
    HAVE,
    NOUNS_IN_ING,
    PREPOSITIONS,
    RELATIVES,
    closed_class_tag,
)
from .inflection import could_inflect, guess_verb, known_verb, singular
from .lexicon import Lexicon
from .reduced_clauses import reduced_clauses, tags_in_reduced_clauses
from .triples import Tree, Word

_EDGE = Word(".", ".", ".")
_POSTURES = ("sit", "hang", "lie", "lay", "rest", "pose")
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

    def animate(self, offset: int) -> bool:
        return self.lexicon.class_of(singular(self[offset].text)) in ANIMATE_CLASSES

    def nominal(self, offset: int) -> bool:
        word = self[offset]
        return word.text != "next" and (word.tag.startswith(("NN", "JJ")) or self.known_noun(offset))

    def ends_phrase(self) -> bool:
        text, tag = self[1].text, self[1].tag
        return text in PREPOSITIONS | BE | HAVE | RELATIVES | {"next"} or tag in (".", "CC", ",")

    def clause_has_verb(self) -> bool:
        before = any(word.tag in ("VBZ", "VBP") for word in self.tree[: self.position])
        return before or any(word.text in ("is", "are", "has") for word in self.tree[self.position :])


def repaired(tree: Tree, lexicon: Lexicon) -> Tree:
    fixed = [word._replace(tag=closed_class_tag(word.text) or word.tag) for word in tree]
    sure = tags_in_reduced_clauses([word.text for word in tree])
    for position, word in enumerate(fixed):
        if not closed_class_tag(word.text):
            place = _Place(fixed, position, lexicon)
            tag = sure.get(position) or next(filter(None, (rule(place) for rule in _RULES)), word.tag)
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
    trusted = word.tag.startswith("VB") and not known_verb(word.text) and _plausible(word)
    return word.lemma if trusted else guess_verb(word.text).lemma


def _plausible(verb: Word) -> bool:
    if not verb.text.endswith(("ing", "ed", "s")):
        return True
    return verb.lemma != verb.text and could_inflect(verb.lemma, verb.text)


def _function_word(place: _Place) -> str | None:
    word = place[0]
    if word.text in BE | HAVE:
        return word.tag if word.text in ("be", "been", "being", "having") else "VBZ"
    if word.text == "'s":
        return "VBZ" if place[-1].tag in ("PRP", "EX", "WDT") else "POS"
    if word.text in RELATIVES and place[-1].tag.startswith(("NN", ",")):
        return "WDT"
    if word.text == "can" and not known_verb(place[1].text) and place[1].text != "be":
        return "NN"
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
        listed = place[1].tag == "," and place[2].tag == "JJ" and place[-1].tag in ("DT", "JJ", ",")
        return "JJ" if listed and place[0].text.endswith("y") and not place.known_noun(0) else None
    alone = place.ends_phrase() and place[1].tag not in ("CC", ",") and place[-1].tag in ("DT", "CD", "JJ")
    return "NN" if alone and place.known_noun(0) else "JJ"


def _verb_after_colour(place: _Place) -> str | None:
    """In `a boy in red jumps`, the colour is the whole phrase."""
    verb = known_verb(place[0].text)
    dressed = place[-1].text in COLOURS and place[-2].text in ("in", "wearing")
    if dressed and place[1].text in ARTICLES and place[0].text.endswith("s"):
        return "VBZ"
    if not (dressed and verb) or singular(place[0].text) in GARMENTS or place[1].text in GARMENTS:
        return None
    return verb.tag if verb.tag == "VBG" or (verb.tag == "VBZ" and not place.clause_has_verb()) else None


def _participle(place: _Place) -> str | None:
    """`A man surfing` has a verb, `a smiling man` an adjective, and `a tall building` neither."""
    word, before = place[0], place[-1]
    tag = guess_verb(word.text).tag
    if tag not in ("VBG", "VBN") and (word.tag not in ("VBN", "VBD") or known_verb(word.text)):
        return None
    if tag == "VBG" and before.tag == "JJ" and place[1].text in ARTICLES and word.text not in NOUNS_IN_ING:
        return tag
    if before.tag.startswith((*_OPENERS, "JJ")) and before.text not in ("one", "both"):
        return "JJ" if place.nominal(1) else "NN" if tag == "VBG" else None
    if word.text in NOUNS_IN_ING and place[1].tag not in _OPENERS:
        return "NN"
    opens = before.tag in ("IN", ".") or (before.tag.startswith("VB") and before.text not in BE)
    if place.nominal(1) and (opens if tag == "VBG" else before.text not in BE):
        return "JJ"
    if tag == "VBG":
        return "NN" if before.tag == "IN" and place.ends_phrase() and before.text != "to" else "VBG"
    return "VBN" if known_verb(word.text) or word.tag.startswith("VB") else None


def _verb_before_reduced_clause(place: _Place) -> str | None:
    """`The boy whistles while sitting`, `a man and a woman chat while walking`."""
    if not place.animate(-1) or place.known_noun(0) or not place[0].tag.startswith("NN"):
        return None
    earlier = {word.tag[:2] for word in place.tree[: place.position]}
    if earlier & {"IN", "VB"} or place.position + 1 not in reduced_clauses([w.text for w in place.tree]):
        return None
    return "VBZ" if place[0].text.endswith("s") else "VBP" if earlier & {"CC", "CD"} else None


def _infinitive(place: _Place) -> str | None:
    verb = known_verb(place[0].text)
    is_base = verb is not None and verb.tag == "VBP" and not place.known_noun(0)
    return "VB" if place[-1].text == "to" and place[-2].text != "next" and is_base else None


def _noun_read_as_verb(place: _Place) -> str | None:
    """No verb follows `the`, an adjective or a preposition, or opens a caption."""
    word, before = place[0], place[-1]
    if word.tag.startswith("NN") or before.text in ("to", "one", "both", "another", "others"):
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
    if before.tag == "CC" and place.known_noun(0):
        return "NN"
    if before.tag == "RB" and verb and place[-2].tag.startswith("NN"):
        return verb.tag
    if not before.tag.startswith("NN") or not word.tag.startswith(("NN", "VB", "JJ")):
        return None
    if place[1].text in BE | HAVE | {"of"}:
        return "NN"
    if verb and place[1].tag in _OPENERS:
        return verb.tag
    if singular(word.text) != word.text:
        return _singular_verb(place)
    if verb:
        return _plural_verb(place)
    return "NN" if place.known_noun(0) else None


def _singular_verb(place: _Place) -> str | None:
    """A word in -s after a noun: a verb, or the plural head of a compound."""
    if place.known_noun(0) and not known_verb(place[0].text):
        return "NN"
    if place[1].text in ARTICLES or (_counted_as_one(place) and not place.clause_has_verb()):
        return "VBZ"
    if place.clause_has_verb() or not known_verb(place[0].text):
        return None
    someone_acts = any(place.animate(-back) for back in range(1, place.position + 1))
    return "VBZ" if someone_acts and singular(place[0].text) not in GARMENTS else None


def _plural_verb(place: _Place) -> str:
    """A bare verb form after a noun needs a plural subject: `dogs play`, `a dog and a cat play`."""
    before = place[-1]
    if before.lemma != before.text or before.text in ("people", "pants", "jeans", "shorts"):
        return "VBP"
    several = any(word.tag in ("CC", "CD") for word in place.tree[: place.position])
    acts = place.animate(-1) or (place[0].text in _POSTURES and place[1].tag == "IN")
    return "VBP" if several and acts and not place.clause_has_verb() else "NN"


def _counted_as_one(place: _Place) -> bool:
    offset = -1
    while place.nominal(offset):
        offset -= 1
    return place[offset].text in ("a", "an", "one")


_RULES: tuple[Callable[[_Place], str | None], ...] = (
    _function_word,
    _known_compound,
    _adjective,
    _verb_after_colour,
    _participle,
    _verb_before_reduced_clause,
    _infinitive,
    _noun_read_as_verb,
    _verb_read_as_noun,
)
