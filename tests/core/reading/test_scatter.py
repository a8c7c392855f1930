from dataclasses import replace

import numpy as np
import pytest
from plotted import new_axes, page_of
from roughly import by_series, labels_of, read_roughly, values_of

from capt.core.charts.geometry import Rectangle
from capt.core.reading.describe.claims import SURE
from capt.core.reading.kinds.scatter.reading import read_scatter
from capt.core.reading.legend import Legend, LegendEntry
from capt.core.reading.table import Name

X = np.array([1, 2, 2.6, 3.5, 4.4, 5, 6.1, 7, 7.7, 8.5, 9.4, 10])
Y = np.array([12, 31, 18, 44, 25, 58, 37, 70, 49, 88, 62, 79])
HOLLOW = {"facecolors": "none", "edgecolors": "black"}


def read(axes, quality=None):
    return read_roughly(read_scatter, axes, quality)


def points_of(marks):
    return np.array([(mark.x.value, mark.value.value) for mark in marks])


def assert_points(marks, x=X, y=Y):
    assert [mark.x.value for mark in marks] == pytest.approx(x, abs=0.06)
    assert values_of(marks) == pytest.approx(y, abs=0.9)


def cloud(count):
    random = np.random.default_rng(3)
    x = random.normal(5, 2, count)
    return x, 40 - 3 * x + random.normal(0, 5, count)


@pytest.mark.parametrize(
    ("style", "quality"),
    [
        ({}, None),
        (HOLLOW, 60),
        ({"marker": "x"}, None),
        ({"marker": "^", "c": "0.4"}, 60),
        ({"marker": "d"}, None),
    ],
)
def test_markers_of_any_shape_are_measured(style, quality):
    axes = new_axes(title="Height by age")
    axes.scatter(X, Y, **style)
    axes.grid(linestyle="--")
    reading = read(axes, quality)
    assert_points(reading.marks)
    assert reading.series[0].whole >= SURE
    assert reading.title.text == "Height by age"


@pytest.mark.parametrize(
    "line", [{"c": "black"}, {"ls": "--", "lw": 2, "c": "red"}, {"ls": (0, (0.01, 2)), "lw": 2}]
)
def test_a_fitted_line_and_its_band_are_no_points(line):
    axes = new_axes()
    axes.scatter(X, Y)
    fitted = np.polyval(np.polyfit(X, Y, 1), X)
    axes.plot(X, fitted, dash_capstyle="round", **line)
    axes.fill_between(X, fitted - 6, fitted + 6, alpha=0.15, lw=0)
    assert_points(read(axes).marks)


def test_error_bars_do_not_move_a_point():
    axes = new_axes()
    axes.errorbar(X, Y, [[3] * len(X), [9] * len(X)], fmt="o", capsize=3, color="black", lw=1)
    assert_points(read(axes).marks)


@pytest.mark.parametrize("style", [{}, HOLLOW])
def test_markers_that_overlap_are_parted_and_doubted(style):
    x, y = np.r_[X, X[2:6] + 0.16], np.r_[Y, Y[2:6] + 0.5]
    axes = new_axes()
    axes.scatter(x, y, s=50, **style)
    reading = read(axes)
    assert_points(reading.marks, np.sort(x), y[x.argsort()])
    assert reading.series[0].whole < SURE


def test_a_dense_cloud_gives_a_sample_with_its_direction_and_its_reach():
    x, y = cloud(5000)
    axes = new_axes()
    axes.scatter(x, y, s=8, alpha=0.5)
    reading = read(axes)
    points = points_of(reading.marks)
    assert np.corrcoef(points.T)[0, 1] == pytest.approx(np.corrcoef(x, y)[0, 1], abs=0.06)
    assert np.ptp(points, axis=0) == pytest.approx([np.ptp(x), np.ptp(y)], rel=0.02)
    assert reading.series[0].whole < 0.5


def test_bubbles_are_a_point_each():
    axes = new_axes(xlim=(0, 11), ylim=(0, 100))
    axes.scatter(X, Y, s=np.geomspace(25, 600, len(X)), alpha=0.5)
    assert_points(read(axes).marks)


