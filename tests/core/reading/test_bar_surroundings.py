"""What is written or drawn at bars, and may be taken for an axis, a legend or a further part."""

import numpy as np
from plotted import new_axes
from tabled_bars import (
    COLOURS,
    DATA,
    FEET,
    ROWS,
    TWO,
    UNEVEN,
    assert_table,
    bare,
    grouped,
    read,
    with_parts,
)


def test_two_years_that_head_the_series_are_no_axis():
    data = dict(zip(["2013", "2018"], TWO.values(), strict=True))
    starts = [-np.array(data["2013"]), 0]
    assert_table(read(with_parts(bare(-50, 60), data, starts)), data)


def test_a_short_bar_and_its_number_are_no_entry_of_the_legend_above():
    data = {"Favor": [4, 37, 48, 14], "Oppose": [22, 41, 15, 30]}
    axes = bare(places=np.arange(4))
    for number, (name, values) in enumerate(data.items()):
        bars = axes.barh(np.arange(4) + 0.2 * number - 0.2, values, 0.2, color=COLOURS[number], label=name)
        axes.bar_label(bars, padding=5)
    axes.legend(loc=(-0.015, 0.97), ncols=2, frameon=False, handlelength=1, handletextpad=0.5)
    assert_table(read(axes), data)


def test_the_parts_of_the_last_stack_are_no_samples_of_the_names_beside_them():
    axes = new_axes(xticks=range(4), xticklabels=ROWS, yticks=[], frame_on=False)
    for (name, values), feet, colour in zip(DATA.items(), FEET, COLOURS, strict=True):
        axes.bar_label(axes.bar(range(4), values, 0.5, feet, color=colour), label_type="center")
        axes.text(3.3, feet[-1] + values[-1] / 2, name, va="center")
    assert_table(read(axes), DATA)


def test_the_room_under_the_cap_of_an_error_bar_is_no_part_of_its_bar():
    data = {"Oppose": [52, 41, 45, 30], "Neither": [18, 12, 31, 44], "Favor": [55, 37, 48, 14]}
    axes = new_axes(xticks=range(4), xticklabels=ROWS)
    for number, (name, values) in enumerate(data.items()):
        errors = [np.zeros(4), 0.3 * np.array(values)]
        places = np.arange(4) + 0.16 * (number - 1)
        axes.bar(places, values, 0.16, color=COLOURS[number], ec="k", yerr=errors, capsize=5, label=name)
    axes.legend(loc=(1.02, 0.4))
    assert_table(read(axes), data)


def test_a_part_that_dense_hatches_break_up_is_known_by_the_legends_colour():
    axes = new_axes(xticks=range(4), xticklabels=ROWS)
    for (name, values), feet, colour, hatch in zip(DATA.items(), FEET, COLOURS, ["**", "", "/"], strict=True):
        axes.bar(range(4), values, 0.5, feet, color=colour, hatch=hatch, ec="k", label=name)
    axes.legend(loc=(1.02, 0.4))
    assert_table(read(axes), DATA, within=1.5)


def test_thick_outlines_between_narrow_bars_are_no_bars():
    axes = new_axes(xticks=range(4), xticklabels=ROWS)
    for number, (name, values) in enumerate(DATA.items()):
        places = np.arange(4) + 0.125 * (number - 1)
        axes.bar(places, values, 0.105, color=COLOURS[number], ec="k", lw=1.5, label=name)
    axes.legend(loc=(1.02, 0.4))
    assert_table(read(axes, 85), DATA)


def test_a_series_whose_pattern_hides_it_is_looked_for_where_the_legend_says_that_one_is_missing():
    styles = [{"color": "white", "hatch": "xxx"}, {"color": "C0"}, {"color": "C1"}]
    assert_table(read(grouped(styles, edgecolor="black", yerr=9, capsize=6), 85), DATA)


def test_numbers_within_the_bars_are_not_the_labels_that_stand_between_two_wings():
    axes = with_parts(bare(-70, 70, rows=[""] * 4), TWO, [-15 - np.array(TWO["Oppose"]), 15])
    for place, row in zip(UNEVEN, ROWS, strict=True):
        axes.text(0, place, row, ha="center", va="center")
    assert_table(read(axes), TWO)
