from dataclasses import replace

import numpy as np
import pytest
from plotted import new_axes, page_of

from capt.core.reading.describe.claims import SURE
from capt.core.reading.kinds.lines.reading import read_lines
from capt.core.reading.legend import Legend, LegendEntry, find_legend
from capt.core.reading.page import Page

YEARS = np.arange(2010, 2021)
DATA = {
    "North": np.array([12, 18, 15, 26, 31, 28, 40, 47, 44, 58, 63]),
    "South": np.array([55, 52, 57, 49, 41, 45, 33, 30, 35, 24, 20]),
    "East": np.array([70, 74, 73, 79, 77, 83, 88, 81, 86, 90, 84]),
}
BESIDE = {"loc": "center left", "bbox_to_anchor": (1.02, 0.5)}


def read(axes, quality=None):
    page = page_of(axes, quality)
    return read_lines(page, find_legend(page))


def plotted(styles=({}, {}, {}), data=DATA, legend=BESIDE, grid=None, **options):
    axes = new_axes(**options)
    for (name, values), style in zip(data.items(), styles, strict=False):
        axes.plot(YEARS, values, label=name, **style)
    if legend:
        axes.legend(**legend)
    if grid:
        axes.grid(**grid)
        axes.set_axisbelow(True)
    return axes


def marks_of(reading, series):
    return [mark for mark in reading.marks if mark.series == series]


def trusted(reading):
    """The values of each series that claims may rest on."""
    return {
        trace.name.text: [mark.value.value for mark in marks_of(reading, series)]
        for series, trace in enumerate(reading.series if reading else ())
        if trace.name and trace.whole * trace.name.confidence * reading.confidence >= SURE
    }


def assert_read(reading, data=DATA, within=0.7):
    assert trusted(reading) == {name: pytest.approx(values, abs=within) for name, values in data.items()}
    assert reading.all_series > 0.95


def table(reading):
    return {
        trace.name.text: {mark.label.text: mark.value.value for mark in marks_of(reading, series)}
        for series, trace in enumerate(reading.series)
    }


def by_year(values, years=YEARS, within=0.7):
    cells = {str(year): value for year, value in zip(years, values, strict=True) if np.isfinite(value)}
    return pytest.approx(cells, abs=within)


def each(key, *values, **shared):
    return [{key: value, **shared} for value in values]


LOOKS = {
    "hairlines": ("line", {"styles": each("lw", 0.6, 0.6, 0.6)}),
    "dashes": ("line", {"styles": each("ls", "--", ":", "-.", lw=2), "grid": {"ls": "--"}}),
    "greys": ("line", {"styles": each("color", "black", "0.45", "0.7", lw=2), "grid": {"color": "0.8"}}),
    "one hue": ("line", {"styles": each("color", "#08306b", "#2171b5", "#6baed6", lw=1)}),
    "grey panel": ("line", {"facecolor": "#ebebeb", "grid": {"color": "white"}}),
    "log scale": (
        "line",
        {"yscale": "log", "ylim": (10, 100), "yticks": [10, 20, 50, 100], "yticklabels": [10, 20, 50, 100]},
    ),
    "faint joins": ("dot_line", {"styles": each("marker", "o", "s", "o", lw=0.5, ls=":", ms=5)}),
    "crosses": ("dot_line", {"styles": each("marker", "x", "+", "*", lw=0.8, ms=7)}),
    "rings": ("dot_line", {"styles": each("marker", "o", "s", "^", mfc="white")}),
    "edged markers": ("dot_line", {"styles": each("marker", "o", "s", "D", mec="black")}),
    "loose dots": ("dot_line", {"styles": each("marker", "o", "s", "^", ls="")}),
    "loose crosses": ("dot_line", {"styles": each("marker", "x", "+", "o", ls="", mfc="none")}),
}


@pytest.mark.parametrize("look", LOOKS)
def test_several_lines_are_read_at_their_own_points(look):
    type, options = LOOKS[look]
    axes = plotted(**options)
    axes.minorticks_off()
    reading = read(axes)
    assert_read(reading, within=1.2 if look == "log scale" else 0.7)
    assert reading.type == type


def test_thin_lines_keep_their_names_through_jpeg():
    assert_read(read(plotted(each("lw", 1, 1, 1)), quality=60))


