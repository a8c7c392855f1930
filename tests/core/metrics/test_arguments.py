"""What Python callers may pass gives the value of the plain lists, or a clear error."""

import numpy as np
import pytest

from capt.core.charts.chart import Chart, Series
from capt.core.errors import InputError
from capt.core.metrics import (
    BleuReward,
    CiderReward,
    Scorer,
    cider_d,
    diagnose,
    differences,
    fact_rewards,
    fact_scores,
    intervals,
)

REFERENCES = {7: ["a dog runs on grass", "a brown dog"], "b.jpg": ["two cats sleep on a sofa"]}
LISTS, CAPTIONS = list(REFERENCES.values()), ["a dog runs", "two cats on a sofa"]
SCORES = Scorer(LISTS).score(CAPTIONS)
PIE = Chart("pie", [Series("North", [41]), Series("West", [12])])


@pytest.mark.parametrize(
    "captions",
    [
        {"b.jpg": CAPTIONS[1], 7: CAPTIONS[0]},
        {"b.jpg": [CAPTIONS[1]], "7": [CAPTIONS[0]]},
        CAPTIONS,
        np.array(CAPTIONS),
    ],
)
def test_dictionaries_are_paired_by_id(captions):
    scores = Scorer(REFERENCES, corpus=REFERENCES).score(captions)
    assert scores.metrics == pytest.approx(SCORES.metrics)
    assert scores.ids == ("7", "b.jpg")
    assert cider_d(captions, REFERENCES) == SCORES.metrics["CIDEr"] > 1


def test_one_metric_may_be_named_alone():
    assert Scorer(LISTS, "cider").score(CAPTIONS).names == ["CIDEr"]


def test_a_corpus_that_no_metric_uses_is_not_passed_over_in_silence():
    with pytest.warns(UserWarning, match="only CIDEr"):
        Scorer(LISTS, ["bleu"], corpus=LISTS)


def in_the_other_order():
    return Scorer(dict(reversed(REFERENCES.items()))).score(CAPTIONS[::-1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Scorer(LISTS).score({"x": "a dog", "y": "a cat"}), "no ids to pair them by"),
        (lambda: Scorer(REFERENCES).score({7: "a dog"}), "no caption: b.jpg"),
        (lambda: Scorer(REFERENCES).score({7: "a", "b.jpg": "b", 8: "c"}), "lack these ids.*: 8"),
        (lambda: Scorer(REFERENCES).score({7: "a", "7": "b", "b.jpg": "c"}), "numbers and as text: 7"),
        (lambda: Scorer(REFERENCES).score({7: ["a", "b"], "b.jpg": "c"}), "must be a string"),
        (lambda: Scorer(LISTS).score("ab"), "not of type str"),
        (lambda: Scorer(LISTS).score(set(CAPTIONS)), "not of type set"),
        (lambda: Scorer(LISTS).score(["a dog", None]), "one is None"),
        (lambda: Scorer([{"caption": "a dog"}]), "not of type dict"),
        (lambda: Scorer({7: "a dog"}), "a list of one or more captions"),
        (lambda: Scorer(LISTS, corpus="train.json"), "`corpus` must be a list"),
        (lambda: Scorer(LISTS, engine="coco"), "not 'coco'"),
        (lambda: diagnose({7: "a dog"}), "not of type dict"),
        (lambda: diagnose(CAPTIONS, training="a dog runs"), "`training` must be a list"),
        (lambda: diagnose([]), "one or more captions"),
        (lambda: fact_scores({"a": "West is the largest."}, [PIE]), "not of type dict"),
        (lambda: fact_scores(["West is the largest."], {0: PIE}), "`charts` must be a list"),
        (lambda: fact_scores(["A pie."], [Chart("pie", [Series("A", [np.nan])])]), "not a finite number"),
        (lambda: fact_rewards(["West is the largest."], [None]), "a chart for every caption"),
        (lambda: intervals(SCORES, confidence=95), "between 0 and 1"),
        (lambda: intervals(SCORES, resamples=0), "1 or more"),
        (lambda: intervals(SCORES.metrics), "takes the Scores"),
        (lambda: differences(SCORES, SCORES), "`systems` must be a list"),
        (lambda: differences(SCORES, [Scorer(LISTS, "rouge").score(CAPTIONS)]), "another ROUGE_L"),
        (lambda: differences(SCORES, [Scorer(LISTS[:1]).score(CAPTIONS[:1])]), "the same images"),
        (lambda: differences(Scorer(REFERENCES).score(CAPTIONS), [in_the_other_order()]), "in one order"),
    ],
)
def test_what_cannot_be_scored_rightly_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


