"""Links a caption's phrases into triples.

A parser trained on prose often misreads the top of a caption's tree, but is good at nearby attachments. So
clauses are followed from left to right, and the tree is asked only where the grammar leaves a choice.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from .english import ANIMATE_CLASSES, BODY_PARTS, CONTAINERS, GARMENTS, PARTICLES, PATHS
from .inflection import word_set
from .lexicon import Lexicon
from .phrases import Kind, Phrase, phrases
from .triples import Parse, Tag, Tree, Triple
from .words import is_word

Group = list[Phrase]
"""Conjuncts: `a man and a woman`."""

_PLACING = word_set("locate position situate place appear see show")
_COVERING = word_set("cover surround line enclose")
_ANAPHORS = word_set("he she it they him her them one another other others both each")
_REWORDED = {"dress in": "wear", "make out of": "make of", "seat on": "sit on", "seat at": "sit at"}
_THINGS = (Kind.NOUN, Kind.PRONOUN)
_JOINED_NOUNS = ([Kind.AND, Kind.NOUN], [Kind.POSSESSIVE, Kind.NOUN])


def read_tree(tree: Tree, lexicon: Lexicon) -> Parse:
    found = phrases(tree, lexicon)
    reader = _Reader(tree, _with_subjects_first(found), lexicon)
    reader.read()
    nouns = [phrase for phrase in found if phrase.kind is Kind.NOUN]
    tags = dict.fromkeys(reader.predicate_positions, Tag.PREDICATE)
    tags |= {position: Tag.OBJECT for noun in nouns for position in noun.positions}
    return Parse(
        triples=list(dict.fromkeys(reader.triples)),
        nouns=list(dict.fromkeys(noun.lemma for noun in nouns)),
        tags=[tags.get(position, Tag.NONE) for position, word in enumerate(tree) if is_word(word.text)],
    )


def _with_subjects_first(found: list[Phrase]) -> list[Phrase]:
    """Reads `while holding a cup, a man smiles` as `a man while holding a cup. A man smiles`."""
    kept: list[Phrase] = []
    opening = None
    for index, phrase in enumerate(found):
        before = found[index - 1].kind if index else Kind.BREAK
        if phrase.kind is Kind.WHILE and before is Kind.BREAK:
            opening = len(kept)
        elif phrase.kind is Kind.BREAK:
            opening = None
        elif opening is not None and phrase.kind in _THINGS and before in (Kind.COMMA, *_THINGS):
            end = index + 1
            while [each.kind for each in found[end : end + 2]] in _JOINED_NOUNS:
                end += 2
            kept[opening:] = [*found[index:end], *kept[opening:], Phrase(Kind.BREAK, ".", range(0), ".")]
            opening = None
        kept.append(phrase)
    return kept


@dataclass
class _Clause:
    subject: Group = field(default_factory=list)
    actor: Group = field(default_factory=list)
    """Whom the latest verb is about: the subject, or a noun with a participle or a relative clause."""
    latest: Group = field(default_factory=list)
    antecedent: Group = field(default_factory=list)
    """The object that a clause such as `the bench a man sits on` leaves out."""
    has_finite_verb: bool = False


class _Reader:
    """A cursor over the phrases. Each `_read` method consumes one construction and records its triples."""

    def __init__(self, tree: Tree, found: list[Phrase], lexicon: Lexicon) -> None:
        self.tree, self.phrases, self.lexicon = tree, found, lexicon
        self.cursor = 0
        self.clause = _Clause()
        self.fronted: tuple[Phrase, Group] | None = None
        self.triples: list[Triple] = []
        self.predicate_positions: set[int] = set()

    def read(self) -> None:
        while self.cursor < len(self.phrases):
            if self._at(*_THINGS):
                self._read_subject()
            elif self._at(Kind.VERB, Kind.BE):
                self._read_predicate()
            elif self._at(Kind.PREPOSITION):
                self._read_modifier()
            else:
                self.cursor += 1

    def _at(self, *kinds: Kind, offset: int = 0) -> bool:
        index = self.cursor + offset
        return 0 <= index < len(self.phrases) and self.phrases[index].kind in kinds

    def _peek(self, offset: int = 0) -> Phrase:
        return self.phrases[self.cursor + offset]

    def _take(self) -> Phrase:
        self.cursor += 1
        return self._peek(-1)

    def _relate(self, subjects: Group, predicate: str, objects: Group, wording: Iterable[Phrase]) -> None:
        pairs = [(one, other) for one in subjects for other in objects if one.kind is other.kind is Kind.NOUN]
        self.triples += [Triple(one.lemma, predicate, other.lemma) for one, other in pairs]
        if pairs:
            self.predicate_positions.update(position for phrase in wording for position in phrase.positions)

    def _animate(self, group: Group) -> bool:
        return any(self.lexicon.class_of(noun.lemma) in ANIMATE_CLASSES for noun in group)

    # Nouns

    def _read_subject(self) -> None:
        earlier = self.clause
        joins = self._at(Kind.AND, offset=-1) and not earlier.has_finite_verb
        antecedent = earlier.latest if self._at(Kind.NOUN, Kind.RELATIVE, offset=-1) else []
        group = subject = self._read_group()
        if group[0].lemma in _ANAPHORS and earlier.subject:
            group = subject = earlier.subject
        elif joins:
            subject = earlier.subject + group
        self.clause = _Clause(subject, actor=group, latest=group, antecedent=antecedent)
        if self.fronted:  # `above the square is a circle`
            (preposition, objects), self.fronted = self.fronted, None
            self._relate(group, preposition.lemma, objects, [preposition])

    def _read_group(self) -> Group:
        group = [self._read_noun()]
        while (gap := self._gap_to_conjunct()) and not self._begins_clause(gap, group):
            self.cursor += gap
            group.append(self._read_noun())
        return group

    def _gap_to_conjunct(self) -> int:
        """How many commas and conjunctions lead to another member of a list; 0 if there is none."""
        gap = 0
        while self._at(Kind.AND, Kind.COMMA, offset=gap):
            gap += 1
        if not gap or not self._at(*_THINGS, offset=gap):
            return 0
        in_list = self._at(Kind.AND, offset=gap - 1) or self._at(Kind.AND, Kind.COMMA, offset=gap + 1)
        return gap if in_list else 0

    def _begins_clause(self, offset: int, group: Group) -> bool:
        """Whether the noun after `and` is a new subject, as in `a man in a hat and a woman`."""
        clause, noun = self.clause, self._peek(offset)
        if not clause.subject or _among([noun], GARMENTS):
            return False
        if self._animate([noun]) and self._animate(clause.subject) and not self._animate(group):
            return True
        if self._at(Kind.VERB, Kind.BE, offset=offset + 1):
            return clause.has_finite_verb and _is_finite(self._peek(offset + 1))
        # `a cup on a table and a cat under a chair`
        parallel = self._at(Kind.PREPOSITION, offset=-2) and self._at(Kind.PREPOSITION, offset=offset + 1)
        return parallel and bool(noun.determiner) and self._peek(-2).lemma not in ("with", "between")

    def _read_noun(self) -> Phrase:
        """A noun with its owners and contents: `the tail of a plane`, `a cup of tea`."""
        noun = inner = self._read_possessed()
        while self._at(Kind.PREPOSITION) and self._peek().lemma == "of" and self._at(Kind.NOUN, offset=1):
            outer, marker, inner = inner, self._take(), self._read_possessed()
            if outer.lemma in CONTAINERS:
                self._relate([inner], CONTAINERS[outer.lemma], [outer], [marker])
            elif outer.determiner in ("a", "an") and not inner.determiner:  # `a field of grass`
                self._relate([outer], "of", [inner], [marker])
            else:
                self._relate([inner], "have", [outer], [marker])
        return noun

    def _read_possessed(self) -> Phrase:
        noun = self._take()
        while self._at(Kind.POSSESSIVE) and self._at(Kind.NOUN, offset=1):
            owner, marker, noun = noun, self._take(), self._take()
            self._relate([owner], "have", [noun], [marker])
        return noun

    def _read_back_reference(self, host: Group, objects: Group) -> bool:
        """`A plate with a fork on it` puts the fork on the plate."""
        refers = self._at(Kind.PRONOUN, offset=1) and self._peek(1).lemma in _ANAPHORS
        if not (self._at(Kind.PREPOSITION) and refers):
            return False
        preposition, _ = self._take(), self._take()
        self._relate(objects, preposition.lemma, host, [preposition])
        return True

    def _read_objects(self) -> Group:
        if not self._at(*_THINGS):
            return []
        self.clause.latest = self._read_group()
        return self.clause.latest

    # Verbs

    def _read_predicate(self) -> None:
        clause = self.clause
        clause.actor = self._actor()
        clause.has_finite_verb |= _is_finite(self._peek()) and not self._at(Kind.RELATIVE, offset=-1)
        verb = self._main_verb()
        if self._at(Kind.ADJECTIVE):  # `leaps high into the air`
            self.cursor += 1
        preposition = self._read_preposition() if self._at(Kind.PREPOSITION) else None
        if verb.kind is Kind.BE and not preposition:
            return
        objects = self._read_objects() or clause.antecedent
        clause.antecedent = []
        if not (verb.lemma == "have" and self._read_back_reference(clause.actor, objects)):
            self._relate_by_verb(verb, preposition, objects)

    def _main_verb(self) -> Phrase:
        """The last of a chain such as `is being held` or `sits reading`."""
        verb = self._take()
        while self._at(Kind.VERB, Kind.BE) and (verb.kind is Kind.BE or not _is_finite(self._peek())):
            verb = self._take()
        return verb

    def _actor(self) -> Group:
        clause, verb = self.clause, self._peek()
        if self._at(Kind.WHILE, offset=-1):
            return [] if self._peek(-1).lemma == "without" else clause.subject
        if self._at(Kind.AND, Kind.BREAK, offset=-1) or verb.tag == "VB":
            return clause.actor
        relative = self._at(Kind.RELATIVE, offset=-1)
        if _is_finite(verb) and not relative:
            runs_on = clause.has_finite_verb and self._animate(clause.latest)
            return clause.latest if runs_on else clause.subject
        worn = _among(clause.latest, GARMENTS) and self._animate(clause.actor) and verb.lemma != "wear"
        if self._at(Kind.COMMA, offset=-1) or worn:
            return clause.actor
        if relative or self._animate(clause.latest):
            return clause.latest
        if self._animate(clause.actor):
            return clause.actor if verb.tag == "VBG" else clause.latest
        return clause.latest if self._depends_on(verb, clause.latest) else clause.actor

    def _relate_by_verb(self, verb: Phrase, preposition: Phrase | None, objects: Group) -> None:
        actor = self.clause.actor
        if preposition is None:
            self._relate(actor, verb.lemma, objects, [verb])
        elif verb.kind is Kind.BE or (verb.lemma in _PLACING and verb.tag != "VBG"):
            self._relate(actor, preposition.lemma, objects, [preposition])
        elif _names_agent(verb, preposition):
            self._relate(objects, verb.lemma, actor, [verb, preposition])
        else:
            predicate = f"{verb.lemma} {preposition.lemma}"
            self._relate(actor, _REWORDED.get(predicate, predicate), objects, [verb, preposition])

    # Prepositions

    def _read_preposition(self) -> Phrase:
        """The last of a run: in `jumps up into the air`, `up` relates nothing."""
        preposition = self._take()
        while self._at(Kind.PREPOSITION) and preposition.lemma in PARTICLES | {"from", "on", "in", "outside"}:
            preposition = self._take()
        return preposition

    def _read_modifier(self) -> None:
        clause, latest = self.clause, self.clause.latest
        follows_noun = self._at(*_THINGS, offset=-1)
        follows_object = follows_noun and self._at(Kind.VERB, offset=-2)
        preposition = self._read_preposition()
        objects = self._read_objects()
        if not objects:
            return
        if not clause.subject:
            self.fronted = preposition, objects
            return
        on_latest = follows_noun and self._modifies(latest, preposition, objects, follows_object)
        host = latest if on_latest else clause.actor
        if not (preposition.lemma == "with" and self._read_back_reference(host, objects)):
            self._relate(host, preposition.lemma, objects, [preposition])

    def _modifies(self, latest: Group, preposition: Phrase, objects: Group, direct_object: bool) -> bool:
        """Whether a prepositional phrase is about the noun before it, and not about the actor."""
        if _among(objects, BODY_PARTS) and preposition.lemma in ("in", "on"):  # `a stick in its mouth`
            return True
        if self._animate(latest) and _among(objects, GARMENTS):
            return True
        # `in a hat on a beach`, `rides a bike on a track`, `jumps from a rock into a lake`
        places_actor = _among(latest, GARMENTS) or direct_object or preposition.lemma in PATHS
        if places_actor and self._animate(self.clause.actor):
            return False
        return not _among(objects, GARMENTS) and self._depends_on(objects[0], latest)

    def _depends_on(self, phrase: Phrase, group: Group) -> bool:
        head = self.tree[phrase.positions[-1]].head
        return any(head in noun.positions for noun in group)


def _among(group: Group, lemmas: frozenset[str]) -> bool:
    return any(noun.lemma in lemmas for noun in group)


def _is_finite(verb: Phrase) -> bool:
    return verb.tag in ("VBZ", "VBP")


def _names_agent(verb: Phrase, preposition: Phrase) -> bool:
    """`Pulled by a horse` and `covered in snow` are passives; `parked by a wall` is a place."""
    if verb.tag not in ("VBN", "VBD"):
        return False
    if preposition.lemma == "by":
        return verb.lemma not in ("park", "sit", "seat", "stand", "stop", "dock", "perch", "gather")
    return verb.lemma in _COVERING and preposition.lemma in ("in", "with")
