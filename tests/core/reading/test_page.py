"""Text as OCR finds it, on charts that matplotlib's own axes drew."""

from io import BytesIO

import matplotlib.style
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from capt.core.charts.geometry import Rectangle
from capt.core.reading.axes import read_categories, read_scale
from capt.core.reading.ocr.text import Text
from capt.core.reading.page import Page, PageReader

slow = pytest.mark.slow
WORDS = ["Iran", "São Paulo", "Zürich", "Oil & gas", "Illinois", "Q3 2021"]


@pytest.fixture(scope="module")
def read():
    return PageReader()


def drawn(read, labels, values, style="default", quality=None, adjust=lambda axes: None, **ticks):
    """→ the page, its plot, and a function from data to pixels"""
    with matplotlib.style.context(["default", style]):
        canvas = FigureCanvasAgg(Figure((6.4, 4), dpi=80, layout="constrained"))
        axes = canvas.figure.add_subplot()
        axes.bar(range(len(labels)), values)
        axes.set_xticks(range(len(labels)), labels, **ticks)
        adjust(axes)
        canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    if quality:
        image.save(file := BytesIO(), "JPEG", quality=quality)
        image = Image.open(file)
    left, bottom, right, top = axes.bbox.extents
    plot = Rectangle(left, image.height - top, right, image.height - bottom)
    return read(image), plot, lambda *point: axes.transData.transform(point) * (1, -1) + (0, image.height)


@pytest.mark.parametrize(
    ("labels", "how"),
    [
        (WORDS, {"style": "dark_background", "quality": 60}),
        ([str(number) for number in range(1, 13)], {}),
        ([str(year) for year in range(2001, 2017)], {"fontsize": 9.5}),
        pytest.param(WORDS * 3, {"rotation": 45, "ha": "right", "fontsize": 8}, marks=slow),
        pytest.param(WORDS, {"rotation": -40, "ha": "left", "style": "ggplot"}, marks=slow),
        pytest.param(WORDS, {"rotation": 30}, marks=slow),
        pytest.param(list("ABCDEFGH"), {"rotation": 90}, marks=slow),
        pytest.param([str(number) for number in range(5, 19)], {"rotation": 90}, marks=slow),
        pytest.param([str(year) for year in range(1986, 2010)], {"rotation": -90}, marks=slow),
        pytest.param(["North\nAmerica", "Asia", "Middle East\nand Africa", "Europe"], {}, marks=slow),
        pytest.param(
            ["Red Cross", "Oxfam", "War Child", "Save Us", "Care Aid", "Amnesty"],
            {"fontsize": 13.5},
            marks=slow,
        ),
    ],
    ids=lambda each: each[0] if isinstance(each, list) else str(each),
)
def test_categories_are_read_to_the_letter(read, labels, how):
    page, plot, pixel = drawn(read, labels, 3 + np.arange(len(labels)) % 4, **how)
    found = read_categories(page, "bottom", plot, [pixel(index, 0)[0] for index in range(len(labels))])
    assert [name and name.text for name in found.names] == [label.replace("\n", " ") for label in labels]
    assert not found.strays
    assert np.median([name.confidence for name in found.names]) > 0.9


@pytest.mark.parametrize(
    ("values", "adjust"),
    [
        ([-0.31, 0.12, 0.44], lambda axes: None),
        pytest.param([2.1e6, 7.7e6, 4e6], lambda axes: None, marks=slow),
        pytest.param([3, 4000, 250], lambda axes: axes.set_yscale("log"), marks=slow),
        pytest.param([3, 8, 5], lambda axes: axes.tick_params("y", rotation=90), marks=slow),
    ],
)
def test_a_scale_gives_the_values_within_its_own_error(read, values, adjust):
    page, plot, pixel = drawn(read, ["a", "b", "c"], values, adjust=adjust)
    scale = read_scale(page, "left", plot)
    for value in values:
        measured = scale(pixel(0, value)[1])
        assert abs(measured.value - value) < 3 * measured.error < 0.1 * abs(value)


def test_white_numbers_on_bars_are_read_and_painted_over(read):
    def label(axes):
        axes.bar_label(axes.containers[0], label_type="center", color="white")

    page, _, pixel = drawn(read, ["a", "b"], [7, 12.5], adjust=label)
    for index, value in enumerate([7, 12.5]):
        x, y = pixel(index, value / 2).astype(int)
        assert page.read(Rectangle(x - 30, y - 20, x + 30, y + 20)).text == str(value)
        window = np.s_[y - 10 : y + 10, x - 20 : x + 20]
        assert page.text_mask[window].any()
        assert np.ptp(page.without_text[window], axis=(0, 1)).max() < 10


@pytest.mark.parametrize("size", [(1, 1), (9000, 9), (40, 40)])
@pytest.mark.parametrize("mode", ["L", "RGBA"])
def test_a_blank_picture_has_no_text(read, size, mode):
    assert read(Image.new(mode, size)).texts == []


def test_crosses_and_empty_squares_are_not_writing(read):
    def mark(axes):
        axes.plot(
            [0, 1, 2], [5, 7, 6], "k+", [0, 1, 2], [9, 8, 10], "ks", markerfacecolor="none", markersize=9
        )

    page, plot, _ = drawn(read, ["Iran", "Peru", "Chad"], [1, 2, 1], adjust=mark)
    assert [text.text for text in page.texts if text.box.touches(plot.grown(-3))] == []


def test_lone_letters_are_found_though_most_text_is_on_the_bars(read):
    def label(axes):
        axes.bar_label(axes.containers[0], fmt="%d%%", padding=-14, color="white")
        axes.set_yticks([])
        axes.set_frame_on(False)
        axes.tick_params(length=0, pad=8)

    page, _, _ = drawn(read, list("FHTL"), [43, 43, 40, 12], adjust=label, fontweight="bold")
    assert set("FHTL") <= {text.text for text in page.texts}


def test_a_copyright_line_is_never_a_label():
    label, credit = (
        Text(50, y, 60, 10, text=words) for y, words in ((20, "New York"), (32, "© 2010 Survey"))
    )
    assert Page(np.zeros((60, 100, 3), np.uint8), [label, credit]).texts_but([]) == [label]
