"""Captions whose labels are places among a chart's marks."""

from dataclasses import replace

import pytest

from capt.core.charts.synthesis.figcap import figure_of
from capt.core.text.copying import COUNT, MARKS, CopyTokenizer
from capt.core.text.tokenizer import UNKNOWN


def learned(caption, labels, min_count=1):
    return CopyTokenizer.learn([(caption, labels)], min_count, 200)


def places(caption, labels):
    ids = learned(caption, labels).of_chart(labels).ids(caption)
    return ["count" if id == COUNT else id - MARKS.start for id in ids if COUNT <= id < MARKS.stop]


def test_the_same_tokens_name_another_charts_labels():
    caption = "It has 2 bars. Sky Blue is less than Red."
    tokenizer = learned(caption, ["Red", "Sky Blue"])
    ids = tokenizer.of_chart(["Red", "Sky Blue"]).encode(caption)
    other = tokenizer.of_chart(["Côte d'Ivoire", "Q1 '09", "東京"])
    assert other.decode(ids) == "It has 3 bars. Q1 '09 is less than Côte d'Ivoire."
    assert not {"Red", "Sky", "Blue", "Sky Blue"} & set(tokenizer.vocabulary)


@pytest.mark.parametrize(
    ("caption", "labels", "expected"),
    [
        ("Sky Blue, Blue and Sky", ["Blue", "Sky", "Sky Blue"], [2, 0, 1]),
        ("It has 3 bars: 1, 2 and 3. 3 is the largest.", ["1", "2", "3"], ["count", 0, 1, 2, 2]),
        ("2 is less than 1.", ["1", "2"], [1, 0]),
        ("Sales peak in the north.", ["North", "South"], [0]),
        ("A is a bar that may beat May.", ["A", "May"], [0, 1]),
        ("10–19 trails New York.", ["10-19", "NewYork"], [0, 1]),
        ("Redwood is no Red.", ["", "Red"], [1]),
        ("Norway's lead, 2019-2021", ["2019", "2021", "Norway"], [2, 0, 1]),
        ("Zurich had 2.5, not 12.", ["2", "5", "Zürich"], [2]),
        ("2 bars show Tea.", ["Milk", "Tea"], ["count", 1]),
        ("图中东京的销量最高。", ["大阪", "东京"], [1]),
        ("Other is large.", ["Other", "Other"], [0]),
    ],
)
def test_which_words_are_labels(caption, labels, expected):
    assert places(caption, labels) == expected


def test_a_label_that_was_not_read_is_unknown_and_so_is_never_written():
    tokenizer = learned("Teal is large.", ["Tea1", "Teal"])
    assert tokenizer.of_chart(["Tea1"]).ids("Teal is")[0] == UNKNOWN and UNKNOWN in tokenizer.banned


def test_a_label_that_is_also_a_word_is_told_by_the_other_charts_captions():
    charts = [["A", "Other"], ["Tea", "Milk"], ["Oil", "Gas"]]
    captions = [(f"A chart of 2 bars. {own[0]} tops the other bar, {own[1]}.", own) for own in charts]
    tokenizer = CopyTokenizer.learn(captions, 1, 50)
    first, *others = (tokenizer.of_chart(labels).ids(caption) for caption, labels in captions)
    assert others == [first, first] and COUNT in first


def test_a_label_that_every_chart_has_is_still_copied_after_a_few_misreadings():
    captions = [("North is large.", [read]) for read in ["North"] * 8 + ["Nort"] * 2]
    assert CopyTokenizer.learn(captions, 1, 50).of_chart(["North"]).ids("North is")[0] == MARKS.start


def test_a_short_label_is_not_taken_for_a_word_in_another_case():
    captions = [(f"It has bars. {label} has most.", [label]) for label in ("IT", "Tea", "Oil")]
    assert CopyTokenizer.learn(captions, 1, 50).ordinary == []


@pytest.mark.parametrize(
    "caption", ['The highest is "Tea", and/or [Milk].', "Tea's lead: “Tea”–Milk (5%)", "Tea最高。"]
)
def test_punctuation_keeps_its_spacing(caption):
    own = learned(caption, ["Tea", "Milk"]).of_chart(["Tea", "Milk"])
    assert own.decode(own.encode(caption)) == caption
    assert "".join(word.text for word in own.words(own.ids(caption))) == caption.replace(" ", "")


def test_a_caption_that_the_limit_ends_in_mid_sentence_is_cut():
    own = replace(learned("Tea is large. Tea is hot.", ["Tea"]), max_length=4).of_chart(["Tea"])
    captions = ["Tea is large. Tea is hot.", "Tea is Tea is hot.", "Tea is"]
    assert [own.decode(own.encode(each)) for each in captions] == [
        "Tea is large.",
        "Tea is Tea is…",
        "Tea is",
    ]


def test_fine_tuning_keeps_every_id():
    old = learned("Red is large.", ["Red"])
    new = old.extended(learned("Sales peak in May.", ["May"]))
    assert new.vocabulary[: old.size] == old.vocabulary and "peak" in new.vocabulary


@pytest.mark.parametrize("style", ["figcap", "varied"])
def test_generated_captions_come_back_to_the_letter(style):
    figures = [figure_of(style, 0, index, index) for index in range(60)]
    charts = [(figure.captions("detailed", 2), figure.chart.labels) for figure in figures]
    tokenizer = CopyTokenizer.learn([(each, labels) for own, labels in charts for each in own], 1, 200)
    for captions, labels in charts:
        own = tokenizer.of_chart(labels)
        assert [own.decode(own.encode(caption)) for caption in captions] == captions