WORDS = [[[3, 4, 5, 6, 7], [3, 4, 5, 8]], [[9, 4, 10, 11, 12, 6]], [[13, 14, 5, 15]]]
SAMPLES = [[3, 4, 5, 6], [9, 4, 10, 11, 5], [13, 14, 5, 15]]
every_reward = pytest.mark.parametrize("reward", [CiderReward, BleuReward])


def ended(rows, end):
    return [[*row, *end] for row in rows]


def padded(rows, width, pad=0):
    return np.array([[*row, *[pad] * (width - len(row))] for row in rows])


@every_reward
@pytest.mark.parametrize("end", [[0], [2], []])
def test_zeros_that_pad_a_row_do_not_count(reward, end):
    references, samples = [ended(rows, end) for rows in WORDS], ended(SAMPLES, end)
    expected = reward(references).score([0, 1, 2], samples).tolist()
    assert min(expected) > 0.1
    assert reward(references).score(np.arange(3), padded(samples, 12)).tolist() == expected
    if end:
        block = np.stack([padded([*rows, []][:2], 7) for rows in references])
        assert reward(block).score([0, 1, 2], padded(samples, 12)).tolist() == expected


@every_reward
@pytest.mark.parametrize("pad", [0, 1, -100])
def test_nothing_after_a_named_end_token_counts(reward, pad):
    references, samples = [ended(rows, [2]) for rows in WORDS], ended(SAMPLES, [2])
    wide = reward([padded(rows, 9, pad) for rows in references], end=2)
    expected = reward(references).score([0, 1, 2], samples)
    assert wide.score([0, 1, 2], padded(samples, 12, pad)).tolist() == expected.tolist()


def test_zero_stays_a_word_where_the_references_use_it_as_one():
    assert BleuReward([[[0, 1, 0, 2, 0]]]).score([0], [[0, 1, 0, 2, 0]]) == pytest.approx([1])
    assert BleuReward([[[0, 1, 0, 2, 0]]]).score([0], [[0, 1, 0, 2]]) == pytest.approx([np.exp(1 - 5 / 4)])


@every_reward
@pytest.mark.parametrize(
    ("references", "images", "captions", "message"),
    [
        (WORDS, [0, 1], SAMPLES[:1], "1 captions do not pair with 2 images"),
        (WORDS, [-1], SAMPLES[:1], "indices from 0 to 2"),
        (WORDS, [0.5], SAMPLES[:1], "whole numbers"),
        (WORDS, [0], ["345"], "not of type str"),
        (WORDS, [0], [[3, 4, -100]], "padded with something else"),
        (dict(enumerate(WORDS)), [0], SAMPLES[:1], "not of type dict"),
        ([[], *WORDS], [0], SAMPLES[:1], "Image 0 has no references"),
        ([[[0, 3, 2]]], [0], [[0, 3, 2, 0, 0]], "padded with 0.*`end`"),
        ([[[3, 2, 0, 0], [3, 4, 2, 0]]], [0], SAMPLES[:1], "ends in 2 and then zeros.*`end`"),
    ],
)
def test_ids_that_cannot_be_rewarded_rightly_are_refused(reward, references, images, captions, message):
    with pytest.raises(InputError, match=message):
        reward(references).score(images, captions)