@pytest.mark.parametrize("coloured", [True, False])
def test_lines_are_named_by_the_text_at_their_ends(coloured):
    axes = plotted(legend=None, xlim=(2009.7, 2020.1))
    axes.spines[["top", "right"]].set_visible(False)
    for line, (name, values) in zip(axes.lines, DATA.items(), strict=True):
        axes.text(2020.2, values[-1], name, va="center", color=line.get_color() if coloured else "black")
    assert_read(read(axes))


def named_at_the_ends(data, heights):
    axes = plotted(each("marker", *"..."), data, legend=None, xlim=(2009.7, 2020.1))
    axes.spines[["top", "right"]].set_visible(False)
    for line, name, height in zip(axes.lines, data, heights, strict=True):
        axes.text(2020.3, height, name, va="center", color=line.get_color())
    return axes


def test_a_name_in_colour_leads_to_a_lone_point():
    data = DATA | {"East": np.where(YEARS == 2013, 80, np.nan)}
    reading = read(named_at_the_ends(data, [63, 20, 80]))
    assert table(reading) == {name: by_year(values) for name, values in data.items()}


def test_a_name_with_no_line_casts_doubt_on_extremes():
    reading = read(named_at_the_ends(DATA | {"East": np.full(11, np.nan)}, [63, 20, 40]))
    assert set(trusted(reading)) == {"North", "South"} and reading.all_series < SURE


def test_names_that_were_wrapped_and_pushed_apart_keep_their_lines():
    data = {"North": DATA["North"], "South\nShore": DATA["North"][::-1] + 48}
    reading = read(named_at_the_ends(data | {"East": DATA["East"] - 28}, [70, 60, 50]))
    assert table(reading)["South Shore"] == by_year(data["South\nShore"])


def test_a_slope_chart_in_one_colour_is_read_from_its_printed_values():
    data = {"Pay": [80, 96], "Peers": [88, 85], "Age 18": [60, 40], "Hours": [35, 62]}
    axes = new_axes(xlim=(-0.8, 1.3), ylim=(25, 100), yticks=[], xticks=[0, 1], xticklabels=["Then", "Now"])
    axes.spines[:].set_visible(False)
    for name, (then, now) in data.items():
        axes.plot([then, now], color="0.3", marker="o", lw=2)
        axes.text(-0.06, then, name if name == "Age 18" else f"{name} {then}%", ha="right", va="center")
        axes.text(1.06, now, f"{now}%", va="center")
    assert_read(read(axes), data)


def test_two_printed_values_give_the_scale_of_the_rest():
    axes = plotted([{"marker": "o"}], legend=None, yticks=[], ylim=(0, 75))
    for year, value in ((2010, 12), (2020, 63)):
        axes.text(year, value + 3, str(value), ha="center")
    assert [mark.value.value for mark in read(axes).marks] == pytest.approx(DATA["North"], abs=0.7)


def test_a_line_that_runs_beneath_another_is_found_there():
    data = {
        "North": np.where((YEARS > 2012) & (YEARS < 2018), DATA["South"], DATA["North"]),
        "South": DATA["South"],
    }
    assert_read(read(plotted(data=data)), data, within=1)


def test_a_dot_that_lies_beneath_another_is_found_there():
    data = {"North": np.where(YEARS == 2014, DATA["South"], DATA["North"]), "South": DATA["South"]}
    assert_read(read(plotted(each("marker", "o", "o", ls=""), data)), data)


@pytest.mark.parametrize("absent", [YEARS < 2014, YEARS > 2017, abs(YEARS - 2015) < 2, YEARS != 2012])
def test_a_series_has_no_mark_where_it_has_no_point(absent):
    data = DATA | {"East": np.where(absent, np.nan, DATA["East"])}
    reading = read(plotted(each("marker", "o", "o", "o"), data))
    assert table(reading) == {name: by_year(values) for name, values in data.items()}
    assert set(trusted(reading)) == set(DATA) and reading.all_series > 0.95


@pytest.mark.parametrize("styles", [each("ls", "-", "--", ":"), each("marker", "o", "s", "^", ms=8, lw=1)])
def test_black_lines_are_told_apart_by_their_dashes_or_markers(styles):
    assert_read(read(plotted([style | {"color": "black"} for style in styles])), within=1)


def test_solid_lines_of_one_colour_are_not_named_by_guess():
    assert not trusted(read(plotted(each("color", "black", "black", "black"))))


