"""Bar charts in the forms that people publish, drawn by matplotlib and read into whole tables."""

from dataclasses import replace

import numpy as np
import pytest
from plotted import new_axes, page_of
from tabled_bars import (
    COLOURS,
    DATA,
    FEET,
    ROWS,
    TWO,
    UNEVEN,
    VALUES,
    assert_table,
    bare,
    grouped,
    read,
    with_parts,
)

from capt.core.charts.geometry import Rectangle
from capt.core.reading.describe.claims import SURE
from capt.core.reading.kinds.bars.reading import read_bars
from capt.core.reading.ocr.text import Text
from capt.core.reading.page import Page


@pytest.mark.parametrize("hatches", [("//", "xx", "--"), ("||", "O", "..")])
def test_hatches_and_error_bars_do_not_cut_coloured_bars(hatches):
    styles = [{"color": colour, "hatch": hatch} for colour, hatch in zip(COLOURS, hatches, strict=True)]
    assert_table(read(grouped(styles, yerr=4, capsize=3)), DATA)


@pytest.mark.parametrize("quality", [None, 85])
def test_black_white_and_patterned_bars_are_three_series(quality):
    styles = [{"color": "black"}, {"color": "white"}, {"color": "white", "hatch": "////"}]
    assert_table(read(grouped(styles, edgecolor="black", yerr=3, capsize=2), quality), DATA)


def test_bars_that_fade_along_their_length_are_no_stacks():
    axes = new_axes()
    for place, value in enumerate(DATA["Favor"]):
        shades = np.linspace(0, 1, 99)[:, None]
        axes.imshow(shades, "Oranges_r", vmin=-0.2, vmax=1.3, extent=(place - 0.3, place + 0.3, 0, value))
    axes.set(xlim=(-0.6, 3.6), ylim=(0, 60), aspect="auto", xticks=range(4), xticklabels=ROWS)
    axes.grid(axis="y")
    assert_table(read(axes), {None: DATA["Favor"]})


def test_a_grey_panel_that_black_lines_rule_is_ground():
    axes = grouped([{"color": colour} for colour in ("#9999ff", "#993366", "#ffffcc")], edgecolor="black")
    axes.set(facecolor="#c0c0c0", axisbelow=True)
    axes.grid(axis="y", color="black")
    assert_table(read(axes, 85), DATA)


def test_a_series_that_is_too_small_to_see_is_nought_and_not_spoken_of():
    data = DATA | {"Neither": [0, 0, 0, 0]}
    reading = read(grouped([{"color": colour} for colour in ("C0", "C1", "C2")], data))
    assert_table(reading, data)
    assert all((mark.label.confidence > SURE) == (mark.value.value > 0) for mark in reading.marks)


def test_narrow_bars_may_lie_on_broad_ones():
    axes = new_axes()
    for (name, values), width in zip(TWO.items(), (0.7, 0.3), strict=True):
        axes.bar(ROWS, values, width, label=name)
    axes.legend(loc=(1.02, 0.4))
    assert_table(read(axes), TWO)


@pytest.mark.parametrize(
    ("arrangement", "starts", "low", "high"),
    [
        ("stacked", FEET, 0, 100),
        ("diverging", FEET - FEET[2], -60, 60),
        ("diverging", FEET - FEET[1] - VALUES[1] / 2, -55, 70),
        ("grouped", [0, 55, 100], 0, 160),
    ],
    ids=["stacked", "two-sided", "centred", "side by side"],
)
def test_headers_name_the_series_and_printed_numbers_stand_for_an_axis(arrangement, starts, low, high):
    reading = read(with_parts(bare(low, high), DATA, starts))
    assert_table(reading, DATA, within=0)
    assert reading.arrangement == arrangement
    assert min(reading.all_series, *(series.whole for series in reading.series)) > SURE
    assert [mark.size.value / mark.printed.value for mark in reading.marks] == pytest.approx(
        [reading.marks[0].size.value / DATA["Oppose"][0]] * 12, rel=0.06
    )


def test_rows_may_differ_in_colour_though_their_series_are_the_same():
    colours = [["#a55a26", "#6d8fa9", "#e06050", "#949d48"], ["#e8bb99", "#cbd8e4", "#efb8b0", "#d5daa8"]]
    assert_table(read(with_parts(bare(-45, 60), TWO, [-VALUES[0], 0], colours)), TWO, within=0)


