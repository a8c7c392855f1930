"""Axes, printed values and titles, on pages whose texts are given."""

import math

import numpy as np
import pytest

from capt.core.charts.geometry import Rectangle
from capt.core.reading.axes import axis_labels, read_categories, read_ruler, read_scale
from capt.core.reading.ocr.text import Text
from capt.core.reading.page import Page
from capt.core.reading.printed import with_printed
from capt.core.reading.table import Estimate, Mark
from capt.core.reading.titles import read_axis_name, read_title

PLOT = Rectangle(100, 80, 500, 280)
PLACES = [150, 250, 350, 450]
ROWS = [280, 230, 180, 130, 80]


def written(words, x, y, along=0.5, angle=0, size=12):
    """`along` says which point of it lies at x, y: 0 is its start and 1 its end."""
    words = words.replace("_", " ")
    length, turn = 0.55 * size * len(words), math.radians(angle)
    height = size / Text(0, 0, 1, 1, 0, words).size
    forward = (0.5 - along) * length
    return Text(
        x + forward * math.cos(turn), y - forward * math.sin(turn), length, height, angle, words, 0.99
    )


def page_of(texts, grid=()):
    pixels = np.full((400, 600, 3), 255, np.uint8)
    pixels[list(grid), 100:500] = 220
    return Page(pixels, texts)


def ticks(labels, shift=0):
    return [written(label, 92, row + shift, 1) for label, row in zip(labels.split(), ROWS, strict=False)]


def beneath(labels, y=292, **how):
    return [
        written(label, place, y, **how)
        for label, place in zip(labels.split(), PLACES, strict=False)
        if label != "_"
    ]


@pytest.mark.parametrize(
    ("labels", "at_205", "unit"),
    [
        ("0 10 20 30 40", 15, "{}"),
        ("0% 10% 70% 30% 40%", 15, "{}%"),
        ("-20 10 0 10 20", -5, "{}"),
        ("$0 $500k $1M $1.5M $2M", 750_000, "${}"),
        ("OK 1K 2K 3K 4K", 1500, "{}"),
        ("0 0,5 1 1,5 2", 0.75, "{}"),
        ("1 10 100 1,000 10,000", 10**1.5, "{}"),
        ("100 101 102 103 104", 101.5, "{}"),
        ("0_t 20_million_t 40_million_t 60_million_t", 30e6, "{} t"),
        ("0_births 2_births 4_births 6_births", 3, "{} births"),
        ("0.000e+0 2.000e+9 4.000e+9 6.000e+9", 3e9, "{}"),
        ("0 5×10⁵ 10⁶ 1.5×10⁶", 7.5e5, "{}"),
        ("10⁻² 10-1 100 101", 10**-0.5, "{}"),
        ("40 30 20 10 0", 25, "{}"),
    ],
)
def test_a_scale_is_fitted_through_the_ticks_that_agree(labels, at_205, unit):
    scale = read_scale(page_of(ticks(labels)), "left", PLOT)
    value = scale(205)
    assert value.value == pytest.approx(at_205, abs=value.error)
    assert (scale.unit, scale.confidence > 0.85) == (unit, True)


@pytest.mark.parametrize(("words", "middle"), [("0.5 1.0 1.5", 1), ("100 150 200", 150)])
def test_upright_ticks_that_were_read_as_one_line_are_parted(words, middle):
    line = Text(85, 180, 90, 9, 90, words, 0.99, gaps=((6, 7), (20, 35), (48, 49), (55, 70)))
    scale = read_scale(page_of([line]), "left", PLOT)
    assert [scale(180).value, scale(145).value] == pytest.approx([middle, float(words.split()[2])])


def test_years_that_touch_are_parted():
    labels = axis_labels(page_of([written("201420152016", 300, 292)]), "bottom", PLOT)
    assert [label.text.text for label in labels] == ["2014", "2015", "2016"]
    assert labels[1].place == pytest.approx(300)


