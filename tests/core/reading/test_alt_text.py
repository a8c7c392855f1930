"""What is said of a table of marks. The tables are made from known data, so no picture is read."""

from dataclasses import replace

import numpy as np
import pytest
from readings import chart_of, reading_of, sure, table_of, with_mark

from capt.core.charts.amounts import Amount
from capt.core.charts.chart import BOX_LEVELS, CHART_TYPES, Chart, Claim, Series
from capt.core.charts.facts import defect
from capt.core.charts.parser import parse
from capt.core.charts.verdict import Checker
from capt.core.reading.describe.alt_text import alt_text
from capt.core.reading.describe.lead import some_labels
from capt.core.reading.kinds import KINDS
from capt.core.reading.numbers import parse_number
from capt.core.reading.table import Name, Trace
from capt.stages.caption_io.chart_rows import chart_row

SALES = chart_of({"North": 41, "South": 33, "East": 20, "West": 12})
YEARS = ["2020", "2021", "2022"]
DRINKS = ["Tea", "Milk", "Beer"]


def caption(reading):
    return alt_text(reading).caption.text


def claims(reading):
    return [finding.claim for finding in alt_text(reading).description.findings]


def test_a_caption_has_kind_subject_and_main_point_and_a_description_the_rest():
    names = {"title": sure("Sales by region"), "value_name": sure("Million euros")}
    told = alt_text(reading_of(SALES, printed=True, **names))
    start = "Bar chart of sales by region, in million euros, with 4 categories."
    extremes = "The highest is North, at 41, and the lowest is West, at 12."
    assert told.caption.text == f"{start[:-1]}: North, South, East and West. {extremes}"
    assert told.description.text == (
        f"{start} The vertical axis is labelled “Million euros”. {extremes} "
        "The values are 41 for North, 33 for South, 20 for East and 12 for West."
    )


@pytest.mark.parametrize(
    ("texts", "subject"),
    [
        ({"title": "China leads the world"}, "titled “China leads the world”"),
        ({"title": "Sales rose in the north"}, "titled “Sales rose in the north”"),
        ({"title": "Where we sell", "value_name": "Revenue"}, "titled “Where we sell”, showing revenue"),
        ({"title": "Where we sell", "value_name": "Values"}, "titled “Where we sell”"),
        ({"value_name": "Price in euros", "category_name": "Region"}, "of price in euros by region"),
        ({"title": "Sales. {0} with 9 bars"}, "titled “Sales. {0} with 9 bars”"),
        ({"title": "% of U.S. adults who smoke"}, "of the percentage of U.S. adults who smoke"),
        ({"title": "% who live in …"}, "titled “% who live in …”"),
        (
            {"title": "Few cook", "subtitle": "% who cook"},
            "titled “Few cook”, showing the percentage who cook",
        ),
        ({"title": "Rye", "subtitle": "It is measured in kg. So."}, "titled “Rye”, measured in kg"),
        ({"title": "Rye", "subtitle": "In millions"}, "titled “Rye”, in millions"),
    ],
)
def test_the_subject_comes_from_the_titles_and_the_axes_and_is_no_claim(texts, subject):
    told = alt_text(reading_of(SALES, **{key: sure(text) for key, text in texts.items()}))
    assert told.caption.text.startswith(f"Bar chart {subject}, with 4 categories")
    for text in (told.caption.text, told.description.text):
        verdict = Checker(SALES).check(text)
        assert verdict.nothing_false and verdict.count_true


