from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from capt.core.figures import curve, histogram, lay_out_graph

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def test_a_curve_lies_between_round_levels():
    drawn = curve([2.5, 1.0, 0.25])
    assert [(tick.label, tick.place) for tick in drawn.ticks[::3]] == [("0", 1), ("3", 0)]
    assert drawn.points == [pytest.approx(point) for point in [(0, 1 / 6), (0.5, 2 / 3), (1, 11 / 12)]]


@quick
@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=4))
def test_any_measures_stay_inside_their_plot(values):
    assert all(0 <= x <= 1 and -1e-4 <= y <= 1 + 1e-4 for x, y in curve(values).points)


def test_a_histogram_counts_every_image_once():
    bins = histogram([0, 4.9, 5, 100, 100])
    assert [bin for bin in bins if bin.images] == [(0, 5, 2), (5, 10, 1), (95, 100, 2)]
    assert sum(bin.images for bin in histogram([0, 0])) == 2


@quick
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=10))
def test_no_node_of_a_graph_covers_another_or_leaves_the_figure(edges):
    layout = lay_out_graph(edges)
    assert sorted(layout.edges) == list(range(len(edges)))
    for column, regions in zip((layout.subjects, layout.objects), zip(*edges, strict=True), strict=True):
        assert set(column) == set(regions)
        assert all(b - a > 0.999 for a, b in pairwise([-1, *sorted(column.values()), len(edges)]))