def test_labels_that_stand_on_their_grid_lines_are_moved_to_them():
    value = read_scale(page_of(ticks("0 10 20 30 40", -7), ROWS), "left", PLOT)(205.5)
    assert (value.value, value.error < 0.1) == (pytest.approx(15, abs=0.01), True)


@pytest.mark.parametrize(("note", "value"), [("1e6", 2e6), ("×10³", 2000), ("+2.5e3", 2502)])
def test_a_note_at_the_end_of_an_axis_counts(note, value):
    page = page_of([*ticks("0 1 2 3 4"), written(note, 100, 68, 0)], ROWS)
    assert read_scale(page, "left", PLOT)(180.5).value == pytest.approx(value)


@pytest.mark.parametrize(
    "labels",
    ["7 41 12 90 33", "A B C D E", "5", "3 3 3 3", "", "0 10 20 30 200", "-10¹ -100 0 100 10¹", "-10⁰ 0 10⁰"],
)
def test_other_labels_make_no_scale_to_trust(labels):
    scale = read_scale(page_of(ticks(labels)), "left", PLOT)
    assert scale is None or scale.confidence < 0.5


def test_labels_that_were_pushed_inwards_do_not_count_against_a_scale():
    texts = [written("1000", 100, 292, 0), written("2000", 200, 292), written("3000", 300, 292)]
    texts += [written("4000", 400, 292), written("5000", 500, 292, 1)]
    scale = read_scale(page_of(texts), "bottom", PLOT)
    assert (scale(500).value, scale.confidence > 0.95) == (pytest.approx(5000), True)


@pytest.mark.parametrize(
    ("labels", "between"),
    [
        ("1990 2000 2010 2020", "1995"),
        ("'96 '98 '00 '02", "'97"),
        ("Jan_2020 Jul_2020 Jan_2021 Jul_2021", "Apr 2020"),
        ("Mar_1,_2020 Mar_11,_2020 Mar_21,_2020 Mar_31,_2020", "Mar 6, 2020"),
        ("0.2 0.4 0.6 0.8", "0.3"),
    ],
)
def test_a_place_between_two_labels_is_named_by_the_ruler(labels, between):
    row = beneath(labels, size=10)
    names = read_ruler(page_of(row), PLOT, row).names(np.array([150, 200, 250, 400.0]), sampled=False)
    assert [(name.text, name.printed) for name in names[:2]] == [(row[0].text, True), (between, False)]


@pytest.mark.parametrize("labels", ["1990 2000 2010 2013", "1983 1960 2005 1967", "Oslo Bern Rome Riad"])
def test_labels_that_keep_no_step_make_no_ruler(labels):
    assert read_ruler(page_of(beneath(labels)), PLOT, beneath(labels)) is None


def test_two_powers_of_ten_alone_are_a_logarithmic_scale():
    scale = read_scale(page_of([written("100", 92, 280, 1), written("1,000", 92, 80, 1)]), "left", PLOT)
    assert (scale(180).value, scale.confidence > 0.85) == (pytest.approx(10**2.5, rel=0.02), True)


def names_of(texts, places=PLACES, side="bottom"):
    return [name and name.text for name in read_categories(page_of(texts), side, PLOT, places).names]


@pytest.mark.parametrize(
    "how",
    [{}, {"angle": 45, "along": 1}, {"angle": -45, "along": 0}, {"angle": 90, "along": 1}, {"angle": 30}],
    ids=str,
)
def test_labels_go_to_their_places_however_they_are_turned(how):
    texts = beneath("Oslo Amsterdam Rome Berlin", **how)
    if how == {"angle": 30}:  # Turned about their middles, and hung from the axis.
        texts = [written(text.text, text.x, 288 + text.box.height / 2, angle=30) for text in texts]
    assert names_of([*texts, written("City", 300, 370)]) == ["Oslo", "Amsterdam", "Rome", "Berlin"]