@pytest.mark.parametrize(
    ("texts", "in_percent"),
    [
        ({"subtitle": "% of U.S. adults who smoke"}, True),
        ({"title": "Among men, the % who smoke"}, True),
        ({"title": "Spending (% of GDP)"}, True),
        ({"value_name": "Accuracy (%)"}, True),
        ({"title": "Sales grew by 5%"}, False),
        ({"title": "Wealth of the top 1 percent"}, False),
        ({"subtitle": "Percentage points"}, False),
        ({"value_name": "Odds ratio (95% CI)"}, False),
        ({"title": "% who smoke", "value_name": "Respondents"}, False),
        ({"title": "% who smoke", "subtitle": "In millions"}, False),
    ],
)
def test_a_bare_number_is_a_percentage_only_where_the_texts_say_so(texts, in_percent):
    text = caption(reading_of(SALES, printed=True, **{key: sure(text) for key, text in texts.items()}))
    assert ("North, at 41%," if in_percent else "North, at 41,") in text


def test_a_sign_that_is_printed_on_one_number_goes_for_all():
    assert "West, at 12%" in caption(
        with_mark(reading_of(SALES, printed=True), 0, printed=parse_number("41%"))
    )


def test_a_tie_is_told_as_one_unless_printed_values_settle_it():
    close = chart_of({"A": 40.0, "B": 40.05, "C": 10})
    assert "A and B are about level as the highest, at about 40." in caption(reading_of(close))
    assert Claim("maximum", "B") in claims(reading_of(close, printed=True))
    level = reading_of(chart_of({"A": 40, "B": 40, "C": 10}), printed=True)
    assert "A and B tie for the highest, at 40. The lowest is C, at 10." in caption(level)


@pytest.mark.parametrize("label", [Name("Nortb", 0.6), Name("South", 1.0), None])
def test_a_label_that_is_doubtful_repeated_or_missing_is_in_no_claim(label):
    reading = with_mark(reading_of(SALES), 0, label=label)
    assert "highest is" not in caption(reading) and "Nortb" not in alt_text(reading).description.text
    assert Claim("minimum", "West") in claims(reading)


def test_where_a_mark_may_have_been_missed_there_is_no_extreme_and_no_count():
    assert caption(reading_of(SALES, printed=True, series=[Trace(whole=0.5)])) == (
        "Bar chart. North, at 41, is higher than West, at 12. South, at 33, is higher than East, at 20."
    )


def test_a_measured_value_is_stated_as_about_and_only_where_it_is_close():
    text = caption(reading_of(chart_of({"A": 80.2, "B": 40, "C": 2})))
    assert text.endswith("The highest is A, at about 80, and the lowest is C.")


def test_a_measured_slice_has_a_share_and_no_value():
    row = chart_row("x", [reading_of(chart_of({"A": 300, "B": 100}, "pie"))])
    assert "The largest slice is A, at about 75% of the whole" in row.caption
    assert (row.claims[0].value, row.claims[0].share, row.claims[0].exact) == (None, 0.75, False)


@pytest.mark.parametrize(
    ("printed", "point", "stated"),
    [("$3.2M", ".", "$3.2M"), ("6 774", ".", "6,774"), ("1.200,5", ",", "1,200.5"), ("1,250", ",", "1.250")],
)
def test_a_printed_value_is_stated_so_that_english_reads_it_rightly(printed, point, stated):
    number = parse_number(printed, point=point)
    reading = with_mark(reading_of(chart_of({"A": number.value, "B": 0})), 0, printed=number)
    assert f"The highest is A, at {stated}, and" in caption(reading)
    assert Amount.of(stated).value == number.value


def cloud(slope):
    return Chart("scatter", [Series("A", [50 + slope * n + 3 * (n % 2) for n in range(21)], list(range(21)))])


