from capt.core.text.tokenizer import END, UNKNOWN, LabelTokenizer, WordTokenizer
from capt.core.text.words import words

TOKENIZER = WordTokenizer.learn(["A dog's ball.", "a dog's bone", "a cat"], min_count=2, max_length=3)


def test_words_are_lower_case_without_punctuation_in_any_script():
    assert words("A dog’s T-shirt, isn't\n3.5 m!") == ["a", "dog", "'s", "t-shirt", "isn't", "3.5", "m"]
    assert words("Cafe\u0301 कुत्ता") == ["café", "कुत्ता"]


def test_the_vocabulary_has_the_frequent_words_commonest_first():
    assert TOKENIZER.vocabulary == ["<end>", "<unk>", "a", "'s", "dog"]
    assert TOKENIZER.encode("a cat") == [2, UNKNOWN, END]
    assert TOKENIZER.decode(TOKENIZER.encode("A dog's")) == "a dog's"


def test_a_caption_that_is_cut_does_not_teach_the_end_token():
    assert TOKENIZER.encode("a dog a dog") == [2, 4, 2]


def test_references_are_whole_and_their_unknown_words_stay_distinct():
    assert list(TOKENIZER.encode_references([["a cat a ball cat"]])) == [[[2, 5, 2, 6, 5, END]]]


def test_a_charts_caption_keeps_its_case_punctuation_and_whole_labels():
    caption = "It has 3 bars: Blue, Deep Sky Blue and Q1 (est.). Sky Blue is not there; 4.5% is."
    tokenizer = LabelTokenizer.learn_with_labels(
        [caption], ["Blue", "Sky Blue", "Deep Sky Blue", "Q1 (est.)"], 1, 40
    )
    tokens = [tokenizer.vocabulary[id] for id in tokenizer.encode(caption)]
    assert tokens[4:12] == [":", "Blue", ",", "Deep Sky Blue", "and", "Q1 (est.)", ".", "Sky Blue"]
    assert tokenizer.decode(tokenizer.encode(caption)) == caption


def test_a_label_is_in_the_vocabulary_however_rare_and_is_found_as_ocr_may_spell_it():
    tokenizer = LabelTokenizer.learn_with_labels(["It is a pie.", "It is a line."], ["Lawn Green"], 2, 40)
    assert "pie" not in tokenizer.vocabulary
    assert tokenizer.vocabulary[tokenizer.label_id("lawnGreen")] == "Lawn Green"
    assert tokenizer.label_id("Lawn") is tokenizer.label_id("is") is None
