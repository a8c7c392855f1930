"""What a captioner is told of a chart's marks, and what it is not."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from plotted import new_axes
from readings import chart_of, reading_of, table_of

from capt.core.charts.chart import MOST_MARKS
from capt.core.charts.geometry import Rectangle
from capt.core.reading.reader import shared_reader
from capt.core.reading.regions import WIDTH, kind_of, regions_of_chart

PAGE = Rectangle(0, 0, 800, 400)
COLOUR, LOWEST, HIGHEST, MEAN, BENDS = slice(19, 22), 22, 23, 24, 25


def regions_of(chart, **fields):
    return regions_of_chart([reading_of(chart, page=PAGE, **fields)])


@pytest.mark.parametrize(("kind", "extent"), [("vertical_bar", 400), ("horizontal_bar", 800)])
def test_a_bar_is_measured_against_the_picture_and_no_other_bar_changes_it(kind, extent):
    largest = regions_of(chart_of({"A": 50, "B": 25}, kind), plot=Rectangle(0, 0, 200, 200))
    smallest = regions_of(chart_of({"A": 50, "B": 75}, kind), plot=Rectangle(0, 0, 300, 300))
    assert largest.classes == ["A", "B"] and largest.features.shape == (2, WIDTH)
    assert largest.features[:, HIGHEST].tolist() == [200 / extent, 100 / extent]
    assert largest.features[0].tolist() == smallest.features[0].tolist()


def test_each_of_several_lines_is_one_region():
    chart = table_of("line", "xyz", Straight=[10, 20, 30], Peaked=[0, 50, 0])
    regions = regions_of(chart, plot=PAGE)
    assert (regions.classes, kind_of(regions)) == (["Straight", "Peaked"], "line chart of whole series")
    measures = regions.features[:, [LOWEST, HIGHEST, MEAN, BENDS]].astype(float)
    assert measures == pytest.approx(np.array([[0.1, 0.3, 0.2, 0], [0, 0.5, 0.25, 0.5]]), abs=0.002)


def test_a_line_of_too_many_points_is_one_region():
    def count(points):
        return len(regions_of(chart_of({str(x): x for x in range(points)}, "line")).classes)

    assert (count(MOST_MARKS), count(MOST_MARKS + 1)) == (MOST_MARKS, 1)


def test_without_one_measured_chart_there_is_one_blank_region():
    reading = reading_of(chart_of({"A": 1, "B": 2}))
    for readings in ([], [replace(reading, marks=[])], [reading, reading]):
        regions = regions_of_chart(readings)
        assert (regions.classes, kind_of(regions), regions.features.any()) == ([""], None, False)


@pytest.mark.parametrize("kind", ["bar", "pie", "line"])
def test_marks_have_the_colours_and_the_boxes_that_were_drawn(kind):
    axes, labels, colours = new_axes(), ["North", "South"], [(0.8, 0.1, 0.1), (0.1, 0.3, 0.8)]
    if kind == "bar":
        drawn = axes.bar(labels, [30, 70], color=colours)
    elif kind == "pie":
        drawn = axes.pie([25, 75], labels=labels, colors=colours, startangle=90, counterclock=False)[0]
    else:
        rows = zip([[1, 3, 2, 4], [9, 6, 8, 7]], labels, colours, strict=True)
        drawn = [axes.plot(y, label=label, color=colour, linewidth=2.5)[0] for y, label, colour in rows]
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    axes.figure.canvas.draw()
    image = Image.fromarray(np.asarray(axes.figure.canvas.buffer_rgba())[..., :3])
    regions = regions_of_chart(shared_reader(1)(image))
    assert regions.classes == labels
    assert regions.features[:, COLOUR].astype(float) == pytest.approx(np.array(colours), abs=0.05)
    for box, artist in zip(regions.boxes, drawn, strict=True):
        left, bottom, right, top = artist.get_window_extent().extents / (image.size * 2)
        assert box == pytest.approx([left, 1 - top, right, 1 - bottom], abs=0.02)