def test_a_column_of_numbers_is_a_series_unless_it_is_a_total():
    axes, unsure = with_parts(bare(0, 125), TWO, [0, VALUES[0]]), [5, 10, 6, 32]
    for x, header, numbers in ((95, "Both", VALUES[0] + VALUES[2]), (115, "Unsure", unsure)):
        for place, text in zip([-0.7, *UNEVEN], [header, *numbers], strict=True):
            axes.text(x, place, text, ha="center", va="center")
    assert_table(read(axes), TWO | {"Unsure": unsure}, within=0)


def test_names_may_stand_beside_the_last_stack_and_a_part_may_be_missing():
    axes, data = new_axes(), DATA | {"Neither": [18, 0, 31, 24]}
    foot = np.zeros(4)
    for name, values in data.items():
        axes.bar(ROWS, values, bottom=foot)
        axes.text(3.7, foot[-1] + values[-1] / 2, name, va="center")
        foot += values
    assert_table(read(axes), data)


def test_the_bars_of_the_first_group_may_bear_the_names():
    axes = bare(0, 70, places=np.arange(4))
    for shift, (name, values) in zip((-0.2, 0.2), TWO.items(), strict=True):
        axes.bar_label(axes.barh(np.arange(4) + shift, values, 0.4), label_type="center")
        axes.text(values[0] + 2, shift, name, va="center")
    assert_table(read(axes), TWO, within=0)


@pytest.mark.parametrize("signed", [False, True])
def test_diverging_bars_keep_the_sign_that_their_axis_prints(signed):
    axes = new_axes()
    axes.barh(ROWS, -VALUES[0], label="Oppose")
    axes.barh(ROWS, VALUES[2], label="Favor")
    axes.xaxis.set_major_formatter(lambda value, _: f"{value if signed else abs(value):g}")
    axes.legend(loc=(1.02, 0.4))
    assert_table(read(axes), TWO | {"Oppose": VALUES[0] * (-1 if signed else 1)})


def test_a_heading_or_a_note_among_the_labels_is_no_nought():
    places = np.array([0, 2, 3, 4])
    axes = with_parts(bare(0, 60, places=places), {None: DATA["Favor"]}, [0], places=places)
    axes.text(-2, 1, "By area", ha="right", va="center")
    axes.text(-2, 4.9, "By phone", ha="right", va="center")
    reading = read(axes)
    assert_table(reading, {None: DATA["Favor"]}, within=0)
    assert reading.series[0].whole > SURE


def test_labels_that_come_round_under_headings_are_series():
    places = np.array([0, 1, 3, 4, 6, 7])
    axes = bare(0, 60, list(TWO) * 3, places)
    with_parts(axes, {None: VALUES[[0, 2], :3].T.ravel()}, [0], places=places)
    for place, row in zip(places[::2], ROWS, strict=False):
        axes.text(-10, place - 0.9, row, va="center")
    assert_table(read(axes), {name: values[:3] for name, values in TWO.items()}, ROWS[:3], within=0)


def test_a_nought_that_was_read_with_its_label_is_a_row(monkeypatch):
    axes = bare(0, 60, places=np.arange(4))
    axes.bar_label(axes.barh(range(4), [55, 37, 48, 0]), padding=3)
    page = page_of(axes)
    apart = [text for text in page.texts if text.text in ("Abroad", "0")]
    box = Rectangle.enclosing(text.box for text in apart)
    gap = apart[0].box.right - box.left, apart[1].box.left - box.left
    run_together = replace(Text.level(box), text="Abroad 0", confidence=0.9, gaps=(gap,))
    monkeypatch.setattr(Page, "cut", lambda *_: apart)
    page = replace(page, texts=[*(text for text in page.texts if text not in apart), run_together])
    assert_table(read_bars(page, None), {None: [55, 37, 48, 0]}, within=0)


def test_a_label_that_is_cut_short_is_doubted():
    axes = new_axes()
    axes.bar(["Total", "United Ki...", "Rural"], [5, 3, 4])
    assert [mark.label.confidence > SURE for mark in read(axes).marks] == [True, False, True]


def test_the_name_of_the_axis_is_no_second_line_of_the_middle_label():
    axes = new_axes()
    axes.bar(ROWS[:3], [5, 3, 4])
    axes.set_xlabel("Area", labelpad=0)
    assert [mark.label.text for mark in read(axes).marks] == ROWS[:3]
