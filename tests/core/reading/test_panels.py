"""Figures of several panels, drawn by matplotlib, which the network was not trained on."""

import numpy as np
import pytest
from matplotlib import colormaps
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from PIL import Image
from plotted import page_of

from capt.core.charts.geometry import Rectangle
from capt.core.reading.choice import read_panel
from capt.core.reading.describe.alt_text import alt_text
from capt.core.reading.ocr.networks import Networks
from capt.core.reading.panels.cutting import cut
from capt.core.reading.panels.network import CLASSES, WEIGHTS, FoundPlot, PlotFinder, plots_in
from capt.core.reading.reader import ChartReader
from capt.core.reading.titles import with_titles

FIND = PlotFinder(Networks(1))
RNG = np.random.default_rng
YEARS = ["2019", "2020", "2021", "2022"]
DRAW = {
    "vertical_bar": lambda axes: axes.bar(list("ABCD"), [3, 7, 4, 6]),
    "horizontal_bar": lambda axes: axes.barh(list("ABCD"), [3, 7, 4, 6]),
    "line": lambda axes: axes.plot(RNG(0).normal(0, 1, (20, 3)).cumsum(axis=0)),
    "area": lambda axes: axes.stackplot(range(9), RNG(0).uniform(2, 4, (3, 9))),
    "scatter": lambda axes: axes.scatter(*RNG(0).normal(0, 1, (2, 60)), s=14),
    "histogram": lambda axes: axes.hist(RNG(0).normal(0, 1, 900), 22),
    "box": lambda axes: axes.boxplot(RNG(0).normal(0, 1, (60, 4))),
    "heat_map": lambda axes: axes.imshow(RNG(0).random((7, 9)), aspect="auto"),
    "pie": lambda axes: axes.pie([5, 3, 2], labels=["Tea", "Milk", "Juice"]),
}


def grid(rows, columns, **sharing):
    figure = Figure((3.4 * columns, 2.7 * rows), dpi=100, layout="constrained")
    FigureCanvasAgg(figure)
    return figure.subplots(rows, columns, squeeze=False, **sharing).ravel()


def box_of(axes):
    left, bottom, right, top = axes.bbox.extents
    return Rectangle(left, axes.figure.bbox.height - top, right, axes.figure.bbox.height - bottom)


def found(box, type, confidence=1.0):
    return FoundPlot(box, confidence, {type: 1.0})


def readings(cells, *types):
    """With the plots where matplotlib put them, given in the wrong order."""
    page = page_of(cells[0])
    plots = [found(box_of(axes), type) for axes, type in zip(cells, types, strict=True)]
    return [with_titles(panel.page, read_panel(panel)) for panel in cut(page, plots[::-1])]


def table(reading):
    names = [trace.name and trace.name.text for trace in reading.series]
    return {(names[mark.series], mark.label.text): round(mark.value.value) for mark in reading.marks}


def test_the_network_finds_nine_panels_and_tells_their_kinds():
    cells = grid(3, 3)
    for axes, draw in zip(cells, DRAW.values(), strict=True):
        draw(axes)
    page = page_of(cells[0])
    plots = [panel.plot for panel in cut(page, FIND(page.pixels))]
    assert [plot.type for plot in plots] == list(DRAW)
    for plot, axes in zip(plots[:-1], cells, strict=False):  # A pie does not fill its axes.
        assert np.abs(np.subtract(plot.box, box_of(axes))).max() < 0.08 * plot.box.width


def test_a_table_and_a_blank_page_have_no_plot():
    (axes,) = grid(1, 1)
    axes.axis("off")
    assert FIND(page_of(axes).pixels) == []
    axes.table(RNG(0).integers(0, 99, (7, 4)).tolist(), colLabels=YEARS, loc="center")
    assert [plot for plot in FIND(page_of(axes).pixels) if plot.confidence > 0.85] == []


def test_the_weights_are_small_and_name_no_folder():
    assert WEIGHTS.stat().st_size < 10_000_000 and b"site-packages" not in WEIGHTS.read_bytes()


def maps_with(*cores):
    maps = np.zeros((2 + len(CLASSES), 48, 48), np.float32)
    maps[1, 4:44, 4:44], maps[2] = 1, 1
    for columns, odds in cores:
        maps[0, 12:36, columns] = odds
    return maps


