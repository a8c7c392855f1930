from functools import partial

import numpy as np
import pytest
from plotted import new_axes, page_of

from capt.core.reading.describe.alt_text import alt_text
from capt.core.reading.describe.claims import SURE
from capt.core.reading.kinds.lines.reading import read_lines
from capt.core.reading.kinds.unknown import read_unknown
from capt.core.reading.legend import find_legend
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


def test_a_line_that_runs_beneath_another_is_found_there():
    data = {
        "North": np.where((YEARS > 2012) & (YEARS < 2018), DATA["South"], DATA["North"]),
        "South": DATA["South"],
    }
    assert_read(read(plotted(data=data)), data, within=1)


def test_a_dot_that_lies_beneath_another_is_found_there():
    data = {"North": np.where(YEARS == 2014, DATA["South"], DATA["North"]), "South": DATA["South"]}
    assert_read(read(plotted(each("marker", "o", "o", ls=""), data)), data)


def test_a_series_that_starts_late_is_doubted():
    reading = read(plotted(data=DATA | {"North": np.where(YEARS < 2014, np.nan, DATA["North"])}))
    assert set(trusted(reading)) == {"South", "East"}


@pytest.mark.slow
@pytest.mark.parametrize("dashes", [("-", "--", ":"), ("-.", "--", "-"), ("-", "-", "-")])
def test_lines_of_one_colour_are_not_confused(dashes):
    sure = trusted(read(plotted(each("ls", *dashes, color="black"))))
    assert sure == {name: pytest.approx(DATA[name], abs=1) for name in sure}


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


def scatter(axes, rng):
    axes.scatter(*rng.uniform(0, 100, (2, 25)))


def bars(axes, rng, width):
    axes.bar(YEARS, DATA["North"], width)


def bars_and_line(axes, rng):
    axes.bar(YEARS, DATA["North"], 0.25, color="C1")
    axes.plot(YEARS, DATA["East"])


def boxes(axes, rng):
    axes.boxplot(rng.normal(50, 10, (30, 6)))


def stacked_areas(axes, rng):
    axes.stackplot(YEARS, *DATA.values())


def panels(axes, rng):
    axes.set_position((0.1, 0.14, 0.36, 0.74))
    axes.plot(DATA["North"])
    axes.figure.add_axes((0.58, 0.14, 0.36, 0.74)).plot(DATA["South"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "draw",
    [
        scatter,
        partial(bars, width=0.1),
        partial(bars, width=0.8),
        bars_and_line,
        boxes,
        stacked_areas,
        panels,
    ],
)
def test_other_charts_are_not_taken_for_lines(draw):
    draw(axes := new_axes(), np.random.default_rng(0))
    reading = read(axes)
    assert reading is None or reading.confidence < 0.5


@pytest.mark.parametrize("size", [1, 50])
def test_a_blank_page_has_no_lines(size):
    assert read_lines(Page(np.zeros((size, size, 3), np.uint8), []), None) is None


def test_a_printed_value_above_a_year_does_not_turn_the_line_upside_down():
    axes = plotted([{}], legend=None, yticks=[], xlim=(2010, 2020))
    axes.text(2009.8, 50, "353", ha="right")
    axes.text(2009.8, 12, "2009", ha="right")
    sizes = [mark.size.value for mark in read(axes).marks]
    assert sizes[0] < sizes[-1]


def test_the_legend_of_a_chart_that_could_not_be_read_is_still_told():
    page = page_of(plotted())
    reading = read_unknown(page, find_legend(page), None)
    assert reading.type is None and alt_text(reading).caption.text.endswith(
        "Its labels include North, South and East."
    )
