"""Fact scores and rewards, on examples worked by hand."""

import math

import numpy as np
import pytest
from random_charts import bars, lines, random_charts

from capt.core.charts.chart import Chart, Series
from capt.core.charts.grammar import references
from capt.core.errors import InputError
from capt.core.metrics import Scores, fact_rewards, fact_scores

BARS = bars(A=30, B=10, C=40, D=20)
LINES = lines([0, 1], A=[0, 10], B=[10, 0], C=[20, 21])
OPENING = "This is a vertical bar chart with 4 bars: A, B, C and D. "
GOOD = "C is the maximum. B is the minimum. D is the low median. D is less than A. "


def scored(caption, chart=BARS):
    return Scores(fact_scores([caption], [chart])).metrics


def reward(claims, chart=BARS):
    return fact_rewards([OPENING + claims], [chart])["claims"][0]


def test_claims_are_pooled_over_captions_and_the_rest_is_averaged():
    captions = [
        OPENING + "C is the maximum. A is the minimum. B is less than A.",
        "This pie chart has 3 categories: A, B, E and F. A crosses B. What a chart.",
    ]
    metrics = Scores(fact_scores(captions, [BARS, LINES])).metrics
    assert {name: score for name, score in metrics.items() if not math.isnan(score)} == pytest.approx(
        {
            "Type_true": 1 / 2,
            "Count_true": 1,
            "Labels_F1": (1 + 4 / 7) / 2,
            "Claims_true": 3 / 5,
            "Claims_per_caption": 2,
            "Nothing_false": 0,
            "Claims_chance": (1 / 4 + 1 / 4 + 1 / 2 + 1 / 3 + 0) / 5,
            "Claims_true_maximum": 1,
            "Claims_chance_maximum": 1 / 4,
            "Claims_true_minimum": 0,
            "Claims_chance_minimum": 1 / 4,
            "Claims_true_less": 1,
            "Claims_chance_less": 1 / 2,
            "Claims_true_intersects": 1,
            "Claims_chance_intersects": 1 / 3,
        }
    )


@pytest.mark.parametrize(
    ("chart", "twice", "true"),
    [
        (BARS, "C is the maximum. c is the LARGEST.", 1 / 2),
        (BARS, "C is the maximum. C has the highest value.", 1 / 2),
        (BARS, "B is less than A. A is greater than B.", 1 / 2),
        (BARS, "Pale Rose is the maximum. pale  rose is the maximum.", 0),
        (LINES, "A intersects B. B crosses A.", 1 / 2),
    ],
)
def test_a_repeated_claim_counts_once(chart, twice, true):
    metrics = scored(twice + " Hello. hello.", chart)
    assert (metrics["Claims_per_caption"], metrics["Claims_true"]) == (1, true)


@pytest.mark.parametrize(
    "caption",
    [
        "",
        " . ",
        OPENING + "E is the maximum.",
        OPENING + "A is less than A.",
        OPENING + "A is the smoothest.",
        OPENING + "A intersects B.",
        OPENING + "This is a pie chart.",
        OPENING.replace("bars", "slices"),
        OPENING.replace("B, ", ""),
        OPENING.replace("B, ", "B, B, "),
    ],
)
def test_silence_or_any_falsehood_fails_nothing_false(caption):
    assert (scored(caption)["Nothing_false"], scored(OPENING + GOOD)["Nothing_false"]) == (0, 1)


def test_a_label_listed_twice_is_wrong_once():
    assert scored("They are A, A, B and C.")["Labels_F1"] == 3 / 4


def test_without_claims_their_truth_is_undefined():
    metrics = scored(OPENING)
    assert math.isnan(metrics["Claims_true"]) and metrics["Nothing_false"] == metrics["Labels_F1"] == 1


def test_a_describer_who_does_not_see_which_label_is_which_scores_chance():
    rng, charts = np.random.default_rng(0), list(random_charts(1000))
    captions = []
    for chart in charts:
        shuffled = [chart.series[place].values for place in rng.permutation(len(chart.series))]
        guess = Chart(chart.type, list(map(Series, chart.labels, shuffled)), chart.x)
        captions += references(guess, "detailed", rng, 1)
    metrics = Scores(fact_scores(captions, charts)).metrics
    assert metrics["Labels_F1"] == 1
    assert metrics["Claims_true"] == pytest.approx(metrics["Claims_chance"], abs=0.025)
    assert metrics["Claims_true"] < 0.4


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        (GOOD, 1),
        ("", 0),
        ("C is the maximum.", 1 / 4),
        ("C is the maximum. " * 4, 1 / 16),
        ("A is less than C. B is less than C. D is less than C. B is less than A.", 1 / 2),
        (GOOD + "A is the maximum.", 4 / 5),
        (GOOD + "And so on.", 4 / 5),
        (GOOD + "A is greater than D.", 4 / 5),
        (GOOD + "This is a vertical bar chart.", 4 / 5),
        (GOOD + "A is less than C. B is less than C. D is less than C. B is less than A.", 6 / 8),
    ],
)
def test_the_claims_reward_pays_for_neither_silence_nor_safety_nor_padding(claims, expected):
    assert reward(claims) == pytest.approx(expected)


def test_three_claims_say_all_about_two_bars():
    assert reward("B is the maximum. A is the minimum. A is less than B.", bars(A=1, B=2)) == 1


def test_each_caption_is_rewarded_by_its_own_chart():
    rewards = fact_rewards(["They are A, B and C."] * 3 + [""], [BARS, LINES, BARS, LINES])
    assert rewards["labels"] == pytest.approx([6 / 7, 1, 6 / 7, 0])
    assert rewards["claims"].tolist() == [0] * 4
    with pytest.raises(InputError, match="1 captions do not pair with 2 charts"):
        fact_rewards([""], [BARS, LINES])
