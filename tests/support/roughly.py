"""Readings of plots that are drawn with no OCR, from a rough plot that is as far off as a panel's may be."""

from dataclasses import replace

import numpy as np
from plotted import page_of

from capt.core.charts.geometry import Rectangle
from capt.core.reading.legend import find_legend

BESIDE = {"loc": "upper left", "bbox_to_anchor": (1.02, 1)}
_OFF = 0.05, -0.05, -0.05, 0.05


def read_roughly(read, axes, quality=None, off=_OFF):
    page = page_of(axes, quality)
    rough = page.plot + np.multiply(off, (page.plot.width, page.plot.height) * 2)
    page = replace(page, plot=Rectangle(*rough.tolist()))
    return read(page, find_legend(page))


def by_series(reading):
    """The marks under each series' name."""
    names = [trace.name and trace.name.text for trace in reading.series]
    return {name: [mark for mark in reading.marks if mark.series == at] for at, name in enumerate(names)}


def values_of(marks):
    return [mark.value.value for mark in marks]


def labels_of(marks):
    return [mark.label and mark.label.text for mark in marks]