def test_series_are_named_by_a_legend_whose_samples_are_no_points():
    axes = new_axes(ylim=(0, 150))
    axes.scatter(X, Y, label="Treated")
    axes.scatter(X, Y - 9, label="Control")
    axes.legend(loc="upper left")
    series = by_series(read(axes, 70))
    assert_points(series["Treated"])
    assert_points(series["Control"], y=Y - 9)


def test_black_series_are_told_apart_by_the_shapes_in_the_legend():
    axes = new_axes()
    styles = {"Disc": {"c": "black"}, "Ring": HOLLOW, "Wedge": {"c": "black", "marker": "^"}}
    entries = []
    for at, (name, style) in enumerate(styles.items()):
        axes.scatter(X[at::3], Y[at::3], s=50, **style)
        axes.scatter(470, 300 - 20 * at, s=50, transform=None, clip_on=False, **style)
        sample = Rectangle(470, 60 + 20 * at, 470, 60 + 20 * at).grown(6)
        entries.append(LegendEntry(Name(name, 1), np.zeros(3), "dot", sample))
    axes.set(xlim=(0, 11), ylim=(0, 100))
    series = by_series(read_scatter(page_of(axes), Legend(entries, Rectangle(460, 50, 540, 110), 1, [])))
    for at, name in enumerate(styles):
        assert_points(series[name], X[at::3], Y[at::3])


def test_colours_from_a_colour_map_are_one_series():
    axes = new_axes()
    axes.scatter(*cloud(60), c=np.arange(60), s=20)
    assert len(read(axes).series) == 1


def test_sizes_grow_with_the_values_on_a_reversed_logarithmic_axis():
    axes = new_axes(yscale="log", ylim=(200, 5))
    axes.set_yticks([10, 20, 50, 100], ["10", "20", "50", "100"])
    axes.minorticks_off()
    axes.scatter(X, Y)
    marks = read(axes).marks
    assert values_of(marks) == pytest.approx(Y, rel=0.02)
    assert np.argsort([mark.size.value for mark in marks]).tolist() == Y.argsort().tolist()


def test_dots_take_the_names_of_their_columns_or_their_rows():
    names = ["Oak", "Elm", "Ash", "Fir"]
    columns, rows = new_axes(), new_axes()
    columns.scatter(names, Y[:4])
    rows.scatter(Y[:4], names)
    for axes in (columns, rows):
        marks = read(axes).marks
        assert dict(zip(labels_of(marks), values_of(marks), strict=True)) == pytest.approx(
            dict(zip(names, Y, strict=False)), abs=0.4
        )


def test_points_take_the_names_written_beside_them():
    names = ["Peru", "Chad", "Mali", "Fiji", "Laos"]
    axes = new_axes(xlim=(0, 10))
    axes.scatter(X[:10:2], Y[:10:2])
    for name, x, y in zip(names, X[::2], Y[::2], strict=False):
        axes.annotate(name, (x, y), (6, -3), textcoords="offset points")
    assert labels_of(read(axes).marks) == names


def test_markers_that_were_read_as_digits_are_still_points():
    axes = new_axes()
    axes.scatter(X, Y, s=60)
    page = page_of(axes)
    x, y = axes.transData.transform((X[5], Y[5]))
    misread = replace(
        page.texts[0], x=x, y=len(page.pixels) - y, length=12, height=12, text="8", colour=(31, 119, 180)
    )
    assert_points(read_scatter(replace(page, texts=[*page.texts, misread]), None).marks)


def test_series_on_two_scales_are_not_measured():
    axes = new_axes()
    axes.scatter(X, Y)
    axes.twinx().scatter(X + 0.3, 1000 - 7 * Y, c="red")
    assert read(axes) is None


def test_a_filled_area_is_no_cloud():
    axes = new_axes()
    axes.fill_between(X, Y)
    axes.scatter([2, 4], [70, 80], s=10)
    assert read(axes) is None


def test_a_point_within_the_box_of_its_name_is_not_painted_over():
    axes = new_axes()
    axes.scatter(X, Y, c="black", s=60)
    axes.annotate("Peru", (X[5], Y[5]), (7, -3), textcoords="offset points")
    page = page_of(axes)
    texts = [replace(t, x=t.x - 8, length=t.length + 16) if t.text == "Peru" else t for t in page.texts]
    assert_points(read_scatter(replace(page, texts=texts), None).marks)
