import numpy as np
import pytest
from plotted import new_axes
from roughly import BESIDE, by_series, labels_of, read_roughly, values_of

from capt.core.reading.describe.claims import SURE
from capt.core.reading.kinds.histograms.reading import read_histogram

EDGES = np.arange(20, 71, 5)
LABELS = [f"{edge} to {edge + 5}" for edge in EDGES[:-1]]
COUNTS = np.array([4, 0, 19, 19, 47, 60, 38, 38, 12, 6])
OTHERS = np.array([30, 52, 44, 33, 25, 14, 9, 7, 5, 3])


def drawn(*counts, **style):
    axes = new_axes()
    for name, own in zip(("Before", "After"), counts, strict=False):
        axes.hist(EDGES[:-1], EDGES, weights=own, label=name, **style)
    if len(counts) > 1:
        axes.legend(**BESIDE)
    return axes


def read(axes, quality=None):
    return read_roughly(read_histogram, axes, quality)


def assert_bins(marks, counts=COUNTS):
    assert labels_of(marks) == LABELS
    assert values_of(marks) == pytest.approx(counts, abs=0.5)


@pytest.mark.parametrize(
    ("style", "quality"),
    [
        ({}, 60),
        ({"color": "0.83", "edgecolor": "black"}, 60),
        ({"color": "white", "edgecolor": "black"}, None),
        ({"rwidth": 0.6}, None),
        ({"histtype": "step"}, None),
    ],
)
def test_every_bin_is_found_though_some_are_empty_or_equal(style, quality):
    axes = drawn(COUNTS, **style)
    axes.set_axisbelow(True)
    axes.grid(axis="y")
    reading = read(axes, quality)
    assert_bins(reading.marks)
    assert [mark.x.value for mark in reading.marks] == pytest.approx(EDGES[:-1] + 2.5, abs=0.3)
    assert reading.series[0].whole >= SURE


def test_a_density_curve_and_a_line_at_the_mean_change_no_bin():
    axes = drawn(COUNTS, alpha=0.5, edgecolor="black")
    x = np.linspace(22, 68, 100)
    axes.plot(x, 55 * np.exp(-(((x - 47) / 10) ** 2) / 2))
    axes.axvline(46, color="red", linestyle="--")
    assert_bins(read(axes).marks)


def test_outlines_part_bins_of_nearly_one_height():
    counts = np.array([50, 50, 51, 51, 50, 50, 46, 46, 49, 49])
    assert_bins(read(drawn(counts, color="0.85", edgecolor="black")).marks, counts)


@pytest.mark.parametrize("style", [{"alpha": 0.5}, {"histtype": "step", "lw": 1.5}])
def test_series_that_overlap_are_each_read_whole(style):
    series = by_series(read(drawn(COUNTS + 2, OTHERS, **style)))
    assert_bins(series["Before"], COUNTS + 2)
    assert_bins(series["After"], OTHERS)


def test_a_series_behind_an_opaque_one_is_not_guessed():
    reading = read(drawn(COUNTS + 30, OTHERS // 3 + 2))
    assert_bins(by_series(reading)["After"], OTHERS // 3 + 2)
    assert "Before" not in by_series(reading)
    assert reading.all_series < SURE


def test_edges_that_are_not_round_are_not_made_so():
    axes = new_axes()
    _, edges, _ = axes.hist(np.random.default_rng(0).normal(5, 1, 300), 9)
    starts = [float(label.split()[0]) for label in labels_of(read(axes).marks)]
    assert starts == pytest.approx(edges[:-1], abs=0.06)


def test_bins_too_narrow_to_part_give_unnamed_samples_of_their_outline():
    axes = new_axes()
    counts, edges, _ = axes.hist(np.random.default_rng(0).normal(5, 1, 200_000), 250)
    reading = read(axes)
    expected = np.interp([mark.x.value for mark in reading.marks], (edges[1:] + edges[:-1]) / 2, counts)
    assert values_of(reading.marks) == pytest.approx(expected, abs=0.05 * counts.max())
    assert not any(labels_of(reading.marks))
    assert reading.series[0].whole < SURE


def test_bars_that_lie_down_or_take_turns_are_not_measured():
    turns = new_axes()
    turns.hist([EDGES[:-1]] * 2, EDGES, weights=[COUNTS + 2, OTHERS], label=["Before", "After"])
    turns.legend(**BESIDE)
    assert read(turns) is None
    assert read(drawn(COUNTS, orientation="horizontal")) is None
