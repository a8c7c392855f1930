"""The small classes of English words that the rules refer to."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from .inflection import word_set

ARTICLES = word_set("a an the")
DETERMINERS = ARTICLES | word_set(
    "another some each every several many few both any no his its their my your our"
)
NUMBERS = word_set("one two three four five six seven eight nine ten eleven twelve")
COLOURS = word_set("""
    red orange yellow green blue purple pink brown black white gray grey tan beige silver gold cyan magenta
""")
ADJECTIVES = COLOURS | word_set("small little tiny big large huge tall short long young old dark bright")
BE = word_set("is are was were be been being am")
HAVE = word_set("has have had having")
RELATIVES = word_set("that which who")
SUBORDINATORS = word_set("while whilst as when where because but so")
PRONOUNS = word_set("he she it they him them i we you me us itself himself herself themselves")
PREPOSITIONS = word_set("""
    aboard about above across after against along alongside amid among amongst around at atop before behind
    below beneath beside besides between beyond by down during for from in inside into near of off on onto out
    outside over past through throughout to toward towards under underneath up upon with within without
""")
PARTICLES = word_set("up down out off over around along")
NOUNS_IN_ING = word_set("""
    building ceiling clothing railing awning painting frosting icing topping siding lettering writing evening
    morning earring wedding bedding pudding something nothing everything anything scaffolding fencing opening
    landing crossing netting flooring dressing seasoning duckling dumpling legging stocking lighting
""")

QUANTIFIERS = word_set("""
    group couple pair bunch lot number herd flock crowd pack team row line set pile stack piece slice bit patch
    variety assortment collection kind type sort cluster array series body part half section portion trio dozen
    handful bundle bouquet amount selection family chunk clump sheet strip
""")
"""`A group of men` names men."""
FRAMES = word_set("picture photo photograph image view shot closeup close-up scene drawing")
"""`A picture of a dog` names a dog."""
CONTAINERS = {
    **dict.fromkeys(word_set("plate tray platter shelf rack"), "on"),
    **dict.fromkeys(
        word_set("bowl cup glass bottle box basket bag jar vase pot mug can container bucket"), "in"
    ),
}
"""Where the contents are, in `a plate of food`."""
GARMENTS = word_set("""
    shirt t-shirt tshirt top jacket coat dress suit hat cap helmet jeans pants shorts sweater sweatshirt hoodie
    uniform outfit costume vest skirt scarf jersey wetsuit swimsuit bikini sunglasses goggles glove boot shoe
    clothes clothing gear attire collar hair
""")

_SYNONYMS = {
    "beneath": "under",
    "underneath": "under",
    "atop": "on top of",
    "upon": "on",
    "besides": "beside",
    "toward": "towards",
    "amongst": "among",
}
_PLACES = "top|side|front|back|middle|center|bottom|edge|end|corner"
_COMPOUNDS = [
    (regex.compile(pattern + r"(?= |$)"), name)
    for pattern, name in [
        (r"(?:(?:to|on|at) )?(?:the )?(left|right) (?:side )?of", r"\1 of"),
        (r"(?:in (?:the )?front|infront)(?: of)?", "in front of"),
        (r"(?:on top|ontop)(?: of)?", "on top of"),
        (rf"(on|in|at) (?:the |a )?({_PLACES}) of", r"\1 \2 of"),
        (r"next to|next(?= the| an? )", "next to"),
        (r"(close to|out of|away from|across from|ahead of)", r"\1"),
        (r"(inside|outside|off|alongside) of", r"\1"),
        (r"in between", "between"),
        (r"(in|on) to", r"\1to"),
    ]
]
_LONGEST_COMPOUND = 6


class Preposition(NamedTuple):
    name: str
    length: int


def preposition_at(texts: Sequence[str], start: int) -> Preposition | None:
    """The preposition that begins here, under one name however it is worded: `to the left of` is `left of`."""
    ahead = " ".join(texts[start : start + _LONGEST_COMPOUND])
    for pattern, name in _COMPOUNDS:
        if match := pattern.match(ahead):
            return Preposition(match.expand(name), len(match[0].split()))
    text = texts[start]
    return Preposition(_SYNONYMS.get(text, text), 1) if text in PREPOSITIONS else None


def closed_class_tag(text: str) -> str | None:
    """The tag of a word that captions use in only one way."""
    for tag, members in (("DT", DETERMINERS), ("CD", NUMBERS), ("PRP", PRONOUNS), ("IN", PREPOSITIONS)):
        if text in members:
            return tag
    return {"and": "CC", "or": "CC", ",": ",", **dict.fromkeys(".;:!?", ".")}.get(text)
