"""Drawn figures, with what the network should say of each cell."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from capt.core.charts.dice import Dice
from capt.core.charts.geometry import Rectangle
from capt.core.reading.panels.network import CLASSES, SIDE, STRIDE, planes_of

from .figure import draw_figure

_CELLS = SIDE // STRIDE
_RIM = 0.2
"""The share of a plot on each side that is not its core. Cores stay apart, even where plots touch."""


class Example(NamedTuple):
    planes: Tensor
    places: Tensor
    """(2, cells, cells): how much of each cell is in a core, and in a plot."""
    classes: Tensor
    weights: Tensor
    """Of each cell's class. A small plot counts for more than its area."""
    marked: Tensor
    """Of each hint, for cells twice as large: only those with marks count."""


class Figures(Dataset[Example]):
    """No figure is seen twice."""

    def __init__(self, count: int, seed: int) -> None:
        self._count, self._seed = count, seed

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> Example:
        sheet = draw_figure(Dice(np.random.default_rng([self._seed, index])))
        places, weights = torch.zeros(2, _CELLS, _CELLS), torch.zeros(_CELLS, _CELLS)
        classes = torch.zeros(_CELLS, _CELLS, dtype=torch.long)
        for box, type in sheet.plots:
            plot = _cover(box, sheet.box)
            core = _cover(box.inset(*[_RIM * box.width, _RIM * box.height] * 2), sheet.box)
            places += torch.stack([core, plot])
            classes[plot > 0] = CLASSES.index(type)
            weights += core / core.sum() / len(sheet.plots) ** 0.5
        marked = torch.from_numpy(
            cv2.resize(sheet.marks, (_CELLS // 2,) * 2, interpolation=cv2.INTER_AREA) > 2
        )
        planes = torch.from_numpy(planes_of(sheet.pixels))
        return Example(planes, places.clamp(max=1), classes, weights, marked / (marked.sum() + 4))


def _cover(box: Rectangle, page: Rectangle) -> Tensor:
    def along(low: float, high: float, length: float) -> Tensor:
        return torch.linspace(0, length, _CELLS + 1).clamp(low, high).diff() * _CELLS / length

    return along(box.top, box.bottom, page.height)[:, None] * along(box.left, box.right, page.width)