@pytest.mark.parametrize("half", [2, 8])
def test_a_translucent_band_is_no_series(half):
    axes = plotted()
    for line, values in zip(axes.lines, DATA.values(), strict=True):
        axes.fill_between(YEARS, values - half, values + half, color=line.get_color(), alpha=0.25)
    reading = read(axes)
    assert_read(reading)
    assert len(reading.series) == 3


def test_error_bars_cast_no_doubt():
    axes = plotted(each("marker", "o", "s", "o"))
    for line, values in zip(axes.lines, DATA.values(), strict=True):
        axes.errorbar(YEARS, values, 5, fmt="none", ecolor=line.get_color(), capsize=3)
    assert_read(read(axes))


def test_a_line_outside_the_plot_that_was_given_is_found():
    page = page_of(plotted(legend=None, yticks=[], frame_on=False))
    assert len(read_lines(replace(page, plot=page.plot.inset(top=90)), None).series) == 3


def test_the_outlines_of_stacked_areas_are_doubted():
    axes = plotted(data=dict(zip(DATA, np.cumsum(list(DATA.values()), axis=0), strict=True)))
    axes.stackplot(YEARS, *DATA.values(), colors=["C0", "C1", "C2"], alpha=0.4)
    assert read(axes).confidence < SURE


def test_the_ticks_of_a_broken_axis_are_not_taken_for_printed_values():
    reading = read(plotted(yticks=[12, 30, 55, 85], yticklabels=[1, 2, 400, 9000], xlim=(2010, 2020)))
    assert not any(mark.printed or mark.value for mark in reading.marks)


def test_a_coloured_grid_is_no_series():
    assert_read(read(plotted(grid={"color": "#f0a0d0", "ls": "--"})))


def test_a_series_beneath_another_at_nought_is_put_there_with_doubt():
    data = {"North": 1000 * DATA["North"], "South": DATA["South"] / 9, "East": DATA["East"] / 9}
    reading = read(plotted(data=data))
    assert table(reading)["South"] == by_year(data["South"], within=400)
    assert "South" not in trusted(reading) and reading.all_series < SURE


def test_lines_on_two_scales_are_doubted():
    axes = plotted(data={"North": DATA["North"]}, legend=None)
    other = axes.twinx()
    other.plot(YEARS, 100 * DATA["South"], color="C1", label="South")
    axes.figure.legend(loc="upper center", ncols=2)
    assert max(trace.whole for trace in read(axes).series) < SURE


def test_an_entry_with_no_line_and_lines_with_no_entry_cast_doubt_on_extremes():
    assert read(plotted(data=DATA | {"East": np.full(11, np.nan)})).all_series < SURE
    axes = plotted()
    axes.plot(YEARS, DATA["East"] + 20, color="purple")
    assert len(read(axes).series) == 4


def test_a_stretch_beneath_the_legend_is_not_made_up():
    legend = {"loc": "upper center", "framealpha": 1}
    reading = read(plotted(legend=legend))
    (east,) = (n for n, trace in enumerate(reading.series) if trace.name.text == "East")
    marks = marks_of(reading, east)
    assert all(abs(m.value.value - v) < 3 * m.value.error for m, v in zip(marks, DATA["East"], strict=True))


def test_a_single_line_has_a_mark_for_every_year_printed_or_not():
    marks = read(plotted(data={"North": DATA["North"]}, legend=None)).marks
    assert [(mark.label.text, mark.label.printed) for mark in marks] == [(str(y), y % 2 == 0) for y in YEARS]
    assert [mark.value.value for mark in marks] == pytest.approx(DATA["North"], abs=0.4)


@pytest.mark.parametrize("noise", [0, 0.04])
def test_a_peak_between_two_labels_is_given_to_neither(noise):
    axes, x = new_axes(), np.linspace(0, 4, 365)
    y = np.exp(-((x - 2.43) ** 2) * 3) + noise * np.random.default_rng(0).normal(size=len(x))
    axes.plot(x, 100 * y, lw=1)
    axes.set_xticks(range(5), ["Ash", "Elm", "Fir", "Oak", "Yew"])
    peak = max(read(axes).marks, key=lambda mark: mark.size.value)
    assert peak.label is None
    assert peak.value.value == pytest.approx(100 * y.max(), abs=2)


def test_points_that_are_unevenly_spaced_are_read_where_they_are():
    axes, x, y = new_axes(), [1990, 2000, 2005, 2008, 2020], [30, 52, 41, 66, 35]
    axes.plot(x, y, marker="o")
    axes.set_xticks(x)
    marks = read(axes).marks
    assert [(m.label.text, round(m.value.value)) for m in marks] == list(zip(map(str, x), y, strict=True))


