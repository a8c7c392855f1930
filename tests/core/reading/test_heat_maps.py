from dataclasses import replace

import numpy as np
import pytest
from plotted import new_axes, page_of
from roughly import by_series, labels_of, read_roughly, values_of

from capt.core.charts.geometry import Rectangle
from capt.core.reading.describe.claims import SURE
from capt.core.reading.kinds.heat_maps.reading import read_heat_map

ROWS, COLUMNS = ["Ant", "Bee", "Cat", "Dog", "Eel"], ["Mon", "Tue", "Wed", "Thu", "Fri"]
VALUES = np.random.default_rng(0).uniform(-1, 1, (5, 5)).round(2)
CONFUSIONS = np.diag([91, 64, 77, 85, 58]) + np.diag([3, 0, 12, 7], -1)
RIGHT, ABOVE = (0.78, 0.2, 0.03, 0.6), (0.2, 0.96, 0.5, 0.03)


def drawn(values, bar=RIGHT, printed=False, named=True, **style):
    axes = new_axes()
    rows, columns = values.shape
    mesh = axes.pcolormesh(np.arange(1, columns + 1), np.arange(1, rows + 1), values, **style)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    if named:
        axes.set_xticks(range(1, 6), COLUMNS)
        axes.set_yticks(range(1, 6), ROWS)
    for (row, column), value in np.ndenumerate(values) if printed else ():
        axes.text(column + 1, row + 1, f"{value:g}", ha="center", va="center", color="red")
    if bar:
        axes.figure.colorbar(
            mesh, axes.figure.add_axes(bar), orientation="vertical" if bar == RIGHT else "horizontal"
        )
    return axes


def read(axes, quality=None):
    return read_roughly(read_heat_map, axes, quality)


@pytest.mark.parametrize(
    ("style", "quality"),
    [({}, 70), ({"bar": ABOVE, "cmap": "jet"}, None), ({"cmap": "bwr", "edgecolor": "white", "lw": 3}, None)],
)
def test_cells_are_measured_on_the_colour_bar(style, quality):
    reading = read(drawn(VALUES, **style), quality)
    assert list(by_series(reading)) == ROWS
    assert labels_of(reading.marks) == COLUMNS * 5
    assert values_of(reading.marks) == pytest.approx(VALUES.ravel(), abs=0.06)
    assert min(reading.all_series, *(trace.whole for trace in reading.series)) >= SURE


@pytest.mark.parametrize("bar", [RIGHT, None])
def test_printed_numbers_are_quoted_with_a_colour_bar_or_without(bar):
    marks = read(drawn(CONFUSIONS, bar, printed=True, cmap="Blues")).marks
    assert [mark.printed.value for mark in marks] == CONFUSIONS.ravel().tolist()


def test_white_cells_are_values_if_the_colour_bar_has_white():
    assert values_of(read(drawn(CONFUSIONS, cmap="Greys")).marks) == pytest.approx(
        CONFUSIONS.ravel(), abs=1.5
    )


def test_a_masked_triangle_has_no_cells():
    lower = np.tri(5, dtype=bool)
    marks = read(drawn(np.where(lower, VALUES, np.nan), cmap="bwr", vmin=-1, vmax=1)).marks
    assert values_of(marks) == pytest.approx(VALUES[lower], abs=0.03)


def test_rows_and_columns_are_counted_off_between_their_printed_numbers():
    values = np.random.default_rng(1).uniform(0, 10, (20, 25))
    axes = drawn(values, named=False)
    axes.set(xticks=range(5, 26, 5), yticks=range(5, 21, 5))
    row = by_series(read(axes))["7"]
    assert labels_of(row) == [str(column) for column in range(1, 26)]
    assert values_of(row) == pytest.approx(values[6], abs=0.15)


def test_a_smooth_field_gives_a_bounded_number_of_samples():
    def field(x, y):
        return np.sin(x / 40) * np.cos(y / 50)

    reading = read(drawn(field(*np.meshgrid(np.arange(1, 301), np.arange(1, 201))), named=False))
    expected = [field(float(m.label.text), float(reading.series[m.series].name.text)) for m in reading.marks]
    assert values_of(reading.marks) == pytest.approx(expected, abs=0.05)
    assert 100 < len(reading.marks) < 400
    assert reading.all_series < SURE


def test_colours_with_neither_a_bar_nor_numbers_are_not_measured():
    assert read(drawn(VALUES, bar=None)) is None


def test_ticks_that_were_read_as_minus_signs_do_not_turn_the_bar_over():
    page = page_of(drawn(VALUES + 1))
    end = (RIGHT[0] + RIGHT[2]) * page.pixels.shape[1]

    def with_tick(text):
        box, gap = text.box._replace(left=end), (5, text.box.left - end)
        return replace(
            text, x=box.centre[0], length=box.width, text=f"-{text.text}", gaps=(gap,), tops=(4, 0)
        )

    page = replace(page, texts=[with_tick(text) if text.x > end else text for text in page.texts])
    assert values_of(read_heat_map(page, None).marks) == pytest.approx(VALUES.ravel() + 1, abs=0.03)


def test_a_label_that_was_read_with_the_number_beside_it_is_parted_from_it():
    page = page_of(drawn(CONFUSIONS, printed=True))
    label, number = (next(text for text in page.texts if text.text == each) for each in ("Ant", "91"))
    box = Rectangle.enclosing([label.box, number.box])
    both = replace(label, x=box.centre[0], length=box.width, text="Ant - 91")
    page = replace(page, texts=[both, *(text for text in page.texts if text not in (label, number))])
    assert list(by_series(read_heat_map(page, None))) == ROWS


def test_a_colour_bar_with_no_numbers_within_the_rough_plot_is_no_column():
    axes = drawn(CONFUSIONS, printed=True)
    axes.figure.axes[1].set_yticks([])
    marks = read_roughly(read_heat_map, axes, off=(0, 0, 0.15, 0)).marks
    assert [mark.printed.value for mark in marks] == CONFUSIONS.ravel().tolist()
