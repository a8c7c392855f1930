import pytest

from capt.core.charts.chart import Chart, Series
from capt.core.charts.marking import mark_sentences
from capt.core.text.labelled import Labels

CHART = Chart("pie", [Series("St. Ives", [5.0]), Series("Navy", [1.0]), Series("Teal", [3.0])])


@pytest.mark.parametrize(
    ("sentence", "why"),
    [
        ("This is a pie chart with 3 slices: Navy, Teal and St. Ives.", ""),
        ("St. Ives is the maximum.", ""),
        ("Navy is less than Teal", ""),
        ("This is a line plot.", "it is a pie chart"),
        ("It has 4 slices.", "it has 3"),
        ("They are Navy, Gold and St. Ives.", "it has no Gold; left out: Teal"),
        ("Teal is the maximum.", "that is St. Ives"),
        ("Teal is less than Navy.", "the data say otherwise"),
        ("Gold is less than Navy.", "the chart has no Gold"),
        ("Teal is is the the.", "this is no statement that can be checked"),
    ],
)
def test_each_sentence_is_marked_by_itself(sentence, why):
    tokens = Labels(CHART.labels).tokens(f"Navy is the minimum. {sentence}")
    assert mark_sentences(tokens, CHART) == [(slice(0, 5), True, ""), (slice(5, len(tokens)), not why, why)]
