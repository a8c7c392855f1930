"""The labelled figures of benchmarks/drawers/gallery, and the script that scores readings of them."""

import csv
import json
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from capt.core.charts.chart import CHART_TYPES


@pytest.fixture(scope="module")
def gallery():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
        parts = {
            name: import_module(f"drawers.gallery.{name}") for name in ("maker", "truth", "with_matplotlib")
        }
        yield SimpleNamespace(**parts, scores=import_module("gallery").scores)


def drawn(gallery, figure, folder):
    gallery.truth.write_folder(folder, "matplotlib", [figure], gallery.with_matplotlib.draw([figure]))
    return json.loads((folder / "truth.json").read_text())[figure.name]


def test_a_seed_settles_figures_of_every_kind_and_a_quarter_have_several_panels(gallery):
    figures = [gallery.maker.figure_of(1, number) for number in range(68)]
    assert figures == [gallery.maker.figure_of(1, number) for number in range(68)]
    assert {panel.chart_type for figure in figures for panel in figure.panels} == set(CHART_TYPES)
    assert sum(2 <= len(figure.panels) <= 6 for figure in figures) == 17


def test_no_mark_lies_beyond_its_axis(gallery):
    panels = [panel for number in range(200) for panel in gallery.maker.figure_of(2, number).panels]
    for panel in (panel for panel in panels if panel.limits):
        ends = [end for each in panel.series for end in each.high]
        assert panel.limits[0] <= min(ends) and max(ends) <= panel.limits[1]


def test_a_stack_is_drawn_as_high_as_the_parts_in_its_table(gallery, tmp_path):
    figure = gallery.maker.figure_of(1, 2)
    panel = replace(figure.panels[0], limits=(0, 100))
    figure = replace(figure, panels=[panel], look=0, quality=None, side="right")
    left, top, right, bottom = map(round, drawn(gallery, figure, tmp_path)["panels"][0]["plot"])
    pixels = np.array(Image.open(tmp_path / "stacked-2.png"))[top:bottom, left:right]
    _, *rows = csv.reader((tmp_path / "stacked-2.csv").read_text(encoding="utf-8").splitlines())
    for column, colour in enumerate([(31, 119, 180), (255, 127, 14), (44, 160, 44)], 1):
        heights = (pixels == colour).all(axis=2).sum(axis=0)
        edges = np.flatnonzero(np.diff(heights > 0))
        measured = 100 * heights[(edges[::2] + edges[1::2]) // 2] / (bottom - top)
        assert measured == pytest.approx([float(row[column]) for row in rows], abs=0.6)


def test_each_point_needs_a_mark_of_its_own_and_a_wrong_direction_is_false(gallery):
    points = [[0, 0], [0, 0], [5, 4], [10, 10]]
    truth = {"panels": [{"chart_type": "scatter", "data": {"value": points}, "sign": 1}]}
    marks = [{"x": x, "value": y} for x, y in [(0.1, 0), (5, 5), (10, 9.9), (None, 4)]]
    claims = [{"relation": "negative_correlation", "series": None}]
    row = {"panels": [{"chart_type": "scatter", "table": {"marks": marks}, "claims": claims}]}
    expected = {"panels": True, "kinds": True, "points": 0.5, "directed": True, "direction": False}
    assert dict(gallery.scores(truth, row)) == expected
    assert not any(dict(gallery.scores(truth, {})).values())


def test_the_cells_of_several_panels_go_by_their_own_panel_s_labels(gallery):
    truth = {"panels": [{"chart_type": "line", "data": {"value": {"May": n, "June": 20}}} for n in (10, 30)]}
    marks = [{"series": None, "label": "May", "value": 10.2, "printed": None}]
    row = {"panels": [{"chart_type": "dot_line", "table": {"marks": marks}}] * 2}
    assert list(gallery.scores(truth, row)) == [
        ("panels", True),
        ("kinds", True),
        ("cells", 0.5),
        ("cells", 0),
    ]
