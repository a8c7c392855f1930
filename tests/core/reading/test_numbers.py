import pytest

from capt.core.reading.axes.sequences import completed
from capt.core.reading.numbers import decimal_point, parse_number, parse_quantity, unit_of
from capt.core.reading.table import Name


@pytest.mark.parametrize(
    ("text", "value", "step"),
    [
        ("0", 0, 1),
        ("−3.5%", -3.5, 0.1),
        ("1,200", 1200, 1),
        ("1 200,5", 1200.5, 0.1),
        ("1.200.000", 1_200_000, 1),
        ("12'500", 12_500, 1),
        ("12,50,000", 1_250_000, 1),
        ("0,125", 0.125, 0.001),
        ("2,088.9%", 2088.9, 0.1),
        ("$4.5M", 4_500_000, 100_000),
        ("-$20k", -20_000, 1000),
        ("$-20", -20, 1),
        ("€1.2bn", 1.2e9, 1e8),
        ("500£", 500, 1),
        ("3 kg", 3, 1),
        ("(12)", -12, 1),
        ("(12%)", 12, 1),
        ("2e+05", 200_000, 100_000),
        (".5", 0.5, 0.1),
        ("41*", 41, 1),
        ("146 million tonnes", 146e6, 1e6),
        ("40 million ha", 40e6, 1e6),
        ("2.5 Billion internet users", 2.5e9, 1e8),
        ("72.4 years", 72.4, 0.1),
        ("3,000 kcal", 3000, 1),
        ("12 m³", 12, 1),
        ("5 m", 5, 1),
        ("£5m", 5e6, 1e6),
        ("1.5 M", 1.5e6, 1e5),
        ("2.000e+9", 2e9, 1e6),
        ("1.5×10⁶", 1.5e6, 1e5),
        ("10⁻³", 0.001, 0.001),
        ("<0.1%", 0.05, 0.1),
    ],
)
def test_a_number_has_its_value_and_the_worth_of_its_last_digit(text, value, step):
    number = parse_number(text)
    assert (number.text, number.value, number.step) == (text, value, pytest.approx(step))


@pytest.mark.parametrize(
    "text", ["", "-", "Q1", "1st", "10-14", "2011/12", "2008 2009", "1.2.3", "5 Mar", "(3", "2 rooms", "<18"]
)
def test_other_texts_are_not_numbers(text):
    assert parse_number(text) is None


def test_a_quantity_may_have_any_words_after_it():
    assert parse_quantity("2.5 children per woman").value == 2.5
    assert unit_of("2.5 children per woman") == "{} children per woman"


def test_a_bound_is_not_sure_enough_to_quote():
    assert parse_number("<1%").confidence < 0.85


def test_the_other_numbers_of_a_chart_tell_thousands_from_decimals():
    assert parse_number("1.250", point=decimal_point(["1.250", "0,5", "750"])).value == 1250
    assert parse_number("1.250", point=decimal_point(["1.250", "0.5", "750"])).value == 1.25


def test_a_unit_leaves_out_the_multiple():
    assert [unit_of(text) for text in ("$1.2M", "40%", "7", "20 °C")] == ["${}", "{}%", "{}", "{} °C"]


def named(texts):
    return [None if text == "_" else Name(text, 0.95) for text in texts]


@pytest.mark.parametrize(
    "labels",
    [
        "1998|1999|2000|2001|2002|2003",
        "1990|1995|2000|2005|2010",
        "FY 08|FY 09|FY 10|FY 11|FY 12",
        "1998/99|1999/00|2000/01|2001/02|2002/03",
        "Q3 2019|Q4 2019|Q1 2020|Q2 2020|Q3 2020",
        "Nov '19|Dec '19|Jan '20|Feb '20|Mar '20",
        "2019-11|2019-12|2020-01|2020-02|2020-03",
        "Mar|Apr|May|Jun|Jul",
        "Oct|Nov|Dec|Jan|Feb",
        "2020-02-27|2020-02-28|2020-02-29|2020-03-01|2020-03-02",
    ],
)
def test_every_other_label_is_counted_off(labels):
    labels = labels.split("|")
    names = completed(named("_" if index % 2 else label for index, label in enumerate(labels)))
    assert [name.text for name in names] == labels
    assert [name.printed for name in names] == [index % 2 == 0 for index in range(len(labels))]


@pytest.mark.parametrize(
    "labels", ["1990 _ 2000 _ 2004", "Oslo _ Rome _ Bern", "2000 _ 2003 _ 2006", "2000 _ 2002"]
)
def test_nothing_is_counted_off_without_an_even_whole_step(labels):
    assert completed(named(labels.split())) == named(labels.split())


def test_neighbours_mend_a_doubtful_label_and_cast_doubt_on_a_clear_one():
    names = named(["2001", "2002", "2008", "2004", "2005", "2006"])
    assert (completed(names)[2].text, completed(names)[2].confidence < 0.85) == ("2008", True)
    names[2] = Name("2008", 0.6)
    assert completed(names)[2].text == "2003"


@pytest.mark.parametrize(
    ("ticks", "point"),
    [
        ("0 500 1.000 1.500", ","),
        ("10.000 20.000", ","),
        ("0.000 0.500 1.000", "."),
        ("1.125 1.250 1.375", "."),
    ],
)
def test_needless_noughts_after_a_dot_show_thousands(ticks, point):
    assert decimal_point(ticks.split()) == point