@pytest.mark.parametrize("marker", ["o", ""])
def test_uneven_years_are_named_by_their_place_also_past_the_last_label(marker):
    axes, years, y = (
        new_axes(),
        [1970, 1980, 1990, 2000, 2010, 2013, 2014, 2018],
        [30, 52, 41, 66, 35, 44, 40, 50],
    )
    axes.plot(years, y, marker=marker, label="North")
    axes.set_xticks(years[:5])
    cells = {mark.label.text: mark.value.value for mark in read(axes).marks}
    every = years if marker else range(1970, 2019)
    assert cells == by_year(np.interp(every, years, y), every)


def test_a_stride_past_the_last_label_is_doubted():
    axes = new_axes()
    axes.plot(range(1990, 2025, 5), DATA["North"][:7], marker="o")
    axes.set_xticks([1990, 2000, 2010])
    assert [mark.label.confidence >= SURE for mark in read(axes).marks] == [True] * 5 + [False] * 2


def test_the_peak_of_a_daily_series_is_not_given_the_name_of_a_year():
    axes, x = new_axes(), np.linspace(2000, 2006, 2000)
    axes.plot(x, 100 * np.exp(-((x - 2003.5) ** 2) * 8) + 3 * np.sin(40 * x), lw=1)
    peak = max(read(axes).marks, key=lambda mark: mark.size.value)
    assert (peak.label.text, peak.x.value) == ("mid-2003", pytest.approx(2003.5, abs=0.1))


def ranks(axes):
    axes.plot(YEARS, DATA["North"])
    axes.invert_yaxis()


def forecast(axes):
    axes.plot(YEARS[:8], DATA["North"][:8])
    axes.plot(YEARS[7:], DATA["North"][7:], ls="--")


def target(axes):
    axes.plot(YEARS, DATA["North"])
    axes.axhline(35, color="red", ls="--")


def area(axes):
    axes.plot(YEARS, DATA["North"])
    axes.fill_between(YEARS, DATA["North"], alpha=0.4, lw=0)


def smoothed(axes):
    x, y = np.linspace(0, 10, 400), DATA["North"]
    before, t = np.minimum(x.astype(int), 9), x - np.minimum(x.astype(int), 9)
    axes.plot(2010 + x, y[before] + np.diff(y)[before] * t**2 * (3 - 2 * t))
    axes.set_xticks(YEARS, [f"'{year % 100}" for year in YEARS])


@pytest.mark.parametrize("draw", [ranks, forecast, target, area, smoothed])
def test_a_single_line_is_read_whole_however_it_is_dressed(draw):
    draw(axes := new_axes())
    reading = read(axes)
    assert [mark.value.value for mark in reading.marks] == pytest.approx(DATA["North"], abs=0.6)
    assert np.corrcoef([mark.size.value for mark in reading.marks], DATA["North"])[0, 1] > 0.999
    assert reading.series[0].whole > 0.95


@pytest.mark.parametrize("size", [1, 50])
def test_a_blank_page_has_no_lines(size):
    assert read_lines(Page(np.zeros((size, size, 3), np.uint8), []), None) is None


def test_a_printed_value_above_a_year_does_not_turn_the_line_upside_down():
    axes = plotted([{}], legend=None, yticks=[], xlim=(2010, 2020))
    axes.text(2009.8, 50, "353", ha="right")
    axes.text(2009.8, 12, "2009", ha="right")
    sizes = [mark.size.value for mark in read(axes).marks]
    assert sizes[0] < sizes[-1]


@pytest.mark.parametrize("year", [2000, 2010, 2020])
def test_a_point_beneath_its_printed_value_is_not_lost(year):
    axes, years = (
        new_axes(xlim=(1998, 2022), ylim=(0, 70)),
        np.array([2000, 2003, 2006, 2010, 2015, 2017, 2020]),
    )
    values = np.where(years == year, 28, [40, 36, 33, 38, 34, 37, 35])
    axes.plot(years, values, marker="o", color="0.4")
    axes.set_xticks(years)
    axes.text(year, 28, "28.0", ha="center", va="center", color="0.4")
    assert {m.label.text: m.value.value for m in read(axes).marks} == by_year(values, years, within=1.5)


