"""The sentences of alt text, held against data."""

import re
from dataclasses import replace

import pytest
from readings import chart_of, table_of

from capt.artifacts.dataset import Entry, as_fields
from capt.core.charts.chart import BOX_LEVELS, RELATIONS, Chart, Series, digest_text
from capt.core.charts.facts import defect
from capt.core.charts.grammar import CLAIMS
from capt.core.charts.parser import parse
from capt.core.charts.verdict import Checker
from capt.core.charts.wording import FORMS
from capt.core.metrics import Scores, fact_scores

SALES = chart_of({"North": 41, "South": 33, "East": 20, "West": 12})
FUELS = table_of("line", ["2020", "2021", "2022"], Oil=[50, 40, 30], Gas=[10, 35, 60], Peat=[3, 4, 5])
LATE = replace(FUELS, series=[FUELS.series[0], Series("Sun", [45, 70], [1, 2])])
STACK = table_of("vertical_bar", ["Tea", "Rum"], stacked=True, Men=[10, 30], Women=[50, 40])
CLOUD = Chart("scatter", [Series("A", [10, 20, 15, 40, 50], [0, 1, 2, 3, 4])])
BINS = Chart("histogram", [Series("A", [0, 3, 9, 2])], [0, 10, 20, 30, 40])
BOXES = table_of("box", ["A", "B"], **{level: [n, 10 + n] for n, level in enumerate(BOX_LEVELS, 1)})


@pytest.mark.parametrize(
    ("chart", "true", "false"),
    [
        (SALES, "The second highest is South, at 33.", "The second highest is East."),
        (
            SALES,
            "The values are 41 for North and 12 for West.",
            "The values are 41 for North and 13 for West.",
        ),
        (SALES, "North, at 41, is higher than East, at 20.", "North, at 41, is higher than East, at 21."),
        (chart_of({"A": 9.2, "B": 9, "C": 1}), "A and B tie for the highest.", "B and C tie for the lowest."),
        (FUELS, "From 2020 to 2022, Oil fell from 50 to 30.", "From 2020 to 2022, Oil fell from 50 to 40."),
        (FUELS, "From start to end, Gas rose to 60.", "From 2020 to 2022, every series rose."),
        (FUELS, "Gas overtook Oil.", "Oil overtook Gas."),
        (FUELS, "Oil stayed above Peat throughout.", "Oil was the highest throughout."),
        (FUELS, "Oil is ahead in most categories.", "Gas is ahead in most categories."),
        (FUELS, "Gas ended highest, at 60, and Peat lowest, at 5.", "Peat ended lowest, at 3."),
        (FUELS, "Values range from about 3 to about 60.", "Values range from about 10 to about 60."),
        (FUELS, "For Oil, the points show a negative correlation.", "The data range from 2020 to 2030."),
        (LATE, "From 2021 to 2022, Sun rose.", "From 2020 to 2022, Sun rose."),
        (STACK, "The largest total is for Rum, at 70.", "The largest total is for Tea."),
        (STACK, "For Tea, the highest is Women, at 50.", "For Women, the highest is Rum."),
        (STACK, "Stacked bar chart.", "Grouped bar chart."),
        (replace(STACK, stacked=False, diverging=True), "Diverging bar chart.", "Stacked bar chart."),
        (CLOUD, "The points show a positive correlation.", "The points show little correlation."),
        (BINS, "The fullest bin runs from about 20 to about 30.", "The data range from about 0 to about 40."),
        (BOXES, "The highest median is that of B, at 13.", "For A, the median is 4."),
        (SALES, "Bar chart. The subtitle reads “Up. Or down”.", "Figure with 2 panels, both bar charts."),
    ],
)
def test_each_sentence_is_checked_against_the_data(chart, true, false):
    assert not defect(chart)
    verdicts = [Checker(chart).check(text) for text in (true, false)]
    assert [(verdict.unparsed, verdict.nothing_false) for verdict in verdicts] == [(0, True), (0, False)]


def test_every_form_is_read_back_as_its_own_claims_and_every_relation_has_one():
    for form in FORMS:
        text = re.sub(r"\{(\w+)\}", lambda slot: "5" if "value" in slot[1] else slot[1] + "x", form.template)
        said = parse(text, re.findall(r"\w+x\b", text))
        assert [claim.relation for claim in said.claims] == [claim.relation for claim in form.claims], text
    assert {claim.relation for form in FORMS for claim in form.claims} | set(CLAIMS) == set(RELATIONS)


@pytest.mark.parametrize(
    ("caption", "true", "nothing_false"),
    [
        ("North is the largest at 41 and West the smallest at 12.", 4, True),
        ("North is the largest at 42 and East the smallest at 20.", 2, False),
        ("North is the largest at about 42.", 2, True),
        ("North is the largest at about 43.", 1, False),
        ("North is the largest at 41 and Wast the smallest at 12.", 2, False),
        ("The peak is North, at 41, and the low is West.", 3, True),
        ("In Men, North is the largest at 41.", 0, False),
        ("Values fall overall from North to West.", 1, True),
        ("Values rise overall.", 0, False),
        ("Bar chart with 4 categories, from North to East.", 0, False),
        ("Bar chart of sales, with 5 categories.", 0, False),
        ("Bar chart. Its labels include North and Up.", 0, False),
        ("Horizontal bar chart.", 0, False),
    ],
)
def test_the_captions_of_earlier_releases_are_still_checked(caption, true, nothing_false):
    verdict = Checker(SALES).check(caption)
    assert not verdict.unparsed
    assert (sum(each.true for each in verdict.claims), verdict.nothing_false) == (true, nothing_false)


def test_a_relation_of_alt_text_counts_among_all_claims_and_adds_no_metric():
    metrics = Scores(fact_scores(["Gas overtook Oil. Oil overtook Gas."], [FUELS])).metrics
    assert metrics["Claims_true"] == 0.5 and not any("overtakes" in name for name in metrics)


def test_a_hyphen_names_the_label_that_has_an_en_dash():
    verdict = Checker(chart_of({"0–9": 5, "10–19": 2})).check("0-9 is the largest. 10-19 is the largest.")
    assert [checked.true for checked in verdict.claims] == [True, False]


@pytest.mark.parametrize(("last", "true"), [("50", True), ("25", False)])
def test_the_range_of_lines_over_numbers_is_checked_against_those(last, true):
    chart = Chart("line", [Series("A", [1, 2, 3]), Series("B", [4, 5, 6])], [0, 25, 50])
    assert Checker(chart).check(f"Line chart with 2 lines. It runs from 0 to {last}.").nothing_false == true


@pytest.mark.parametrize(
    ("chart", "cause"),
    [
        (replace(BINS, x=[0, 10, 20, 30]), "each bin"),
        (Chart("scatter", [Series("A", [1, 2], [1])]), "each x"),
        (replace(FUELS, series=[Series("Sun", [1, 2], [2, 7])]), "some of the chart's"),
    ],
)
def test_values_that_do_not_fit_their_places_are_explained(chart, cause):
    assert cause in defect(chart)


def test_a_series_own_places_and_diverging_bars_change_the_digest():
    moved = replace(LATE, series=[LATE.series[0], Series("Sun", [45, 70], [0, 1])])
    assert len({digest_text(chart) for chart in (LATE, moved, replace(LATE, diverging=True))}) == 3


def test_a_dataset_keeps_a_series_own_places_and_gives_others_none():
    fields = as_fields(Entry(0, "0.png", "test", [], chart=LATE))["chart"]
    assert [series.get("x") for series in fields["series"]] == [None, [1, 2]]