@pytest.mark.parametrize(
    ("chart", "point"),
    [
        (chart_of({"2022": 30, "2021": 20, "2020": 10}), "From 2020 to 2022, the value rose from 10 to 30."),
        (
            chart_of({"Jan": 50, "Feb": 60, "Mar": 10, "Apr": 20}, "dot_line"),
            "From Jan to Apr, the value fell from 50 to 20. "
            "The value reached a peak of 60 in Feb and a low of 10 in Mar.",
        ),
        (chart_of({"2020": 20, "2021": 90, "2022": 21}, "line"), "The value reached a peak of 90 in 2021."),
        (
            chart_of({"Peru": 20, "Mali": 90, "Laos": 30}, "line"),
            "The highest is Mali, at 90, and the lowest",
        ),
        (
            table_of("line", YEARS, Oil=[50, 40, 30], Gas=[10, 35, 60]),
            "From 2020 to 2022, Gas rose from 10 to 60, and Oil fell from 50 to 30. Gas overtook Oil.",
        ),
        (
            table_of("area", YEARS, stacked=True, Oil=[50, 45, 40], Gas=[10, 25, 35]),
            "From 2020 to 2022, the total rose from about 60 to about 75.",
        ),
        (
            table_of("vertical_bar", DRINKS, Men=[10, 15, 20], Women=[50, 20, 40]),
            "Women is above Men in every category, ranging from 20 for Milk to 50 for Tea.",
        ),
        (
            table_of("vertical_bar", DRINKS, stacked=True, Men=[10, 15, 20], Women=[60, 20, 40]),
            "The largest total is for Tea, at about 70, and the smallest total is for Milk, at about 35. "
            "Women is a larger part than Men throughout,",
        ),
        (
            table_of(
                "vertical_bar", DRINKS, stacked=True, Yes=[60, 70, 50], No=[30, 20, 30], Mute=[10, 10, 20]
            ),
            "Yes is the largest part throughout,",
        ),
        (
            replace(table_of("horizontal_bar", DRINKS, No=[12, 8, 22], Yes=[86, 92, 77]), diverging=True),
            "Yes is above No in every category,",
        ),
        (cloud(2), "The points show a positive correlation. The points lie from about 0 to about 20"),
        (cloud(-2), "The points show a negative correlation."),
        (
            Chart("histogram", [Series("A", [0, 10, 50, 20])], [0, 10, 20, 30, 40]),
            "The fullest bin runs from about 20 to about 30. The data range from about 10 to about 40.",
        ),
        (
            table_of(
                "box", ["A", "B"], **{level: [10 + 9 * n, 30 + 9 * n] for n, level in enumerate(BOX_LEVELS)}
            ),
            "The highest median is that of B, at 48, and the lowest median is that of A, at 28.",
        ),
        (
            table_of("heat_map", ["A", "B"], A=[10, 90], B=[50, 5]),
            "The highest value of all, 90, is in row A, column B. The lowest value of all, 5, is in row B",
        ),
    ],
)
def test_each_kind_of_chart_has_its_main_point_first(chart, point):
    told = alt_text(reading_of(chart, printed=True))
    assert " ".join(each.text for each in told.caption.sentences[1:]).startswith(point)
    assert not told.shortfall and Checker(chart).check(told.description.text).nothing_false


def test_series_with_no_names_are_told_by_their_totals_or_by_what_they_share():
    stack = table_of("vertical_bar", DRINKS, stacked=True, Men=[30, 15, 20], Women=[60, 20, 40])
    row = chart_row("x", [reading_of(stack, series=[Trace(), Trace()])])
    assert [(each.relation, each.subject, each.series) for each in row.claims] == [
        ("maximum", "Tea", None),
        ("minimum", "Milk", None),
    ]
    lines = table_of("line", YEARS, Oil=[10, 20, 30], Gas=[40, 50, 60])
    assert "From 2020 to 2022, every series rose." in caption(reading_of(lines, series=[Trace(), Trace()]))


def test_no_series_leads_where_another_may_have_been_missed():
    lines = table_of("line", YEARS, Oil=[10, 20, 30], Gas=[40, 50, 60], Coal=[5, 6, 7])
    assert {claim.relation for claim in claims(reading_of(lines, all_series=0.5))} == {"less", "equals"}


