"""Which detector class a caption's noun names (Shi et al., section 2.1.2)."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources

from ..errors import InputError
from .words import words


@dataclass(frozen=True)
class Lexicon:
    classes: Mapping[str, str]
    """Noun to class. Every class name maps to itself."""

    def class_of(self, noun: str) -> str | None:
        return self.classes.get(noun)


def parse_lexicon(text: str, source: str) -> Lexicon:
    """Reads lines of `class: noun, noun, ...`. `source` names the text in errors."""
    classes: dict[str, str] = {}
    for number, whole in enumerate(text.removeprefix("\ufeff").splitlines(), start=1):
        if not (line := whole.partition("#")[0].strip()):
            continue
        place = f"{source}, line {number}"
        name, nouns = _entry(line, place)
        for noun in (name, *nouns):
            if classes.setdefault(noun, name) != name:
                raise InputError(
                    f"{place}: '{noun}' belongs to both '{classes[noun]}' and '{name}'. Keep it in one class."
                )
    if not classes:
        raise InputError(f"{source} names no class. Write a line for each, as in 'dog: puppy, terrier'.")
    return Lexicon(classes)


@cache
def builtin_lexicon() -> Lexicon:
    """Caption nouns for the 80 COCO classes."""
    text = resources.files(__package__).joinpath("lexicon.txt").read_text(encoding="utf-8")
    return parse_lexicon(text, "the built-in lexicon")


def _entry(line: str, place: str) -> tuple[str, list[str]]:
    name, _, listed = line.partition(":")
    if line.count(":") != 1 or not words(name) or "," in name:
        raise InputError(f"{place}: '{line}' is not one class and its nouns. Write 'class: noun, noun, ...'.")
    # A class keeps the detector's spelling; a noun is cut into words as captions are, so that it can match.
    nouns = [" ".join(words(noun)) for noun in listed.split(",")]
    return " ".join(name.lower().split()), [noun for noun in nouns if noun]