@pytest.mark.parametrize(("odds", "edges"), [(0.99, [(40, 240), (240, 440)]), (0.9, [(40, 440)])])
def test_plots_that_touch_are_two_only_if_both_are_certain(odds, edges):
    plots = plots_in(maps_with((slice(8, 20), 0.99), (slice(28, 40), odds)), Rectangle(0, 0, 480, 480))
    assert [(round(plot.box.left), round(plot.box.right)) for plot in plots] == edges


def test_panels_are_measured_by_the_axes_and_named_by_the_legend_that_they_share():
    cells, values = (
        grid(2, 2, sharex=True, sharey=True),
        RNG(1).integers([[10], [55]], [[40], [85]], (4, 2, 4)),
    )
    for number, axes in enumerate(cells):
        lines = [axes.plot(YEARS, row, "o-")[0] for row in values[number]]
        axes.set_title(f"Region {number}")
    cells[0].figure.legend(lines, ["Rail", "Road"], loc="outside lower center", ncols=2)
    read = readings(cells, *["line"] * 4)
    assert [reading.title.text for reading in read] == [f"Region {number}" for number in range(4)]
    for reading, rows in zip(read, values, strict=True):
        assert table(reading) == {
            (name, year): value
            for name, row in zip(["Rail", "Road"], rows, strict=True)
            for year, value in zip(YEARS, row, strict=True)
        }


def test_a_panel_with_a_scale_of_its_own_borrows_none():
    cells = grid(1, 2)
    cells[0].bar(YEARS, [300, 700, 400, 600])
    cells[1].bar(YEARS, [8, 2, 5, 3])
    large, small = (list(table(reading).values()) for reading in readings(cells, *["vertical_bar"] * 2))
    assert large == pytest.approx([300, 700, 400, 600], abs=4) and small == [8, 2, 5, 3]


def test_grouped_bars_that_look_like_a_histogram_are_read_as_bars():
    (axes,) = cells = grid(1, 1)
    for place, (name, row) in enumerate({"Old": [4, 6], "New": [7, 3]}.items()):
        axes.bar(np.arange(2) + 0.4 * place - 0.2, row, 0.4, label=name)
    axes.set_xticks([0, 1], ["North", "South"])
    axes.figure.legend(loc="outside right center")
    (reading,) = readings(cells, "histogram")
    assert table(reading) == {
        ("Old", "North"): 4,
        ("Old", "South"): 6,
        ("New", "North"): 7,
        ("New", "South"): 3,
    }


@pytest.mark.parametrize(("x", "type"), [(np.arange(9), "dot_line"), (RNG(0).uniform(0, 8, 9), "scatter")])
def test_loose_dots_are_a_scatter_unless_they_keep_step(x, type):
    cells = grid(1, 1)
    cells[0].plot(x, RNG(1).uniform(1, 9, 9), "o")
    assert readings(cells, "scatter")[0].type == type


def test_a_chart_that_cannot_be_measured_keeps_its_kind_and_its_title():
    (axes,) = cells = grid(1, 1)
    DRAW["heat_map"](axes)  # It has no colour bar.
    axes.set_title("Yield by field")
    (reading,) = readings(cells, "heat_map")
    assert (reading.type, reading.title.text) == ("heat_map", "Yield by field")
    assert not any(mark.value for mark in reading.marks)


def test_a_scale_on_the_right_is_a_panels_own_too():
    cells = grid(1, 2)
    cells[0].bar(YEARS, [8, 2, 5, 3])
    cells[1].bar(YEARS, [300, 700, 400, 600])
    cells[1].yaxis.tick_right()
    _, second = readings(cells, *["vertical_bar"] * 2)
    assert list(table(second).values()) == pytest.approx([300, 700, 400, 600], abs=4)


def heat_map(axes, values, **options):
    axes.set(xticks=range(4), xticklabels=YEARS, yticks=range(3), yticklabels=["Oslo", "Rome", "Lima"])
    return axes.imshow(values, aspect="auto", **options)


def values_of(reading):
    return [mark.value and mark.value.value for mark in reading.marks]


def test_heat_maps_are_measured_by_the_colour_bar_that_they_share():
    cells, values = grid(1, 2), RNG(0).permutation(24).reshape(2, 3, 4) + 3
    maps = [heat_map(axes, own, vmin=0, vmax=30) for axes, own in zip(cells, values, strict=True)]
    cells[0].figure.colorbar(maps[0], ax=cells)
    for reading, own in zip(readings(cells, *["heat_map"] * 2), values, strict=True):
        assert values_of(reading) == pytest.approx(own.ravel(), abs=0.6)


