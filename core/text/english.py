"""The small classes of English words that the rules refer to."""

from typing import NamedTuple

import regex

from .inflection import word_set
from .triples import Tree

ARTICLES = word_set("a an the")
DETERMINERS = ARTICLES | word_set(
    "another some each every several many few both any no his its their my your our"
)
NUMBERS = word_set("one two three four five six seven eight nine ten eleven twelve")
ANIMATE_CLASSES = word_set("person bird cat dog horse sheep cow elephant bear zebra giraffe")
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
    below beneath beside besides between beyond by down during for from in inside into near of off on onto
    out outside over past through throughout thru to toward towards under underneath up upon with within
    without
""")
PATHS = word_set("up down through across along into onto towards past")
PARTICLES = word_set("up down out off over around along")
NOUNS_IN_ING = word_set("""
    building ceiling clothing railing awning painting frosting icing topping siding lettering writing
    evening morning earring wedding bedding pudding something nothing everything anything scaffolding
    fencing netting flooring dressing seasoning duckling dumpling legging stocking lighting
""")

QUANTIFIERS = word_set("""
    group couple pair bunch lot number herd flock crowd pack team row line set pile stack piece slice bit
    patch variety assortment collection kind type sort cluster array series body part half section portion
    trio dozen handful bundle bouquet amount selection family plenty fleet swarm chunk clump sheet strip
""")
"""`A group of men` names men."""
FRAMES = word_set("picture photo photograph image view shot snapshot closeup close-up scene drawing")
"""`A picture of a dog` names a dog."""
_SURFACES = word_set("plate tray platter shelf rack")
_VESSELS = word_set("bowl cup glass bottle box basket bag jar vase pot mug can container bucket")
CONTAINERS = dict.fromkeys(_SURFACES, "on") | dict.fromkeys(_VESSELS, "in")
"""Where the contents are, in `a plate of food`."""
GARMENTS = word_set("""
    shirt t-shirt tshirt top jacket coat dress suit hat cap helmet jeans pants shorts sweater sweatshirt
    hoodie uniform outfit costume vest skirt scarf jersey wetsuit swimsuit bikini sunglasses goggles glove
    boot shoe clothes clothing gear attire collar hair
""")

BODY_PARTS = word_set("mouth hand head arm face back lap shoulder neck tooth foot")
ADVERBS = word_set("outdoors indoors together upside nearby alone away just directly slightly very also not")

_SYNONYMS = {
    "beneath": "under",
    "underneath": "under",
    "upon": "on",
    "thru": "through",
    "besides": "beside",
    "toward": "towards",
    "amongst": "among",
}
_COMPOUNDS = [
    (regex.compile(pattern + r"(?= |$)"), name)
    for pattern, name in [
        (r"(?:(?:to|on|at) )?(?:the )?(left|right) (?:side )?of", r"\1 of"),
        (r"(?:in (?:the )?front|infront)(?: of)?", "in front of"),
        (r"(?:on top|ontop|atop)(?: of)?", "on top of"),
        (r"(?:on|at|to|along) (?:the |an? |either )?(top|side|front|back|bottom|edge) of", r"on \1 of"),
        (r"(on|in|at) (?:the |a )?(back|middle|center|end|corner) of", r"\1 \2 of"),
        (r"next to|next(?= the| an? )", "next to"),
        (r"(close to|out of|away from|across from|ahead of|full of)", r"\1"),
        (r"(inside|outside|off|alongside) of", r"\1"),
        (r"in between", "between"),
        (r"(in|on) to", r"\1to"),
    ]
]
_LONGEST_COMPOUND = 6


class Preposition(NamedTuple):
    name: str
    length: int


def preposition_at(tree: Tree, start: int) -> Preposition | None:
    """The preposition that begins here, under one name for all wordings: `to the left of` is `left of`."""
    ahead = " ".join(word.text for word in tree[start : start + _LONGEST_COMPOUND])
    for pattern, name in _COMPOUNDS:
        if match := pattern.match(ahead):
            return Preposition(match.expand(name), len(match[0].split()))
    text = tree[start].text
    return Preposition(_SYNONYMS.get(text, text), 1) if text in PREPOSITIONS else None


_CLOSED_CLASSES = {
    "DT": DETERMINERS,
    "CD": NUMBERS,
    "PRP": PRONOUNS,
    "IN": PREPOSITIONS,
    "RB": ADVERBS,
    "CC": word_set("and or"),
    ",": word_set(","),
    ".": word_set(". ; : ! ?"),
}


def closed_class_tag(text: str) -> str | None:
    """The tag of a word that captions use in only one way."""
    return next((tag for tag, members in _CLOSED_CLASSES.items() if text in members), None)
