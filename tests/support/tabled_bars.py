"""Bar charts drawn by matplotlib from one small table, and a check that it is read back."""

import numpy as np
import pytest
from plotted import new_axes, page_of

from capt.core.reading.describe.claims import SURE
from capt.core.reading.kinds.bars.reading import read_bars
from capt.core.reading.legend import find_legend

ROWS = ["Total", "Urban", "Rural", "Abroad"]
DATA = {"Oppose": [22, 41, 15, 30], "Neither": [18, 12, 31, 24], "Favor": [55, 37, 48, 14]}
TWO = {name: DATA[name] for name in ("Oppose", "Favor")}
COLOURS = ["#d1a730", "#a3b8cc", "#949d48"]
UNEVEN = np.array([0, 1.5, 2.5, 3.5])


def read(axes, quality=None):
    page = page_of(axes, quality)
    return read_bars(page, find_legend(page))


def assert_table(reading, data, rows=ROWS, within=1.0):
    assert reading.confidence > SURE
    found = {}
    for mark in reading.marks:
        name = reading.series[mark.series].name
        found[name and name.text, mark.label.text] = (mark.printed or mark.value).value
    drawn = {
        (name, row): value for name, values in data.items() for row, value in zip(rows, values, strict=True)
    }
    assert found == pytest.approx(drawn, abs=within)


def grouped(styles, data=DATA, **options):
    axes, width = new_axes(ylim=(0, 62)), 0.8 / len(data)
    for number, (name, style) in enumerate(zip(data, styles, strict=True)):
        places = np.arange(4) + (number - (len(data) - 1) / 2) * width
        axes.bar(places, data[name], width, label=name, **style, **options)
    axes.set_xticks(range(4), ROWS)
    axes.legend(loc=(1.02, 0.4))
    return axes


def bare(low=0, high=100, rows=ROWS, places=UNEVEN):
    """With labels, and no axis."""
    axes = new_axes(xlim=(low, high), ylim=(places[-1] + 0.6, -0.6))
    axes.axis("off")
    for place, row in zip(places, rows, strict=True):
        axes.text(low - 2, place, row, ha="right", va="center")
    return axes


def with_parts(axes, data, starts, colours=COLOURS, places=UNEVEN):
    """Each part has its number within it, and its header over the first row."""
    for (name, values), start, colour in zip(data.items(), starts, colours, strict=False):
        bars = axes.barh(places, values, 0.7, start, color=colour)
        axes.bar_label(bars, label_type="center")
        if name:
            axes.text(bars[0].get_center()[0], -0.5, name, ha="center", va="bottom")
    return axes


VALUES = np.array(list(DATA.values()))
FEET = VALUES.cumsum(axis=0) - VALUES
