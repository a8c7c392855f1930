"""What is said of a table of marks. The tables are made from known data, so no picture is read."""

from dataclasses import replace

import numpy as np
import pytest

from capt.core.charts.amounts import Amount
from capt.core.charts.chart import CHART_TYPES, FIGCAP_TYPES, Chart, Claim, Series
from capt.core.charts.geometry import Rectangle
from capt.core.charts.parser import parse
from capt.core.charts.verdict import Checker
from capt.core.reading.describe.alt_text import alt_text
from capt.core.reading.describe.lead import some_labels
from capt.core.reading.kinds import KINDS
from capt.core.reading.numbers import parse_number
from capt.core.reading.table import Estimate, Mark, Name, Reading, Trace
from capt.stages.caption_io.chart_rows import chart_row

PIXELS = 4
SALES = {"North": 41, "South": 33, "East": 20, "West": 12}


def sure(text):
    return Name(text, 1.0) if text else None


def chart_of(values, kind="vertical_bar"):
    return Chart(kind, [Series(label, [value]) for label, value in values.items()])


def reading_of(chart, printed=False, error=0.3, rng=None, **fields):
    """The reading that a sound reader would give, with errors as large as it says if there is an `rng`."""
    several = bool(chart.categories)
    whole = sum(series.values[0] for series in chart.series)
    marks = []
    for number, series in enumerate(chart.series):
        for place, value in enumerate(series.values):
            seen = value + (rng.normal(0, error / PIXELS) if rng else 0)
            size, measured = Estimate(seen * PIXELS, error), Estimate(seen, error / PIXELS)
            if chart.type == "pie":
                size = Estimate(seen / whole, error / PIXELS / whole)
                measured = Estimate(100 * size.value, 100 * size.error)
            label, place = (chart.categories[place], place) if several else (series.label, number)
            text = parse_number(f"{value:g}") if printed else None
            marks.append(Mark(30.0 * place, size, sure(label), number * several, measured, text))
    traces = [Trace(sure(label)) for label in chart.labels] if several else [Trace()]
    grouped = several and not chart.has_lines
    arrangement = "single" if not grouped else "stacked" if chart.stacked else "grouped"
    reading = Reading(chart.type, 1.0, Rectangle(0, 0, 1, 1), marks, traces, arrangement=arrangement)
    return replace(reading, **fields)


def with_mark(reading, place, **fields):
    marks = list(reading.marks)
    marks[place] = replace(marks[place], **fields)
    return replace(reading, marks=marks)


def claims(reading):
    return [finding.claim for finding in alt_text(reading).findings]


def test_bars_lead_with_type_and_subject_and_then_give_the_extremes_with_their_values():
    names = {"title": sure("Sales by region"), "value_name": sure("Million euros")}
    assert alt_text(reading_of(chart_of(SALES), printed=True, **names)).text == (
        "Bar chart of sales by region, in million euros, with 4 categories: North, South, East and West. "
        "North is the largest at 41 and West the smallest at 12. East is less than South."
    )


@pytest.mark.parametrize(
    ("title", "values", "categories", "subject"),
    [
        ("China leads the world", "", "", "titled “China leads the world”"),
        ("Sales rose in the north", "", "", "titled “Sales rose in the north”"),
        ("Sales By Region", "%", "", "titled “Sales By Region”, in %"),
        ("Where we sell", "Revenue", "", "titled “Where we sell”, showing revenue"),
        ("", "Price in U.S. dollars", "Region", "of price in U.S. dollars by region"),
        ("Sales. {0} with 9 bars", "", "", "titled “Sales. {0} with 9 bars”"),
    ],
)
def test_the_subject_comes_from_the_title_and_the_axes_and_is_no_claim(title, values, categories, subject):
    names = {"title": sure(title), "value_name": sure(values), "category_name": sure(categories)}
    text = alt_text(reading_of(chart_of(SALES), **names)).text
    assert text.startswith(f"Bar chart {subject}, with 4 categories: North")
    verdict = Checker(chart_of(SALES)).check(text)
    assert verdict.nothing_false and verdict.count_true and verdict.labels_f1 == 1


def test_a_near_tie_is_dropped_unless_printed_values_settle_it():
    close = chart_of({"A": 40.0, "B": 40.05, "C": 10})
    assert [claim for claim in claims(reading_of(close)) if claim.relation == "maximum"] == []
    assert Claim("maximum", "B") in claims(reading_of(close, printed=True))
    level = reading_of(chart_of({"A": 40, "B": 40, "C": 10}), printed=True)
    assert "maximum" not in [claim.relation for claim in claims(level)]


