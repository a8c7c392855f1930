"""Lemmas without a model, for the pattern parser and for words that a tagger has misread."""

from typing import NamedTuple

import regex


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in text.split())


class VerbForm(NamedTuple):
    lemma: str
    tag: str


_VERBS = word_set("""
    adorn appear approach arrange attach attempt balance bark bend bite blow board border bounce brush build
    carry catch chase check chew climb connect contain cook cover crash crawl cross crouch cut dance dangle
    decorate depict dig display dive drag draw dress drink drive eat embrace enclose enjoy enter examine
    face fall feed fetch fight fill float fly follow gather get give glide go grab graze grind grow hang
    help hide hike hit hold hug jog jump kick kiss kneel land laugh lay lead lean leap lick lie lift line
    load locate look make mount move overlook paddle paint park pass peek perch perform pet pick place play
    point pose position pour prepare pull push put race raise reach read reflect relax rest ride roll run
    sail sell serve set shake share shine shoot show sing sit situate skate skateboard ski sleep slide smile
    smoke sniff snowboard speak spin splash spray stack stand stare stick stop support surf surround swim
    swing tackle take talk throw tie top toss touch travel trot try use wade wait walk wash watch wave wear
    work wrap wrestle write
""")
_PARTICIPLES = _pairs("""
    bend:bent bite:bitten blow:blown build:built catch:caught cut:cut dig:dug draw:drawn drive:driven
    eat:eaten fall:fallen feed:fed fly:flown give:given grow:grown hang:hung hide:hidden hold:held
    lay:laid lead:led make:made ride:ridden sell:sold show:shown sit:sat stand:stood stick:stuck
    swing:swung spin:spun shake:shaken take:taken throw:thrown wear:worn write:written
""")
_SINGULARS = _pairs("""
    children:child feet:foot teeth:tooth geese:goose mice:mouse oxen:ox knives:knife leaves:leaf
    shelves:shelf calves:calf wolves:wolf scarves:scarf loaves:loaf halves:half hooves:hoof buses:bus
    busses:bus lenses:lens tomatoes:tomato potatoes:potato mangoes:mango cookies:cookie movies:movie
    brownies:brownie veggies:veggie collies:collie hoodies:hoodie skis:ski taxis:taxi bikinis:bikini
    menus:menu chilies:chili
""")
_UNCHANGING = word_set(
    "jeans pants shorts clothes scissors shears sunglasses goggles lens canvas gas abdomen"
)


def singular(noun: str) -> str:
    if noun in _SINGULARS:
        return _SINGULARS[noun]
    if noun in _UNCHANGING or noun.endswith(("ss", "us", "is")) or len(noun) < 3:
        return noun
    if noun.endswith("men"):
        return noun[:-3] + "man"
    if noun.endswith("ies") and len(noun) > 4:
        return noun[:-3] + "y"
    return noun[:-2] if noun.endswith(("sses", "xes", "ches", "shes")) else noun.removesuffix("s")


def _inflections(verb: str) -> dict[str, str]:
    """Each form of a verb, with its tag."""
    doubles = regex.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]", verb)
    stem = verb + verb[-1] if doubles else verb.removesuffix("e")
    ends_in_y = regex.search(r"[^aeiou]y$", verb)
    softened = verb[:-1] + "i" if ends_in_y else stem
    takes_es = ends_in_y or verb.endswith(("s", "sh", "ch", "x", "o"))
    return {
        _PARTICIPLES.get(verb, softened + "ed"): "VBN",
        (verb[:-2] + "y" if verb.endswith("ie") else stem) + "ing": "VBG",
        softened + "es" if takes_es else verb + "s": "VBZ",
        verb: "VBP",
    }


_FORMS = {form: VerbForm(verb, tag) for verb in sorted(_VERBS) for form, tag in _inflections(verb).items()}


def known_verb(word: str) -> VerbForm | None:
    """The word as a form of a verb that is common in captions."""
    return _FORMS.get(word)


def guess_verb(word: str) -> VerbForm:
    """The word as a verb, by its ending if it is not a known one."""
    if known := known_verb(word):
        return known
    if match := regex.fullmatch(r"(.*[aeiouy].*)(ing|ed)", word):
        return VerbForm(_restored(match[1]), "VBG" if match[2] == "ing" else "VBN")
    return VerbForm(singular(word), "VBZ" if word.endswith("s") else "VBP")


def could_inflect(lemma: str, word: str) -> bool:
    """Whether regular spelling leads from the lemma to the word."""
    return word in _inflections(lemma) or word in (lemma + "ing", lemma + "ed")


def _restored(stem: str) -> str:
    """Undoes what a suffix does to a verb: `skipp` is `skip`, and `bak` is `bake`."""
    if regex.search(r"([bdgmnpt])\1$", stem):
        return stem[:-1]
    lost_e = regex.search(r"^[^aeiou]*[aeiouy][^aeiouwxy]$|[cuv]$|[^s]s$|[bcdgkptz]l$|[^aeo]at$", stem)
    return stem + "e" if lost_e else stem