def test_wrapped_labels_are_joined_but_not_with_the_name_of_the_axis():
    texts = [written(word, x, 292) for word, x in [("United", 200), ("France", 300), ("Baden-", 400)]]
    texts += [written("States", 200, 306), written("Baden", 400, 306), written("Land", 300, 326)]
    assert names_of(texts, [200, 300, 400]) == ["United States", "France", "Baden-Baden"]


def test_a_close_column_of_labels_is_not_one_wrapped_label():
    texts = [written(word, 92, 100 + 15 * row, 1) for row, word in enumerate(["Oslo", "Rome", "Bern"])]
    assert names_of(texts, [100, 115, 130], "left") == ["Oslo", "Rome", "Bern"]
    assert len(axis_labels(page_of(texts), "left", PLOT)) == 3


def test_labels_on_two_tiers_are_one_row():
    assert names_of(beneath("Oslo _ Rome _") + beneath("_ Bern _ Riad", 307)) == [
        "Oslo",
        "Bern",
        "Rome",
        "Riad",
    ]


def test_a_row_of_notes_does_not_outweigh_the_labels():
    notes = [
        written(word, x, 380) for word, x in [("More", 120), ("Share", 260), ("Cite", 330), ("Print", 470)]
    ]
    assert names_of(beneath("Oslo Bern Rome") + notes, PLACES[:3]) == ["Oslo", "Bern", "Rome"]


def test_a_label_without_a_mark_is_reported():
    found = read_categories(page_of(beneath("Oslo Bern Rome Riad")), "bottom", PLOT, [150, 350, 450])
    assert [(stray.text.text, stray.place) for stray in found.strays] == [("Bern", 250)]


@pytest.mark.parametrize("has_axis", [True, False])
def test_a_printed_number_is_kept_only_if_it_fits_its_bar(has_axis):
    values, printed = [10, 32, 21, 38], ["10.0", "82.0", "21.0", "38.0"]
    boxes = [Rectangle(x - 30, 280 - 5 * value, x + 30, 280) for x, value in zip(PLACES, values, strict=True)]
    marks = [
        Mark(x, Estimate(5 * value, 0.4), value=Estimate(value, 0.1) if has_axis else None)
        for x, value in zip(PLACES, values, strict=True)
    ]
    page = page_of(
        [written(text, box.centre[0], box.top - 9) for text, box in zip(printed, boxes, strict=True)]
    )
    kept = [mark.printed and mark.printed.text for mark in with_printed(page, marks, boxes, "vertical_bar")]
    assert kept == ["10.0", None, "21.0", "38.0"]


def test_the_title_and_the_names_of_the_axes_are_told_from_what_surrounds_them():
    used = ticks("0 10 20 30 40") + beneath("Oslo Bern Rome Riad")
    page = page_of(
        [
            written("Rain in four", 20, 16, 0, size=18),
            written("cities", 20, 38, 0, size=18),
            written("Mean of ten winters", 20, 58, 0),
            written("Millimetres", 50, 180, angle=90),
            written("Source: the weather office", 300, 320),
            *used,
        ]
    )
    assert read_title(page, PLOT, used).text == "Rain in four cities"
    assert read_axis_name(page, "left", PLOT, used).text == "Millimetres"
    assert read_axis_name(page, "bottom", PLOT, used) is None


@pytest.mark.parametrize("labels", ["20 50 100", "2×10¹ 5×10¹ 10²", "20 50"])
def test_a_logarithmic_scale_with_few_ticks_is_not_taken_for_a_linear_one(labels):
    rows = [280 - 250 * math.log10(value / 20) for value in (20, 50, 100)]
    page = page_of([written(label, 92, row, 1) for label, row in zip(labels.split(), rows, strict=False)])
    scale = read_scale(page, "left", PLOT)
    assert (scale.confidence > 0.85) == scale.logarithmic == (len(labels.split()) == 3)
    if scale.logarithmic:
        assert scale(280 - 250 * math.log10(70 / 20)).value == pytest.approx(70, abs=1)