def test_a_line_whose_ends_have_no_labels_still_has_a_trend_with_its_values():
    reading = reading_of(chart_of({"a": 20, "b": 30, "c": 60}, "line"))
    row = chart_row("x", [replace(reading, marks=[replace(mark, label=None) for mark in reading.marks])])
    assert "From start to end, the value rose from about 20 to about 60." in row.caption
    assert (row.claims[0].subject, row.claims[0].value, row.claims[0].object_value) == (None, 20, 60)


@pytest.mark.parametrize("fields", [{"marks": []}, {"confidence": 0.6}])
def test_a_chart_that_was_not_measured_has_its_kind_title_and_axes(fields):
    names = {"title": sure("Our year"), "value_name": sure("Tonnes"), "category_name": sure("Region")}
    row = chart_row("x", [reading_of(SALES, **names, **fields)])
    assert (row.status, row.claims, row.chart_type) == ("partial", [], "vertical_bar")
    assert row.caption == (
        "Bar chart titled “Our year”, in tonnes. "
        "The horizontal axis is labelled “Region”, and the vertical axis “Tonnes”."
    )


def test_several_panels_are_counted_and_then_told_by_their_titles():
    line = chart_of({"2020": 10, "2021": 20, "2022": 30}, "line")
    readings = [
        reading_of(chart, printed=True, title=sure(title), figure_title=sure("Our year"))
        for chart, title in ((SALES, "Shops"), (line, "Staff"))
    ]
    row = chart_row("x", readings)
    assert row.caption == (
        "Figure with 2 panels, a bar chart and a line chart, titled “Our year”. "
        "Panel 1, “Shops”: The highest is North, at 41, and the lowest is West, at 12. "
        "Panel 2, “Staff”: From 2020 to 2022, the value rose from 10 to 30."
    )
    assert [(claim.relation, claim.panel) for claim in row.claims] == [
        ("maximum", 0),
        ("minimum", 0),
        ("less", 1),
    ]
    assert (row.status, row.chart_type, row.table) == ("ok", None, None)
    assert all(panel.description in row.description for panel in row.panels)
    for text, asserted in ((row.caption, row.claims), (row.description, row.description_claims)):
        said = parse(text, row.labels)
        assert (said.panels, said.unparsed, len(said.claims)) == ([2, 1, 2], [], len(asserted))
    assert len(chart_row("x", readings, 160).claims) == 2


def test_max_chars_drops_whole_sentences_from_the_end_with_their_claims():
    reading = reading_of(SALES, printed=True, title=sure("Sales by region"), series=[Trace(whole=0.5)])
    lead, first, _ = (sentence.text for sentence in alt_text(reading).caption.sentences)
    whole = caption(reading)
    assert chart_row("x", [reading], len(whole)).caption == whole
    row = chart_row("x", [reading], len(whole) - 1)
    assert (row.caption, len(row.claims)) == (f"{lead} {first}", 1)
    assert row.description == alt_text(reading).description.text
    assert chart_row("x", [reading], 30).caption == "Bar chart of sales by region."
    assert (chart_row("x", [reading], 5).caption, chart_row("x", [reading], 5).status) == (None, "partial")
    assert all(len(alt_text(reading, limit).caption.text) <= limit for limit in range(1, len(whole), 19))


