"""A parser for templated captions, which needs no model: word order alone says what each word is."""

from collections.abc import Sequence

from .english import (
    ADJECTIVES,
    BE,
    DETERMINERS,
    HAVE,
    NOUNS_IN_ING,
    NUMBERS,
    RELATIVES,
    SUBORDINATORS,
    closed_class_tag,
)
from .inflection import guess_verb, known_verb, singular
from .lexicon import Lexicon
from .reduced_clauses import tags_in_reduced_clauses
from .relations import read_tree
from .triples import Parse, Tree, Word
from .words import tokens

_TAGS = {"there": "EX", "this": "DT", "these": "DT", "her": "DT", "'s": "POS", "next": "RB", "here": "EX"}


class PatternParser:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon

    def parse(self, captions: Sequence[str]) -> list[Parse]:
        return [read_tree(self._tagged(tokens(caption)), self.lexicon) for caption in captions]

    def _tagged(self, texts: list[str]) -> Tree:
        tree: Tree = []
        sure = tags_in_reduced_clauses(texts)
        for text, following in zip(texts, [*texts[1:], "."], strict=False):
            before = tree[-1] if tree else Word(".", ".", ".")
            if tag := sure.get(len(tree)):
                tree.append(Word(text, guess_verb(text).lemma if tag.startswith("VB") else text, tag))
            else:
                tree.append(_function_word(text) or self._content_word(before, text, following))
        return tree

    def _content_word(self, before: Word, text: str, following: str) -> Word:
        ends_phrase = _function_word(following) is not None
        if text in ADJECTIVES and not (ends_phrase and before.tag == "DT" and self.lexicon.class_of(text)):
            return Word(text, text, "JJ")
        if self._is_verb(before, text, following):
            return Word(text, *guess_verb(text))
        return Word(text, singular(text), "NN")

    def _is_verb(self, before: Word, text: str, following: str) -> bool:
        if text in NOUNS_IN_ING or self.lexicon.class_of(f"{before.text} {singular(text)}"):
            return False
        participle = guess_verb(text).tag in ("VBG", "VBN")
        if before.text in BE or before.tag == "CC":
            return participle or following in DETERMINERS
        if before.tag not in ("NN", "PRP", "WDT", "RB"):
            return False
        if participle or before.tag != "NN" or following in DETERMINERS | NUMBERS:
            return True
        # The verb agrees with the noun in `a dog runs` and `dogs run`, and not in `a skate park`.
        verb = known_verb(text)
        return verb is not None and (verb.tag == "VBZ") == (before.text == before.lemma)


def _function_word(text: str) -> Word | None:
    if text in BE or text in HAVE:
        return Word(text, "be" if text in BE else "have", "VBG" if text.endswith("ing") else "VBZ")
    if text in RELATIVES | SUBORDINATORS:
        return Word(text, text, "WDT" if text in RELATIVES else ".")
    tag = closed_class_tag(text) or _TAGS.get(text) or ("CD" if text.isdigit() else None)
    return Word(text, text, tag) if tag else None
