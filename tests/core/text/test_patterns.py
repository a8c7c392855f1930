import pytest
from hypothesis import given
from hypothesis import strategies as st

from capt.core.text.lexicon import builtin_lexicon, parse_lexicon
from capt.core.text.patterns import PatternParser
from capt.core.text.triples import Tag
from capt.core.text.words import words

PARSER = PatternParser(builtin_lexicon())


@pytest.mark.parametrize(
    ("caption", "triples"),
    [
        ("a red circle above a blue square", ["circle|above|square"]),
        ("there is a small green triangle to the left of a square", ["triangle|left of|square"]),
        ("The circle is below the yellow diamond.", ["circle|below|diamond"]),
        ("a picture of a red cross inside a big blue ring", ["cross|inside|ring"]),
        ("a blue square around a red circle", ["square|around|circle"]),
        ("a picture showing a circle that is to the right of a cross", ["circle|right of|cross"]),
        ("a teal widget in front of an orange gadget", ["widget|in front of|gadget"]),
        ("above the square there is a circle", ["circle|above|square"]),
        ("a circle with a square above it", ["square|above|circle"]),
        ("a circle above a square and a star below a cross", ["circle|above|square", "star|below|cross"]),
        ("a man riding a horse", ["man|ride|horse"]),
        ("two women ride horses", ["woman|ride|horse"]),
        ("a hot dog sits on a dining table", ["hot dog|sit on|dining table"]),
    ],
)
def test_templates_give_their_triples(caption, triples):
    assert ["|".join(triple) for triple in PARSER.parse([caption])[0].triples] == triples


def test_a_frame_is_no_noun_and_the_whole_predicate_is_tagged():
    (parse,) = PARSER.parse(["A picture of a red circle, to the left of a square."])
    assert parse.nouns == ["circle", "square"]
    assert parse.tags == [0, 0, 0, 0, 0, Tag.OBJECT, *[Tag.PREDICATE] * 4, 0, Tag.OBJECT]


def test_the_lexicon_decides_which_compounds_stay_whole():
    parser = PatternParser(parse_lexicon("moon: half moon", "shapes"))
    assert parser.parse(["a half moon above a hot dog"])[0].nouns == ["half moon", "dog"]


PIECES = "a the man dogs red of 's and , . is riding on to left with it that picture group one in front"


@given(st.text() | st.lists(st.sampled_from(PIECES.split())).map(" ".join))
def test_any_text_gets_one_tag_a_word(caption):
    (parse,) = PARSER.parse([caption])
    assert len(parse.tags) == len(words(caption))
    assert {noun for triple in parse.triples for noun in (triple.subject, triple.object)} <= set(parse.nouns)
