from itertools import combinations

import cv2
import matplotlib
import numpy as np
import pytest
from matplotlib.colors import CSS4_COLORS
from PIL import ImageColor

from capt.core.charts.chart import FIGCAP_TYPES
from capt.core.charts.synthesis.colours import HALVES
from capt.core.charts.synthesis.figcap import Figure
from capt.core.charts.synthesis.marks import FigcapLegend


def figures(count, types=FIGCAP_TYPES, swapped=False):
    return [Figure(3, index, types[index % len(types)], swapped) for index in range(count)]


def rgb(label):
    return ImageColor.getrgb(CSS4_COLORS[label.replace(" ", "").lower()])


def painted(picture, label):
    """How many pixels have its colour."""
    return {colour: count for count, colour in picture.image.getcolors(400 * 800)}.get(rgb(label), 0)


@pytest.fixture(scope="module")
def drawn():
    return [(figure.chart, figure.draw()) for figure in figures(60)]


def test_there_are_100_different_colours_and_none_is_near_white():
    colours = [rgb(label) for half in HALVES for label in half]
    assert [len(half) for half in HALVES] == [50, 50] and len(set(colours)) == 100
    assert max(min(colour) for colour in colours) < 200


def test_data_have_figureqas_sizes():
    sizes, points = {type: set() for type in FIGCAP_TYPES}, set()
    for chart in (figure.chart for figure in figures(600)):
        sizes[chart.type].add(len(chart.series))
        points |= {len(chart.x)} - {0}
        assert len(set(chart.labels)) == len(chart.labels)
        assert all(len(s.values) == (len(chart.x) or 1) and min(s.values) > 0 for s in chart.series)
    assert sizes == {type: set(range(2, 11 if "bar" in type else 8)) for type in FIGCAP_TYPES}
    assert points == set(range(5, 21))


@pytest.mark.parametrize("type", FIGCAP_TYPES)
def test_swapping_keeps_the_data_and_gives_a_type_the_colours_that_it_never_had(type):
    usual, swapped = ([figure.chart for figure in figures(120, [type], swap)] for swap in (False, True))
    assert [[s.values for s in c.series] for c in usual] == [[s.values for s in c.series] for c in swapped]
    before, after = ({label for chart in charts for label in chart.labels} for charts in (usual, swapped))
    assert len(before) == len(after) == 50 and not before & after


def test_no_text_is_clipped_or_overlaps_another(drawn):
    for chart, picture in drawn:
        assert picture.image.height == 400 <= picture.image.width <= 800
        assert [text.text for text in picture.texts if text.text in chart.labels] == chart.labels
        inked = np.asarray(picture.image) < 250
        assert not inked[[0, 1, -2, -1]].any() and not inked[:, [0, 1, -2, -1]].any()
        outlines = [text.corners.astype(np.float32) for text in picture.texts]
        assert not any(cv2.intersectConvexConvex(*pair)[0] for pair in combinations(outlines, 2))
    assert {0, 45, 90} <= {text.angle for _, picture in drawn for text in picture.texts}


def test_a_labels_box_holds_its_letters_and_little_else(drawn):
    for chart, picture in drawn:
        for label in chart.labels:
            box = np.rint(np.multiply(picture.box_of(label), picture.image.size * 2)).astype(int)
            dark = np.asarray(picture.image.crop(box.tolist())).max(axis=2) < 180
            rows, columns = np.nonzero(dark)
            assert np.ptp(columns) > dark.shape[1] - 14 and np.ptp(rows) > dark.shape[0] - 14


def test_bars_and_slices_have_their_labels_colours_and_their_values_sizes(drawn):
    for chart, picture in drawn:
        # Text and axes may be black or grey too.
        series = [s for s in chart.series if len(set(rgb(s.label))) > 1]
        if not chart.has_lines:
            areas = np.array([painted(picture, s.label) for s in series])
            values = np.array([s.values[0] for s in series])
            assert areas / areas.sum() == pytest.approx(values / values.sum(), abs=0.02)


def test_a_legend_hides_no_line_or_dot(monkeypatch):
    boxes, inside = [], 0
    monkeypatch.setattr(FigcapLegend, "draw", lambda self, canvas, box, framed: boxes.append(box))
    for figure in figures(40, ["line", "dot_line"]):
        picture = figure.draw()
        left, top, right, bottom = map(round, boxes[-1])
        beneath = np.asarray(picture.image)[top:bottom, left:right]
        assert beneath.min() > 200  # nothing but the panel and its grid
        rows, columns = np.nonzero(np.asarray(picture.image.convert("L")) < 100)
        inside += columns.min() < left < right < columns.max() and rows.min() < top < bottom < rows.max()
        assert all(painted(picture, label) for label in figure.chart.labels)
    assert inside > 1


def test_a_users_matplotlib_settings_change_nothing(drawn):
    with matplotlib.rc_context({"text.hinting": "no_hinting", "path.snap": False, "text.antialiased": False}):
        assert figures(1)[0].draw().image.tobytes() == drawn[0][1].image.tobytes()