def test_a_line_that_takes_over_from_another_does_not_cover_it():
    values = np.array([1, 1, 1, 2, 2, 3, 9, 20, 35, 50, 70])
    axes = new_axes()
    axes.plot(YEARS[:4], values[:4], label="Before")
    axes.plot(YEARS[3:] + 0.15 * (YEARS[3:] == 2013), values[3:], label="After")
    axes.legend(**BESIDE)
    cells = {(mark.series, mark.label.text) for mark in read(axes).marks if mark.label}
    assert {(0, "2010"), (1, "2020")} <= cells and not {(0, "2016"), (1, "2011")} & cells


def test_a_late_line_is_not_taken_for_the_rims_of_paler_markers():
    data = DATA | {"South": np.where(YEARS < 2015, np.nan, DATA["North"] - 25)}
    styles = each("color", "#b35806", "#e99a5f", "#f0bf9b", marker="o", lw=1.5, mew=0)
    assert table(read(plotted(styles, data))) == {name: by_year(values) for name, values in data.items()}


def test_triangles_that_point_either_way_stand_at_one_place():
    axes = new_axes()
    for (name, values), marker in zip(DATA.items(), "<>s", strict=True):
        axes.plot(YEARS[:4], values[:4], marker=marker, ms=15, label=name)
    axes.set_xticks(YEARS[:4])
    axes.legend(**BESIDE, labelspacing=2)
    assert len({mark.place for mark in read(axes).marks}) == 4


def test_a_grey_line_that_is_nearly_level_is_no_grid_line():
    data = DATA | {"East": np.array([5, 6, 5, 4, 6, 7, 5, 6, 7, 6, 5])}
    assert_read(read(plotted([{}, {}, {"color": "0.65", "lw": 2}], data)), data, within=0.3)


def test_months_that_come_round_again_take_the_year_beneath_them():
    axes, months = new_axes(ylim=(0, 70)), ["Oct", "Nov", "Dec", "Jan", "Feb", "Mar"]
    axes.plot(DATA["North"][:6])
    axes.set_xticks(range(6), months)
    for x, year in ((0, "2018"), (3, "2019")):
        axes.text(x, -10, year, ha="center")
    expected = [f"{month} {2018 + (n > 2)}" for n, month in enumerate(months)]
    assert [mark.label.text for mark in read(axes).marks] == expected


def test_a_name_that_has_lost_its_capital_is_doubted():
    data = {"North": DATA["North"], "South": DATA["South"], "area": DATA["East"]}
    assert set(trusted(read(named_at_the_ends(data, [63, 20, 84])))) == {"North", "South"}


def test_a_grey_line_does_not_go_on_along_the_leader_to_its_name():
    data = {"North": DATA["North"]}
    axes = plotted([{"color": "0.4"}], data, None, {"axis": "y", "color": "0.85"}, xlim=(2010, 2020))
    axes.spines[["top", "right"]].set_visible(False)
    axes.plot([2020.1, 2020.3, 2020.3, 2020.7], [63, 63, 58, 58], color="0.5", lw=1, clip_on=False)
    axes.text(2020.8, 58, "North", va="center")
    assert table(read(axes)) == {"North": by_year(DATA["North"])}


def test_values_that_were_read_as_one_line_are_no_name():
    axes = plotted(data={name: DATA[name] for name in ("North", "East")}, legend=None)
    axes.text(2013.5, 33, "26 31", color="C0", ha="center")
    axes.text(2013.5, 14, "North", color="C0", ha="center")
    assert "North" in trusted(read(axes))


def test_a_grey_leader_is_no_sample_of_a_legend():
    axes = plotted(each("color", "C0", "C1", "C2"), legend=None, xlim=(2010, 2020))
    axes.spines[["top", "right"]].set_visible(False)
    for line, (name, values) in zip(axes.lines, DATA.items(), strict=True):
        axes.text(2020.8, values[-1], name, va="center", color=line.get_color())
    page = page_of(axes)
    texts = [text for text in page.texts if text.text == "South"]
    entry = LegendEntry(texts[0].name, np.full(3, 190.0), "line", texts[0].box.inset(left=-18))
    assert_read(read_lines(page, Legend([entry], entry.sample, 0.9, texts)))


@pytest.mark.parametrize("words", ["North63", "●North"])
def test_a_value_or_a_marker_that_touches_a_name_is_parted_from_it(words):
    axes = plotted(data={name: DATA[name] for name in ("North", "East")}, legend=None)
    axes.text(2020.2, 50, words, color="C0", ha="right")
    assert "North" in trusted(read(axes))