@pytest.mark.parametrize("label", [Name("Nortb", 0.6), Name("South", 1.0), None])
def test_a_label_that_is_doubtful_repeated_or_missing_is_in_no_claim(label):
    told = alt_text(with_mark(reading_of(chart_of(SALES)), 0, label=label))
    assert "largest" not in told.text and "Nortb" not in told.text
    assert Claim("minimum", "West") in [finding.claim for finding in told.findings]


def test_where_a_mark_may_have_been_missed_there_is_no_extreme_and_no_count():
    reading = reading_of(chart_of(SALES), series=[Trace(whole=0.5)])
    assert alt_text(reading).text == "Bar chart. West is less than North. East is less than South."


def test_a_measured_value_is_stated_as_about_and_only_where_it_is_close():
    text = alt_text(reading_of(chart_of({"A": 80.2, "B": 40, "C": 2}))).text
    assert "A is the largest at about 80 and C the smallest." in text


def test_a_measured_slice_has_a_share_and_no_value():
    row = chart_row("x", [reading_of(chart_of({"A": 300, "B": 100}, "pie"))])
    assert "A is the largest at about 75% of the whole" in row.caption
    assert (row.claims[0].value, row.claims[0].share, row.claims[0].exact) == (None, 0.75, False)


@pytest.mark.parametrize(
    ("printed", "point", "stated"),
    [("$3.2M", ".", "$3.2M"), ("6 774", ".", "6,774"), ("1.200,5", ",", "1,200.5"), ("1,250", ",", "1.250")],
)
def test_a_printed_value_is_stated_so_that_english_reads_it_rightly(printed, point, stated):
    number = parse_number(printed, point=point)
    reading = with_mark(reading_of(chart_of({"A": number.value, "B": 0})), 0, printed=number)
    assert f"A is the largest at {stated} and" in alt_text(reading).text
    assert Amount.of(stated).value == number.value


def test_a_long_list_becomes_a_count_and_a_range_and_years_have_a_trend():
    years = chart_of({str(year): year - 1990 for year in range(2020, 1999, -1)}, "horizontal_bar")
    assert alt_text(reading_of(years, printed=True)).text == (
        "Horizontal bar chart with 21 categories, from 2020 to 2000. 2020 is the largest at 30 and 2000 the "
        "smallest at 10. Values rise overall from 2000 to 2020."
    )


def test_one_line_has_its_peak_its_low_and_its_trend():
    line = chart_of({"Jan": 50, "Feb": 60, "Mar": 40, "Apr": 10, "May": 20}, "dot_line")
    assert alt_text(reading_of(line, printed=True)).text == (
        "Line chart with 5 points: Jan, Feb, Mar, Apr and May. The peak is Feb, at 60, and the low is Apr, "
        "at 10. Values fall overall from Jan to May."
    )


def test_grouped_bars_are_compared_within_a_series_and_stacked_ones_not_at_all():
    series = [Series("Men", [10, 30, 20]), Series("Women", [50, 20, 40])]
    grouped = Chart("vertical_bar", series, categories=["Tea", "Milk", "Beer"])
    assert Claim("maximum", "Tea", series="Women") in claims(reading_of(grouped))
    row = chart_row("x", [reading_of(replace(grouped, stacked=True))])
    assert (
        row.caption == "Stacked bar chart with 2 series: Men and Women. It has 3 groups: Tea, Milk and Beer."
    )
    assert (row.status, row.claims) == ("partial", [])
    assert not Checker(grouped).check(row.caption).nothing_false


def test_max_chars_drops_whole_sentences_from_the_end_with_their_claims():
    reading = reading_of(chart_of(SALES), printed=True, title=sure("Sales by region"))
    lead, extremes, comparison = (sentence.text for sentence in alt_text(reading).sentences)
    whole = f"{lead} {extremes} {comparison}"
    assert chart_row("x", [reading], len(whole)).caption == whole
    row = chart_row("x", [reading], len(whole) - 1)
    assert (row.caption, len(row.claims)) == (f"{lead} {extremes}", 2)
    assert chart_row("x", [reading], 30).caption == "Bar chart of sales by region."
    assert (chart_row("x", [reading], 5).caption, chart_row("x", [reading], 5).status) == (None, "partial")
    assert all(len(alt_text(reading, limit).text) <= limit for limit in range(1, len(whole), 19))


