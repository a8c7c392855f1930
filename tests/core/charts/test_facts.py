"""The definition of each relation, on examples worked by hand."""

import numpy as np
import pytest
from random_charts import bars, lines, random_charts

from capt.core.charts.chart import Chart, Claim, Series
from capt.core.charts.facts import area, clear_facts, defect, roughness, true_facts


def holders(facts):
    found = {}
    for relation, subject, object, _ in facts:
        found.setdefault(relation, set()).add(subject + (object or ""))
    return found


@pytest.mark.parametrize("kind", ["vertical_bar", "horizontal_bar", "pie", "line"])
def test_labels_with_one_value_have_extremes_medians_and_an_order(kind):
    chart = bars(kind, A=30, B=10, C=40, D=20)
    expected = {
        "maximum": {"C"},
        "minimum": {"B"},
        "low_median": {"D"},
        "high_median": {"A"},
        "less": {"BA", "BC", "BD", "DA", "DC", "AC"},
        "greater": {"AB", "CB", "DB", "AD", "CD", "CA"},
    }
    assert holders(true_facts(chart)) == holders(clear_facts(chart)) == expected


def test_of_an_odd_number_the_two_medians_are_one_bar():
    facts = holders(true_facts(bars(A=3, B=-1, C=-2)))
    assert (facts["low_median"], facts["high_median"], facts["minimum"]) == ({"B"}, {"B"}, {"C"})


def test_area_is_trapezoidal_and_roughness_is_the_change_of_slope():
    x, y = [0, 1, 3, 4], [0, 2, 2, 6]  # slopes 2, 0 and 4
    assert (area(x, y), roughness(x, y)) == (1 + 4 + 4, 2 + 4)


def test_lines_have_six_extremes_and_are_less_only_at_every_x():
    # Areas 3, 12 and 13; roughness 0, 2 and 18.
    chart = lines([0, 1, 2], A=[1, 1.5, 2], B=[5, 6.5, 6], C=[2.5, 11, 1.5])
    assert holders(true_facts(chart)) == {
        "min_area": {"A"},
        "max_area": {"C"},
        "smoothest": {"A"},
        "roughest": {"C"},
        "lowest_value": {"A"},
        "highest_value": {"C"},
        "less": {"AB"},
        "greater": {"BA"},
        "intersects": {"AC", "CA", "BC", "CB"},
    }


def test_a_tie_is_true_of_both_and_clear_of_neither():
    chart = bars(A=5, B=5, C=1)
    assert holders(true_facts(chart))["maximum"] == {"A", "B"}
    assert holders(clear_facts(chart)) == {"minimum": {"C"}, "less": {"CA", "CB"}, "greater": {"AC", "BC"}}


@pytest.mark.parametrize(
    ("chart", "clear"),
    [
        (bars(A=100, B=96), False),  # the span includes 0
        (bars(A=100, B=94), True),
        (bars(A=-100, B=-104), False),
        (bars("pie", A=51, B=49), False),
        (bars("pie", A=52, B=48), True),
        (lines([0, 1], A=[1001, 1010], B=[1000, 1009]), True),  # this span does not
        (lines([0, 1], A=[1000.4, 1010], B=[1000, 1005]), False),
    ],
)
def test_a_difference_is_clear_only_beyond_the_margin(chart, clear):
    assert Claim("greater", "A", "B") in true_facts(chart)
    assert (Claim("greater", "A", "B") in clear_facts(chart)) == clear


@pytest.mark.parametrize(("end", "clear"), [(5, False), (5.2, False), (6, True)])
def test_lines_that_touch_intersect_but_only_a_wide_crossing_is_clear(end, clear):
    chart = lines([0, 1], A=[0, end], B=[10, 5])
    assert Claim("intersects", "A", "B") in true_facts(chart)
    assert (Claim("intersects", "A", "B") in clear_facts(chart)) == clear


def test_rounding_makes_no_straight_line_the_rougher():
    chart = lines([0, 1, 2, 3], A=[0.1, 0.2, 0.3, 0.4], B=[1, 2, 3, 4])
    assert roughness(chart.x, chart.series[0].values) > 0
    assert holders(true_facts(chart))["smoothest"] == {"A", "B"}
    assert "smoothest" not in holders(clear_facts(chart))


@pytest.mark.parametrize(("peak", "clear"), [(9, False), (7, True)])
def test_the_roughest_line_is_clear_only_if_it_is_a_quarter_rougher(peak, clear):
    chart = lines([0, 1, 2], A=[0, 10, 0], B=[0, peak, 0])
    assert (Claim("roughest", "A") in clear_facts(chart)) == clear


def test_clear_facts_survive_a_nudge_and_a_change_of_units():
    rng = np.random.default_rng(0)
    for chart in random_charts(100):
        clear = set(clear_facts(chart))
        assert clear <= set(true_facts(chart))
        nudged = [[1000 * y + rng.uniform(-1, 1) for y in series.values] for series in chart.series]
        other = Chart(chart.type, list(map(Series, chart.labels, nudged)), [7 * x + 1990 for x in chart.x])
        assert clear <= set(true_facts(other))


@pytest.mark.parametrize(
    ("chart", "cause"),
    [
        (bars(), "no series"),
        (Chart("pie", [Series("A", [1]), Series("A", [2])]), "label of its own"),
        (bars(A=1, B=float("nan")), "finite"),
        (Chart("pie", [Series("A", [1, 2])]), "exactly one value"),
        (lines([0, 0], A=[1, 2]), "above the last"),
        (lines([], A=[]), "two or more"),
        (lines([0, 1], A=[1, 2], B=[1]), "one value for each x"),
    ],
)
def test_data_without_facts_is_explained(chart, cause):
    assert cause in defect(chart)
