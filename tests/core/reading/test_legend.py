from dataclasses import replace

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from plotted import new_axes, page_of

from capt.core.reading.legend import find_legend, find_legends
from capt.core.reading.ocr.text import Text
from capt.core.reading.page import Page

NAMES, COLOURS = ["Rail", "Heavy goods", "Air"], ["#1f77b4", "#fff2b0", "#555555"]
SAMPLES = {
    "patch": lambda colour: Patch(facecolor=colour, edgecolor="black"),
    "dot": lambda colour: Line2D([], [], color=colour, marker="o", ls="", ms=8),
    "line": lambda colour: Line2D([], [], color=colour, ls=":", lw=3),
    "marked_line": lambda colour: Line2D([], [], color=colour, marker="s"),
}


def with_legend(kind="patch", names=NAMES, **options):
    axes = new_axes()
    axes.grid()
    axes.legend([SAMPLES[kind](colour) for colour in COLOURS], names, **options)
    return page_of(axes)


def names_in(legend):
    return [entry.name.text for entry in legend.entries]


@pytest.mark.parametrize("kind", SAMPLES)
def test_each_name_gets_the_kind_and_colour_of_its_sample(kind):
    legend = find_legend(with_legend(kind, title="Mode"))
    assert (names_in(legend), legend.texts[len(NAMES)].text) == (NAMES, "Mode")
    assert {entry.kind for entry in legend.entries} == {kind}
    colours = 255 * np.array([to_rgb(colour) for colour in COLOURS])
    assert np.abs([entry.colour for entry in legend.entries] - colours).max() < 12


@pytest.mark.parametrize(
    "options",
    [
        {"ncols": 3, "loc": "lower center", "bbox_to_anchor": (0.5, 1)},
        {"ncols": 3, "markerfirst": False, "loc": "lower center", "bbox_to_anchor": (0.5, 1)},
        {"frameon": False},
        {"facecolor": "0.92", "handlelength": 1, "handleheight": 1.4, "labelspacing": 0},
    ],
)
def test_entries_are_found_however_they_are_laid_out(options):
    legend = find_legend(with_legend(**options))
    assert names_in(legend) == NAMES
    assert legend.entries[0].colour == pytest.approx([31, 119, 180], abs=5)


@pytest.mark.parametrize("names", [["2019", "2020", "2021"], ["Rail", "Heavy goods\nby road", "Air"]])
def test_names_may_be_years_or_wrapped(names):
    assert names_in(find_legend(with_legend("line", names))) == [name.replace("\n", " ") for name in names]


def test_a_sample_that_was_read_as_part_of_its_name_is_still_found():
    page = with_legend("dot")
    (name,) = (text for text in page.texts if text.text == "Rail")
    sample = find_legend(page).entries[0].sample
    whole = replace(Text.level(name.box._replace(left=sample.left)), text="●Rail", confidence=1)
    whole = replace(whole, gaps=((sample.width, name.box.left - sample.left),))
    legend = find_legend(Page(page.pixels, [whole if text is name else text for text in page.texts]))
    assert legend.entries[0].sample == sample
    assert len(legend.entries) == 3


def test_names_in_the_colours_of_their_series_need_no_samples():
    axes = new_axes()
    for place, (name, colour) in enumerate({"Rail": "#1f77b4", "Road": "#d62728"}.items()):
        axes.text(0.15 * place, 1.05, name, color=colour)
    assert [(e.name.text, e.kind) for e in find_legend(page_of(axes)).entries] == [
        ("Rail", "text"),
        ("Road", "text"),
    ]


def test_tick_marks_and_short_bars_are_no_samples():
    axes = new_axes(xlim=(0, 100))
    axes.barh(["Ash", "Elm", "Fir", "Oak"], [4, 6, 9, 90], 0.25, color=["C0", "C1", "C2", "C3"])
    assert find_legend(page_of(axes)) is None


@pytest.mark.parametrize("options", [{"labelspacing": 0.1}, {"ncols": 3}])
def test_empty_boxes_are_told_apart_by_their_outlines(options):
    colours, axes = ["#1f77b4", "#d62728", "#222222"], new_axes()
    boxes = [Patch(facecolor="white", edgecolor=colour, linewidth=1.5) for colour in colours]
    axes.legend(boxes, NAMES, handlelength=0.9, handleheight=1, frameon=False, **options)
    legend = find_legend(page_of(axes))
    assert names_in(legend) == NAMES
    expected = 255 * np.array([to_rgb(colour) for colour in colours])
    assert np.abs([entry.colour for entry in legend.entries] - expected).max() < 50


@pytest.mark.parametrize("style", ["", "--"])
@pytest.mark.parametrize("filling", [None, "none"])
def test_markers_of_any_shape_may_stand_on_a_grid(style, filling):
    axes, names = new_axes(), ["1973", "2011", "1971", "1986"]
    axes.grid(ls=":", color="#8888ff")
    lines = [
        Line2D([], [], color=f"C{n}", marker=each, ls=style, mfc=filling) for n, each in enumerate(">xv*")
    ]
    axes.legend(lines, names, frameon=False, loc="center")
    legend = find_legend(page_of(axes))
    assert names_in(legend) == names
    drawn = 255 * np.array([to_rgb(f"C{n}") for n in range(4)])
    assert [np.abs(drawn - entry.colour).sum(axis=1).argmin() for entry in legend.entries] == [0, 1, 2, 3]


def test_dots_lines_and_patches_may_share_a_legend():
    axes = new_axes()
    axes.legend([SAMPLES[kind](f"C{n}") for n, kind in enumerate(["dot", "patch", "line"])], NAMES)
    assert [entry.kind for entry in find_legend(page_of(axes)).entries] == ["dot", "patch", "line"]


def test_a_figure_may_have_two_legends():
    axes = new_axes()
    axes.add_artist(axes.legend([Patch(color="C4"), Patch(color="C5")], ["Day", "Night"], loc="lower left"))
    axes.legend([SAMPLES["line"](colour) for colour in COLOURS], NAMES, loc="upper right")
    assert list(map(names_in, find_legends(page_of(axes)))) == [NAMES, ["Day", "Night"]]


def test_markers_of_one_colour_are_told_apart_by_their_shapes():
    axes = new_axes()
    axes.legend([Line2D([], [], color="black", marker=each, ls="", ms=8) for each in "o^v"], NAMES)
    assert names_in(find_legend(page_of(axes))) == NAMES


def test_a_hollow_marker_keeps_the_colour_of_its_outline_through_compression():
    axes, colours = new_axes(), ["#d62728", "#1f77b4", "#000000"]
    samples = [
        Line2D([], [], color=colour, marker=marker, mfc="none", ls="", ms=6)
        for colour, marker in zip(colours, "so^", strict=True)
    ]
    axes.legend(samples, NAMES)
    found = np.array([entry.colour for entry in find_legend(page_of(axes, 70)).entries])
    assert found.min(axis=1).max() < 140
    assert (found[0].argmax(), found[1].argmax()) == (0, 2)