def random_chart(rng):
    awkward = ["U.S.", "R and D", "2019", "is", "18-24", "A, B", "at 5", "{x}", "Q1 '20", "the smallest", "x"]
    labels = rng.permutation(awkward)[: rng.integers(2, 11)].tolist()
    kind = FIGCAP_TYPES[rng.integers(5)]
    points = 1 if kind == "pie" or rng.random() < 0.6 else int(rng.integers(3, 8))
    series = [Series(label, rng.uniform(1, 90, points).round(1).tolist()) for label in labels]
    if points == 1:
        return Chart(kind, series)
    return Chart(kind, series[:4], list(range(points)), [f"Week {number}" for number in range(points)])


def test_the_claims_are_exactly_what_the_text_asserts_and_are_true_despite_errors():
    rng, checked = np.random.default_rng(0), []
    for _ in range(60):
        chart = random_chart(rng)
        told = alt_text(reading_of(chart, printed=rng.random() < 0.5, error=1.0, rng=rng))
        said = parse(told.text, [*chart.labels, *chart.categories])
        assert not said.unparsed and said.claims == [finding.claim for finding in told.findings]
        assert [amount for _, amount in said.amounts] == [
            Amount.of(finding.amount.text) for finding in told.findings if finding.amount
        ]
        checked += Checker(chart).check(told.text).claims
    assert len(checked) > 200 and np.mean([each.true for each in checked]) > 0.99


@pytest.mark.parametrize(
    ("caption", "true", "nothing_false"),
    [
        ("North is the largest at 41 and West the smallest at 12.", 4, True),
        ("North is the largest at 42 and East the smallest at 20.", 2, False),
        ("North is the largest at about 42.", 2, True),
        ("North is the largest at about 43.", 1, False),
        ("North is the largest at 41 and Wast the smallest at 12.", 2, False),
        ("In Men, North is the largest at 41.", 0, False),
        ("Values fall overall from North to West.", 1, True),
        ("Values rise overall.", 0, False),
        ("Bar chart with 4 categories, from North to East.", 0, False),
        ("Bar chart of sales, with 5 categories.", 0, False),
        ("Bar chart. Its labels include North and Up.", 0, False),
        ("Horizontal bar chart.", 0, False),
    ],
)
def test_score_checks_every_statement_of_alt_text(caption, true, nothing_false):
    verdict = Checker(chart_of(SALES)).check(caption)
    assert not verdict.unparsed
    assert (sum(each.true for each in verdict.claims), verdict.nothing_false) == (true, nothing_false)


def test_a_name_that_two_marks_have_is_not_listed():
    reading = reading_of(chart_of(SALES))
    marks = [replace(reading.marks[0], label=sure("South")), *reading.marks[1:]]
    assert alt_text(replace(reading, marks=marks)).sentences[0].text == "Bar chart with 4 categories."


def test_a_hyphen_names_the_label_that_has_an_en_dash():
    verdict = Checker(chart_of({"0–9": 5, "10–19": 2})).check("0-9 is the largest. 10-19 is the largest.")
    assert [checked.true for checked in verdict.claims] == [True, False]


@pytest.mark.parametrize(("last", "true"), [("50", True), ("25", False)])
def test_the_range_of_lines_over_numbers_is_checked_against_those(last, true):
    chart = Chart("line", [Series("A", [1, 2, 3]), Series("B", [4, 5, 6])], [0, 25, 50])
    assert Checker(chart).check(f"Line chart with 2 lines. It runs from 0 to {last}.").nothing_false == true


def test_bars_beside_a_series_that_was_not_read_are_told_by_their_own_name():
    reading = replace(reading_of(chart_of(SALES)), all_series=0.4)
    assert not alt_text(reading).findings
    told = alt_text(replace(reading, series=[Trace(sure("Revenue"))]))
    assert "In Revenue, North is the largest" in told.text


def test_a_line_whose_years_run_backwards_has_the_trend_of_time():
    told = alt_text(reading_of(chart_of({"2023": 40, "2022": 30, "2021": 20, "2020": 10}, "line")))
    assert "Values rise overall from 2020 to 2023." in told.text


def test_a_slice_printed_as_over_half_is_the_largest_though_others_were_missed():
    reading = reading_of(chart_of({"Tea": 62, "Milk": 25, "Rum": 13}, "pie"), series=[Trace(whole=0.3)])
    assert "largest" not in alt_text(reading).text
    marks = [replace(reading.marks[0], printed=parse_number("62%")), *reading.marks[1:]]
    assert "Tea is the largest at 62%." in alt_text(replace(reading, marks=marks)).text


def test_only_printed_labels_are_called_labels():
    names = [sure("2"), Name("3", 1.0, printed=False), sure("4")]
    assert some_labels(names) == "Its labels include 2 and 4."


def test_each_type_of_chart_belongs_to_one_kind():
    assert sorted(type for kind in KINDS for type in kind.types) == sorted(CHART_TYPES)
