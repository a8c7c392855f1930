from capt.core.text.codec import END, UNKNOWN, Codec
from capt.core.text.words import words

CODEC = Codec.learn(["A dog's ball.", "a dog's bone", "a cat"], min_count=2, max_length=3)


def test_words_are_lower_case_without_punctuation_in_any_script():
    assert words("A dog’s T-shirt, isn't\n3.5 m!") == ["a", "dog", "'s", "t-shirt", "isn't", "3.5", "m"]
    assert words("Cafe\u0301 कुत्ता") == ["café", "कुत्ता"]


def test_the_vocabulary_has_the_frequent_words_commonest_first():
    assert CODEC.vocabulary == ["<end>", "<unk>", "a", "'s", "dog"]
    assert CODEC.encode("a cat") == [2, UNKNOWN, END]
    assert CODEC.decode(CODEC.encode("A dog's")) == "a dog's"


def test_a_caption_that_is_cut_does_not_teach_the_end_token():
    assert CODEC.encode("a dog a dog") == [2, 4, 2]


def test_references_are_whole_and_their_unknown_words_stay_distinct():
    assert CODEC.encode_references([["a cat a ball cat"]]) == [[[2, 5, 2, 6, 5, END]]]