def random_chart(kind, rng):
    awkward = ["U.S.", "R and D", "2019", "is", "18-24", "A, B", "at 5", "{x}", "Q1 '20", "the smallest", "x"]
    labels, count = rng.permutation(awkward)[: rng.integers(2, 11)].tolist(), int(rng.integers(2, 8))

    def values(size):
        return rng.uniform(1, 90, size).round(int(rng.integers(2))).tolist()

    if kind == "scatter":
        x = np.array(values(20))
        series = [Series(label, (rng.normal() * x + values(20)).tolist(), x.tolist()) for label in labels[:2]]
        return Chart(kind, series[: rng.integers(1, 3)])
    if kind == "histogram":
        return Chart(
            kind, [Series(label, values(12)) for label in labels[: rng.integers(1, 3)]], [*range(13)]
        )
    if kind == "box":
        levels = np.sort([values(len(labels)) for _ in BOX_LEVELS], axis=0).tolist()
        return Chart(kind, list(map(Series, BOX_LEVELS, levels)), categories=labels)
    if kind == "pie" or (kind != "heat_map" and rng.random() < 0.3):
        return Chart(kind, [Series(label, values(1)) for label in labels])
    form = rng.choice(["Week {}", "199{}", "{}", "Isle of {:c}"])
    places = [form.format(n + 65 * ("Isle" in form)) for n in range(count)]
    stacked = kind in ("vertical_bar", "area") and bool(rng.random() < 0.5)
    chart = table_of(kind, places, stacked, **{label: values(count) for label in labels[:4]})
    if count > 3 and rng.random() < 0.3:
        chart.series[0] = Series(labels[0], values(count - 2), list(range(2, count)))
    return replace(chart, diverging=kind == "horizontal_bar" and rng.random() < 0.5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", CHART_TYPES)
def test_the_claims_are_exactly_what_the_text_asserts_and_are_true_despite_errors(kind):
    rng, checked = np.random.default_rng(0), []
    for _ in range(15):
        chart = random_chart(kind, rng)
        reading = reading_of(chart, printed=rng.random() < 0.4 and kind != "scatter", error=1.0, rng=rng)
        doubtful = [replace(trace, whole=rng.choice([1, 1, 1, 1, 0.5])) for trace in reading.series]
        told = alt_text(replace(reading, series=doubtful))
        assert not defect(chart)
        for passage in (told.caption, told.description):
            said = parse(passage.text, [*chart.labels, *chart.categories])
            assert not said.unparsed and said.claims == [finding.claim for finding in passage.findings]
            for stated, role in ((said.amounts, 2), (said.object_amounts, 3)):
                assert [each.value for _, each in stated] == [
                    f[role].value for f in passage.findings if f[role]
                ]
        verdict = Checker(chart).check(told.description.text)
        assert verdict.type_true and verdict.nothing_false == all(each.true for each in verdict.claims)
        checked += verdict.claims
    assert len(checked) > 50 and np.mean([each.true for each in checked]) > 0.99


def test_a_name_that_two_marks_have_is_not_listed():
    assert caption(with_mark(reading_of(SALES), 0, label=sure("South"))).startswith(
        "Bar chart with 4 categories."
    )


def test_bars_beside_a_series_that_was_not_read_are_told_by_their_own_name():
    reading = reading_of(SALES, all_series=0.4)
    assert not claims(reading)
    assert "For Revenue, the highest is North" in caption(replace(reading, series=[Trace(sure("Revenue"))]))


def test_a_slice_printed_as_over_half_is_the_largest_though_others_were_missed():
    reading = reading_of(chart_of({"Tea": 62, "Milk": 25, "Rum": 13}, "pie"), series=[Trace(whole=0.3)])
    assert "largest" not in caption(reading)
    assert "The largest slice is Tea, at 62%." in caption(with_mark(reading, 0, printed=parse_number("62%")))


def test_only_printed_labels_are_called_labels():
    names = [sure("2"), Name("3", 1.0, printed=False), sure("4")]
    assert some_labels(names) == ["Its labels include 2 and 4."]


def test_each_type_of_chart_belongs_to_one_kind():
    assert sorted(type for kind in KINDS for type in kind.types) == sorted(CHART_TYPES)


def test_the_titles_of_many_panels_are_listed_before_the_first_ones_point():
    row = chart_row("x", [reading_of(SALES, printed=True, title=sure(f"Shop {n}")) for n in range(1, 7)])
    assert row.caption.startswith("Figure with 6 panels, all bar charts: “Shop 1”, “Shop 2”, “Shop 3”,")
    assert "“Shop 6”. Panel 1: The highest is North" in row.caption and len(row.caption) < 330
    assert len(parse(row.caption, row.labels).claims) == len(row.claims) < 12
