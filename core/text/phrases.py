"""Groups a caption's tagged words into the phrases that relations are made of."""

from dataclasses import dataclass
from enum import Enum, auto

from .english import ARTICLES, BE, DETERMINERS, FRAMES, QUANTIFIERS, RELATIVES, SUBORDINATORS, preposition_at
from .inflection import word_set
from .lexicon import Lexicon
from .reduced_clauses import reduced_clauses
from .triples import Tree

_MODIFIERS = ("DT", "PDT", "PRP$", "CD", "JJ", "NN")
_LONGEST_NOUN = 3
_SHOWING = word_set("show depict contain feature")


class Kind(Enum):
    NOUN = auto()
    PRONOUN = auto()
    ADJECTIVE = auto()
    VERB = auto()
    BE = auto()
    PREPOSITION = auto()
    POSSESSIVE = auto()
    RELATIVE = auto()
    AND = auto()
    COMMA = auto()
    BREAK = auto()
    WHILE = auto()
    """Any word that opens a reduced clause."""


@dataclass(frozen=True)
class Phrase:
    kind: Kind
    lemma: str
    positions: range
    """The words that `lemma` stands for: not a noun's article or adjectives."""
    tag: str
    determiner: str = ""


def phrases(tree: Tree, lexicon: Lexicon) -> list[Phrase]:
    """The phrases in order, without adverbs, quantifiers or a frame such as `a picture of`."""
    found: list[Phrase] = []
    start, verbs = 0, reduced_clauses([word.text for word in tree])
    while start < len(tree):
        if start in verbs:
            found.append(Phrase(Kind.WHILE, tree[start].text, range(start, start + 1), "IN"))
            start = verbs[start]
        phrase, start = _phrase_at(tree, start, lexicon)
        if phrase:
            found.append(phrase)
    return _without_quantifiers(_without_frame(found))


def _phrase_at(tree: Tree, start: int, lexicon: Lexicon) -> tuple[Phrase | None, int]:
    """The phrase that begins here, if it matters, and where the next begins."""
    word = tree[start]
    preposition = preposition_at(tree, start)
    if preposition and (preposition.length > 1 or word.tag == "IN"):
        end = start + preposition.length
        return Phrase(Kind.PREPOSITION, preposition.name, range(start, end), "IN"), end
    kind = _kind(word.text, word.tag)
    if kind is None and word.tag.startswith(_MODIFIERS):
        end = start + 1
        while end < len(tree) and _continues_noun_phrase(tree, end):
            end += 1
        return _noun_phrase(tree, range(start, end), lexicon), end
    return kind and Phrase(kind, word.lemma, range(start, start + 1), word.tag), start + 1


def _kind(text: str, tag: str) -> Kind | None:
    if text == "'s":
        return Kind.POSSESSIVE if tag == "POS" else Kind.BE
    if text in BE:
        return Kind.BE
    if text in RELATIVES and tag != "DT":
        return Kind.RELATIVE
    if text in SUBORDINATORS or tag in (".", "EX"):
        return Kind.BREAK
    if tag.startswith("VB"):
        return Kind.VERB
    return {"CC": Kind.AND, ",": Kind.COMMA, "PRP": Kind.PRONOUN}.get(tag)


def _continues_noun_phrase(tree: Tree, position: int) -> bool:
    before, word = tree[position - 1], tree[position]
    after = tree[position + 1].tag if position + 1 < len(tree) else ""
    if word.tag in ("CC", ","):  # `black and white dog`
        return before.tag.startswith(("JJ", ",")) and after.startswith(("JJ", "CC"))
    if word.tag == "RB":  # `a very tall man`
        return not before.tag.startswith("NN") and after.startswith("JJ")
    preposition = preposition_at(tree, position)
    if word.text in ARTICLES or (preposition and preposition.length > 1):
        return False
    if before.tag.startswith("NN"):
        return word.tag.startswith("NN") or (word.tag == "JJ" and after.startswith(("NN", "JJ")))
    return word.tag.startswith(_MODIFIERS)


def _noun_phrase(tree: Tree, span: range, lexicon: Lexicon) -> Phrase:
    head = next((position for position in reversed(span) if tree[position].tag.startswith("NN")), span[-1])
    word = tree[head]
    if not word.tag.startswith("NN") or word.text in ("one", "other", "others"):
        kind = Kind.ADJECTIVE if word.tag.startswith("JJ") and word.text != "other" else Kind.PRONOUN
        return Phrase(kind, word.text, range(head, head + 1), word.tag)
    name = _name(tree[max(span.start, head + 1 - _LONGEST_NOUN) : head + 1], lexicon)
    opener = tree[span.start].text
    positions = range(head - name.count(" "), head + 1)
    return Phrase(Kind.NOUN, name, positions, word.tag, opener if opener in DETERMINERS else "")


def _name(compound: Tree, lexicon: Lexicon) -> str:
    """The longest ending of a compound that the lexicon knows, else its head."""
    *modifiers, head = compound
    for first in range(len(compound)):
        for ending in (head.lemma, head.text):
            name = " ".join([*(modifier.text for modifier in modifiers[first:]), ending])
            if lexicon.class_of(name):
                return name
    return head.lemma


def _without_frame(found: list[Phrase]) -> list[Phrase]:
    """Drops an opening `this is a picture of`, `the image shows` or `in this photo`."""
    first = next((index for index, phrase in enumerate(found) if phrase.kind in (Kind.NOUN, Kind.VERB)), None)
    if first is None or found[first].lemma not in FRAMES:
        return found
    rest = found[first + 1 :]
    if first and found[first - 1].lemma == "in":
        return rest
    if rest and rest[0].kind is Kind.RELATIVE:
        rest = rest[1:]
    return rest[1:] if rest and rest[0].lemma in {"of", "with", *_SHOWING} else found


def _without_quantifiers(found: list[Phrase]) -> list[Phrase]:
    kept: list[Phrase] = []
    for phrase in found:
        if phrase.lemma == "of" and kept and (kept[-1].kind is Kind.PRONOUN or kept[-1].lemma in QUANTIFIERS):
            kept.pop()
        else:
            kept.append(phrase)
    return kept
