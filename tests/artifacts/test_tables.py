import codecs
from pathlib import PurePath

import pytest
from tabled import cells, mark, panel

from capt.artifacts.tables.csv_text import as_csv
from capt.artifacts.tables.data_table import data_table
from capt.artifacts.tables.names import stems_for


def lines(*marks, **options):
    return [",".join(row) for row in cells(as_csv(data_table(panel(*marks, **options))))]


def test_categories_go_down_and_series_across_with_gaps_left_empty():
    late = [mark(label, n, "Late", row=n + 1) for n, label in enumerate("cd", 1)]
    early = [mark(label, n + 6, "Early", row=n, column=1) for n, label in enumerate("abc")]
    assert lines(*late, *early, category_name="Year") == ["Year,Late,Early", "a,,6", "b,,7", "c,1,8", "d,2,"]


def test_marks_keep_their_rows_and_columns_though_names_are_missing_or_repeated():
    labels = ["Men", None, "Men"]
    marks = [
        mark(labels[row], 3 * column + row, row=row, column=column) for column in (0, 1) for row in (0, 1, 2)
    ]
    assert lines(*marks) == ["category,Unnamed series 1,Unnamed series 2", "Men,0,3", ",1,4", "Men,2,5"]


def test_a_series_whose_name_is_in_doubt_says_so():
    marks = mark("a", 1, "Sure", series_confidence=0.99), mark("a", 2, "Shaky", series_confidence=0.6)
    assert lines(*marks)[0] == "category,Sure,Shaky (uncertain)"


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


def test_marks_that_were_not_understood_make_no_table():
    assert data_table(panel(mark("a", 1), mark("b", 2), confidence=0.6)) is None


def test_a_heat_maps_table_has_its_rows_as_rows():
    values = {("Oslo", "Mon"): 1, ("Oslo", "Tue"): 2, ("Rome", "Mon"): 3, ("Rome", "Tue"): 4}
    marks = [mark(day, value, city, series_confidence=0.99) for (city, day), value in values.items()]
    assert lines(*marks, chart_type="heat_map", value_name="Rain") == ["Rain,Mon,Tue", "Oslo,1,2", "Rome,3,4"]