@pytest.mark.filterwarnings("error")
def test_no_jumble_of_texts_breaks_an_axis():
    dice = np.random.default_rng(0)
    words = [
        "0",
        "0",
        "1",
        "10",
        "102",
        "1e6",
        "-5",
        "2001",
        "Q1 2020",
        "Jan",
        "Oslo",
        "x",
        "1e99",
        "...",
        "l",
    ]
    for _ in range(60):
        texts = [
            written(
                str(dice.choice(words)),
                *dice.choice([0, 90, 92, 150, 250, 292, 306, 399], 2),
                1,
                dice.choice([0, 0, 45, 90]),
            )
            for _ in range(dice.integers(25))
        ]
        page, places = page_of(texts, ROWS), dice.choice([150, 150, 250, 292], dice.integers(5)).tolist()
        for side in ("left", "right", "top", "bottom"):
            assert len(read_categories(page, side, PLOT, places).names) == len(places)
            assert all(math.isfinite(label.place) for label in axis_labels(page, side, PLOT))
            scale = read_scale(page, side, PLOT)
            assert scale is None or (0 <= scale.confidence <= 1 and scale(100).error >= 0)
            name = read_axis_name(page, side, PLOT, texts[:5]) or read_title(page, PLOT, texts[:5])
            assert name is None or name.text


def test_a_printed_share_above_a_year_is_no_scale():
    assert read_scale(page_of([written("88%", 80, 90), written("2009", 80, 278)]), "left", PLOT) is None


def test_a_footnote_is_no_label():
    page = page_of([*beneath("_ Italy Spain Chile"), written("*_Forecast", 150, 306)])
    names = read_categories(page, "bottom", PLOT, PLACES).names
    assert [name and name.text for name in names] == [None, "Italy", "Spain", "Chile"]


def test_a_label_that_was_cut_at_a_space_is_joined():
    texts = [written("Too_far_from", 62, 130, 1), written("home", 92, 130, 1), written("Price", 92, 230, 1)]
    names = read_categories(page_of(texts), "left", PLOT, [130, 230]).names
    assert [name.text for name in names] == ["Too far from home", "Price"]


def test_a_piece_of_a_year_is_doubted():
    names = read_categories(page_of(beneath("199 1992 1997 1999")), "bottom", PLOT, PLACES).names
    assert [name.confidence > 0.85 for name in names] == [False, True, True, True]


@pytest.mark.parametrize("labels", ["Q1_'21 Q2_21 Q3_'21 Q4_21", "Q1_21 Q2_21 Q3_21 Q4_21"])
def test_an_apostrophe_that_was_lost_is_put_back_if_other_labels_have_it(labels):
    names = read_categories(page_of(beneath(labels)), "bottom", PLOT, PLACES).names
    assert [name.text for name in names] == [
        f"Q{n}{labels[2:4].strip('2')}21".replace("_", " ") for n in "1234"
    ]


def test_a_second_line_may_be_a_little_off_centre():
    texts = [*beneath("Pine Pine Aspen Oak"), written("Early-Burn", 157, 306), written("Late-Burn", 250, 306)]
    assert names_of(texts) == ["Pine Early-Burn", "Pine Late-Burn", "Aspen", "Oak"]


def test_a_lone_line_close_under_the_middle_label_names_the_axis():
    texts = [written(word, x, 292) for word, x in [("Referral", 200), ("Podcasts", 300), ("Radio", 400)]]
    assert names_of([*texts, written("Channel", 300, 307.2)], [200, 300, 400])[1] == "Podcasts"


def test_a_label_is_doubted_if_its_second_line_was_not_read():
    page = page_of([*beneath("United Lower Chad Peru"), written("States", 150, 306)])
    page.pixels[301:311, 232:268:4] = 0
    sure = [name.confidence > 0.85 for name in read_categories(page, "bottom", PLOT, PLACES).names]
    assert sure == [True, False, True, True]


def test_a_lone_letter_o_among_numbers_is_nought():
    assert names_of(beneath("O 6 24 48")) == ["0", "6", "24", "48"]