def test_a_cell_beyond_a_pointed_colour_bar_has_no_value():
    (axes,) = cells = grid(1, 1)
    values = np.where(np.arange(12) == 5, 90, np.arange(12) + 1)
    axes.figure.colorbar(heat_map(axes, values.reshape(3, 4), vmin=0, vmax=20), extend="max")
    found = values_of(readings(cells, "heat_map")[0])
    assert found.pop(5) is None and found == pytest.approx(np.delete(values, 5), abs=0.4)


def test_a_missing_cell_is_not_taken_for_the_white_end_of_the_bar():
    (axes,) = cells = grid(1, 1)
    values = np.where(np.arange(12) == 5, np.nan, np.arange(12) + 4)
    axes.figure.colorbar(heat_map(axes, values.reshape(3, 4), cmap="Greys", vmin=0))
    (reading,) = readings(cells, "heat_map")
    assert "highest value of all" in (text := alt_text(reading).description.text) and "lowest" not in text


def test_points_on_two_scales_are_not_measured():
    (axes,) = cells = grid(1, 1)
    axes.plot(*RNG(0).uniform(0, 9, (2, 20)), "ko")
    axes.twinx().plot(RNG(1).uniform(0, 9, 20), RNG(2).uniform(100, 900, 20), "ko")
    assert readings(cells, "scatter")[0].marks == []


@pytest.mark.parametrize(("far", "told"), [([], True), ([99], False)])
def test_a_histograms_range_is_not_told_where_its_axis_hints_at_bins_too_low_to_see(far, told):
    (axes,) = cells = grid(1, 1)
    axes.hist([*RNG(0).uniform(10, 34, 20_000), *far], np.arange(10, 100 if far else 35, 3))
    findings = alt_text(readings(cells, "histogram")[0]).description.findings
    assert any(finding.claim.relation == "x_spans" for finding in findings) == told


def test_a_chart_that_the_network_passes_over_is_read_all_the_same(monkeypatch):
    monkeypatch.setattr(PlotFinder, "__call__", lambda *_: [])
    (axes,) = grid(1, 1)
    axes.bar_label(axes.barh(["Rail", "Road", "Air"], [44, 81, 17]), padding=3)
    axes.set(frame_on=False, xticks=[])
    (reading,) = ChartReader()(Image.fromarray(page_of(axes).pixels))
    assert {mark.label.text: mark.printed.value for mark in reading.marks} == {
        "Rail": 44,
        "Road": 81,
        "Air": 17,
    }


def test_lines_far_apart_on_one_scale_are_one_chart_and_those_on_two_are_two():
    def count(cells, boxes):
        return len(cut(page_of(cells[0]), [found(box, "line") for box in boxes]))

    (axes,) = one = grid(1, 1)
    axes.plot(YEARS, [[80, 12], [85, 10], [83, 15], [88, 14]])
    box = box_of(axes)
    assert count(one, [box.inset(bottom=0.6 * box.height), box.inset(top=0.6 * box.height)]) == 1
    two = grid(2, 1, sharex=True)
    for axes in two:
        axes.plot(YEARS, [80, 85, 83, 88])
    assert count(two, map(box_of, two)) == 2


def test_stretches_of_one_axis_are_one_chart():
    (axes,) = grid(1, 1)
    axes.plot(range(1970, 2020), RNG(0).uniform(1, 4, 50))
    page, box = page_of(axes), box_of(axes)
    halves = box.inset(right=0.52 * box.width), box.inset(left=0.52 * box.width)
    assert [panel.plot.box for panel in cut(page, [found(half, "line") for half in halves])] == [box]


def test_a_colour_bar_that_lacks_many_of_the_cells_colours_measures_none():
    (axes,) = cells = grid(1, 1)
    heat_map(axes, np.arange(12).reshape(3, 4), cmap="Greens", vmin=-2, vmax=11)
    paler = ListedColormap(colormaps["Greens"](np.linspace(0, 0.68, 200)))
    axes.figure.colorbar(ScalarMappable(Normalize(-2, 11), paler), ax=axes)
    assert readings(cells, "heat_map")[0].marks == []
