"""The rules, on trees written out as `word/TAG` or `word/TAG/head`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from capt.core.text.inflection import guess_verb, singular
from capt.core.text.lexicon import builtin_lexicon
from capt.core.text.patterns import PatternParser
from capt.core.text.relations import read_tree
from capt.core.text.repair import repaired
from capt.core.text.triples import Word
from capt.core.text.words import words

LEXICON = builtin_lexicon()


def parse(tagged):
    """Words without a tag are nouns, which the repair corrects for articles and prepositions."""
    tree = []
    for item in tagged.split():
        text, tag, head = [*item.split("/"), "", ""][:3]
        tree.append(Word(text, text, tag or "NN", int(head) if head else None))
    return read_tree(repaired(tree, LEXICON), LEXICON)


def triples(tagged):
    return "; ".join("|".join(triple) for triple in parse(tagged).triples)


@pytest.mark.parametrize(
    ("tagged", "expected"),
    [
        ("a man is/VBZ sitting/VBG on a bench", "man|sit on|bench"),
        ("a bus parked/VBN in front of a shop", "bus|park in front of|shop"),
        ("a dog jumps/VBZ up into the air", "dog|jump into|air"),
        ("a man and a girl holding/VBG kites", "man|hold|kite; girl|hold|kite"),
        ("a bowl with rice , beans and corn", "bowl|with|rice; bowl|with|bean; bowl|with|corn"),
        ("a cat is/VBZ on a mat and a dog is/VBZ near a door", "cat|on|mat; dog|near|door"),
        ("a man holds/VBZ a dog that/WDT wears/VBZ a hat", "man|hold|dog; dog|wear|hat"),
        ("a boy in a shirt riding/VBG a bike", "boy|in|shirt; boy|ride|bike"),
        ("the bench a woman is/VBZ sitting/VBG on", "woman|sit on|bench"),
        ("a cart pulled/VBN by a horse", "horse|pull|cart"),
        ("a car parked/VBN by a wall", "car|park by|wall"),
        ("a hill covered/VBN in snow", "snow|cover|hill"),
        ("a group of men playing/VBG frisbee", "man|play|frisbee"),
        ("a boy trying/VBG to catch/VB a ball", "boy|catch|ball"),
        ("a girl smiles/VBZ as/IN she holds/VBZ a cat", "girl|hold|cat"),
        ("the tail of a plane", "plane|have|tail"),
        ("a man 's/POS hat", "man|have|hat"),
        ("a cup of tea", "tea|in|cup"),
        ("a plate with a fork on it", "fork|on|plate"),
        ("a dog carries/VBZ a stick in its mouth", "dog|carry|stick; stick|in|mouth"),
    ],
)
def test_each_construction_gives_its_triples(tagged, expected):
    assert triples(tagged) == expected


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        *(
            (f"a man smiles {opener} sitting on a bench", "man|sit on|bench")
            for opener in ["while", "whilst", "as", "when", "after", "before", ", while still"]
        ),
        ("a man holds a baby while eating pizza", "man|hold|baby; man|eat|pizza"),
        ("a dog rests after playing football", "dog|play|football"),
        ("a woman smiles while painting on a wall", "woman|paint on|wall"),
        ("a man smiles while seated on a bench", "man|sit on|bench"),
        ("a man looks at a dog after throwing a ball", "man|look at|dog; man|throw|ball"),
        ("a man pets a dog wearing a hat while lying on a bed", "man|pet|dog; dog|wear|hat; man|lie on|bed"),
        ("while sitting on a bench a man reads a book", "man|sit on|bench; man|read|book"),
        ("after catching a fish , a man and a boy are happy", "man|catch|fish; boy|catch|fish"),
        ("a boy rides a bike without wearing a helmet", "boy|ride|bike"),
    ],
)
def test_a_reduced_clause_has_the_captions_subject(caption, expected):
    assert triples(caption) == expected
    (by_patterns,) = PatternParser(LEXICON).parse([caption])
    assert "; ".join(map("|".join, by_patterns.triples)) == expected


@pytest.mark.parametrize(
    ("tagged", "expected"),
    [
        ("a man waits while/IN smiling children play in a park", "child|play in|park"),
        ("a dog runs after bouncing balls", "dog|run after|ball"),
        ("a car parked by building on a hill//4", "car|park by|building; building|on|hill"),
        ("the boy whistles after jumping into a pool", "boy|jump into|pool"),
    ],
)
def test_the_words_around_a_conjunction_keep_their_roles(tagged, expected):
    assert triples(tagged) == expected


def test_the_tree_settles_what_a_preposition_modifies():
    assert triples("a vase on a table near a window//4") == "vase|on|table; table|near|window"
    assert triples("a vase on a table near a window//1") == "vase|on|table; vase|near|window"


@pytest.mark.parametrize(
    ("tagged", "expected"),
    [
        ("a man rides/NNS a horse", "man|ride|horse"),
        ("two dogs/NNS play/NN in the snow", "dog|play in|snow"),
        ("a man surfing/NN on a wave", "man|surf on|wave"),
        ("a boy in red/JJ jumps/NNS on a bed", "boy|jump on|bed"),
        ("a teddy/JJ bear/VBP on a dining/VBG table", "teddy bear|on|dining table"),
        ("a boy at a skate/VB park/VBP", "boy|at|park"),
        ("a smiling/VBG girl near a tall/JJ building/VBG", "girl|near|building"),
    ],
)
def test_a_taggers_mistakes_are_repaired(tagged, expected):
    assert triples(tagged) == expected


def test_only_heads_known_compounds_and_predicates_are_tagged():
    result = parse("a group of school boys , sitting/VBG on a bench with a tennis ball , smile/VBP")
    assert result.nouns == ["boy", "bench", "tennis ball"]
    assert result.tags == [0, 0, 0, 0, 1, 2, 2, 0, 1, 2, 0, 1, 1, 0]


def test_lemmas_follow_english_spelling():
    nouns = {"women": "woman", "benches": "bench", "puppies": "puppy", "ties": "tie", "grass": "grass"}
    verbs = {"lying": "lie", "carries": "carry", "worn": "wear", "skipping": "skip", "baked": "bake"}
    assert {noun: singular(noun) for noun in nouns} == nouns
    assert {verb: guess_verb(verb).lemma for verb in verbs} == verbs


TEXTS = "a man dogs red of 's and , . is has riding rides on to with it that picture group one her by covered"
TEXTS += " while after"
TAGS = "NN NNS JJ VB VBG VBN VBZ IN RB DT PRP POS CC EX"


@given(st.lists(st.tuples(st.sampled_from(TEXTS.split()), st.sampled_from(TAGS.split()))))
def test_any_tagging_gets_one_tag_a_word(tagged):
    result = parse(" ".join(f"{text}/{tag}" for text, tag in tagged))
    assert len(result.tags) == len(words(" ".join(text for text, _ in tagged)))
