import codecs
from pathlib import PurePath

import pytest
from tabled import cells, mark, panel

from capt.artifacts.tables.csv_text import as_csv
from capt.artifacts.tables.data_table import data_table
from capt.artifacts.tables.names import stems_for


def lines(*marks, **options):
    return [",".join(row) for row in cells(as_csv(data_table(panel(*marks, **options))))]


def series(name, **values):
    return [mark(None if label[0] == "_" else label, value, name) for label, value in values.items()]


def test_categories_go_down_and_series_across_with_gaps_left_empty():
    marks = [*series("Late", c=1, d=2), *series("Long", b=3, c=4, e=5), *series("Early", a=6, b=7)]
    assert lines(*marks, category_name="Year") == [
        "Year,Late,Long,Early",
        *["a,,,6", "b,,3,7", "c,1,4,", "d,2,,", "e,,5,"],
    ]


def test_points_with_no_label_share_a_row_only_where_their_places_must_be_the_same():
    marks = [*series("A", _0=1, _1=2, a=3, _2=4, b=5), *series("B", _1=6, a=7, _2=8, b=9)]
    assert lines(*marks)[1:] == [",1,", ",2,", ",,6", "a,3,7", ",4,8", "b,5,9"]


def test_a_label_that_comes_twice_has_two_rows_unless_it_begins_another_series():
    marks = [mark("Men", 1), mark("Women", 2), mark("Men", 3), mark("Women", 4)]
    assert lines(*marks, value_name="Age") == ["category,Age", "Men,1", "Women,2", "Men,3", "Women,4"]
    assert lines(*marks, arrangement="grouped")[1:] == ["Men,1,3", "Women,2,4"]


@pytest.mark.parametrize(
    ("known", "text"),
    [
        ({"printed": 41.0, "value": 40.7, "error": 0.3}, "41"),
        ({"printed": -1234567.25}, "-1234567.25"),
        ({"printed": 2e21}, "2" + "0" * 21),
        ({"printed": 1e-7}, "0.0000001"),
        ({"value": 40.7321, "error": 0.2}, "40.7"),
        ({"value": 40.7321, "error": 0.9}, "41"),
        ({"value": -123456, "error": 700}, "-123000"),
        ({"value": 2.0012, "error": 0.01}, "2.00"),
        ({"value": -0.01, "error": 0.2}, "0.0"),
        ({}, ""),
    ],
)
def test_a_printed_number_is_as_printed_and_a_measured_one_has_the_digits_that_its_error_allows(known, text):
    assert lines(mark("a", **known), mark("b", 1))[1] == f"a,{text}"


def test_sizes_with_no_scale_make_no_table():
    assert data_table(panel(mark("a"), mark("b"))) is None


def test_a_pies_printed_amounts_are_not_mixed_with_its_measured_shares():
    measured = mark("b", value=25.2, error=0.6)
    shares = lines(mark("a", 75, value=74.8, error=0.6), measured, chart_type="pie")
    amounts = lines(mark("a", 300, value=74.8, error=0.6), measured, chart_type="pie")
    assert shares == ["category,Share (%)", "a,75", "b,25"]
    assert amounts == ["category,Value,Share (%)", "a,300,75", "b,,25"]


def test_a_scatter_plot_has_a_row_for_each_point():
    points = [
        mark(None, series=s, x=x, value=y, error=0.1) for s, x, y in [("A", -10.123, 2.04), ("B", 90, 3)]
    ]
    assert lines(*points, chart_type="scatter") == ["series,x,y", "A,-10.1,2.0", "B,90.0,3.0"]


@pytest.mark.parametrize(
    ("label", "written"),
    [
        *[(text, f"'{text}") for text in ("=1+1", "+A1", "-2+3", "@SUM(1)", " =1", "＝1", '"=1')],
        ("\t=1", "' =1"),
        ("a\r=1", "a =1"),
        ("a;=1", "a;'=1"),
        *[(text, text) for text in ("-5", "-0.5%", "Türkiye, 東京", 'a "b" - c')],
    ],
)
def test_a_label_is_never_a_formula_and_a_negative_number_stays_one(label, written):
    data = as_csv(data_table(panel(mark(label, -3, label), category_name=label)))
    assert data.startswith(codecs.BOM_UTF8) and cells(data) == [[written, written], [written, "-3"]]


@pytest.mark.parametrize(
    ("name", "stem"),
    [
        ("fig 1.2 (café).png", "fig 1.2 (café)"),
        ("=a<b>:c\\d?\n\udcff.png", "_a_b__c_d___"),
        (".hidden .png", "_hidden_"),
        ("nul.png", "_nul"),
        ("東" * 80 + ".png", "東" * 40),
    ],
)
def test_a_files_name_can_be_carried_to_any_system(name, stem):
    assert stems_for(PurePath("/in", name), name)[0] == stem
