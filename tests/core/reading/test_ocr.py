import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Plot
from PIL import Image

from capt.core.charts.chart import FIGCAP_TYPES
from capt.core.charts.synthesis.figcap import Figure
from capt.core.reading.ocr.labels import LabelReader

WORDS, VALUES = ["Norway", "São Paulo", "Q3 2021", "wheat & rye"], [3, 5, 2, 6]


@pytest.fixture(scope="module")
def read():
    return LabelReader()


def plotted(plot, dpi=80):
    """Drawn by matplotlib's own axes, with colour names everywhere but in the labels."""
    canvas = FigureCanvasAgg(Plot(dpi=dpi, layout="constrained"))
    plot(canvas.figure.add_subplot(title="Dark Red", xlabel="Sea Green", ylabel="Orange"))
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def turned(angle):
    return lambda axes: (axes.bar(WORDS, VALUES), axes.tick_params("x", rotation=angle))


def lines(axes, words=WORDS):
    for word, value in zip(words, VALUES, strict=False):
        axes.plot([1, 2, 3], [value, value + 1, 2 * value], label=word)
    axes.legend()


PLOTS = {
    **{f"bars at {angle}": turned(angle) for angle in (0, 45, 90, -90)},
    "horizontal bars": lambda axes: axes.barh(WORDS, VALUES),
    "pie": lambda axes: (axes.pie(VALUES, labels=WORDS, autopct="%d%%"), axes.set(xlabel="", ylabel="")),
    "lines": lines,
}


@pytest.mark.parametrize("name", PLOTS)
def test_labels_are_told_from_titles_axis_names_and_numbers_whatever_the_words(read, name):
    assert sorted(label.text for label in read(plotted(PLOTS[name]))) == sorted(WORDS)


def test_the_frame_of_a_small_legend_is_not_taken_for_a_letter(read):
    image = plotted(lambda axes: lines(axes, ["Oslo", "Rome", "Bern"]))
    assert [label.text for label in read(image)] == ["Oslo", "Rome", "Bern"]


@pytest.mark.parametrize("type", FIGCAP_TYPES)
def test_a_generated_charts_labels_are_found_where_they_were_drawn(read, type):
    figure = Figure(1, FIGCAP_TYPES.index(type), type)
    picture = figure.draw()
    labels = read(picture.image)
    assert sorted(label.text for label in labels) == sorted(figure.chart.labels)
    for label in labels:
        assert label.box == pytest.approx(picture.box_of(label.text), abs=0.03)
        assert 0.5 <= label.confidence <= 1


def test_a_large_picture_is_read_too(read):
    assert [label.text for label in read(plotted(turned(0), dpi=300))] == WORDS


def test_a_chart_with_only_a_title_names_and_numbers_has_no_labels(read):
    assert read(plotted(lambda axes: axes.plot([1, 2, 3], [2, 4, 3]))) == []


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (400, 400)])
def test_a_blank_picture_has_no_labels(read, size):
    assert read(Image.new("RGB", size, "white")) == []
