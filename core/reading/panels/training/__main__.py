"""Trains the network that finds plots, and writes it where the reader looks for it."""

import argparse
import sys
import time
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset

from ....charts.dice import Dice
from ....charts.geometry import Rectangle
from ..network import CLASSES, RIM, SIDE, STRIDE, WEIGHTS, planes_of
from .figure import draw_figure
from .model import PlotNetwork, WithOdds
from .muon import Muon

_BATCH, _RATE, _DECAY = 8, 4e-3, 0.08
_WARM_UP, _REPORT = 50, 250
_CELLS = SIDE // STRIDE


class Example(NamedTuple):
    planes: Tensor
    places: Tensor
    """(2, cells, cells): how much of each cell is in a core, and in a plot."""
    classes: Tensor
    weights: Tensor
    """Of each cell's class. A small plot counts for more than its area."""
    marks: Tensor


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
            core = _cover(box.inset(*[RIM * box.width, RIM * box.height] * 2), sheet.box)
            places += torch.stack([core, _cover(box, sheet.box)])
            classes[_cover(box, sheet.box) > 0] = CLASSES.index(type)
            weights += core / core.sum() / len(sheet.plots) ** 0.5
        marks = cv2.resize(sheet.marks, (SIDE // 2, SIDE // 2), interpolation=cv2.INTER_AREA) / np.float32(
            255
        )
        return Example(
            torch.from_numpy(planes_of(sheet.pixels)),
            places.clamp(max=1),
            classes,
            weights,
            torch.from_numpy(marks),
        )


def _cover(box: Rectangle, page: Rectangle) -> Tensor:
    def along(low: float, high: float, length: float) -> Tensor:
        return torch.linspace(0, length, _CELLS + 1).clamp(low, high).diff() * _CELLS / length

    return along(box.top, box.bottom, page.height)[:, None] * along(box.left, box.right, page.width)


def _losses(network: PlotNetwork, batch: Example) -> Tensor:
    logits, marks, hints = network(batch.planes.contiguous(memory_format=torch.channels_last))
    places = F.binary_cross_entropy_with_logits(logits[:, :2], batch.places)
    classes = F.cross_entropy(logits[:, 2:], batch.classes, reduction="none", label_smoothing=0.01)
    inked = (F.max_pool2d(batch.marks, 8) > 0.2).float()
    inked /= inked.sum((1, 2), keepdim=True) + 4
    hinted = F.cross_entropy(hints, batch.classes[:, ::2, ::2], reduction="none")
    return torch.stack(
        [
            5 * places,
            0.6 * (classes * batch.weights).sum() / len(logits),
            2 * F.binary_cross_entropy_with_logits(marks[:, 0], batch.marks),
            0.4 * (hinted * inked).sum() / len(logits),
        ]
    )


def _export(network: PlotNetwork, out: Path) -> None:
    shipped, planes = WithOdds(deepcopy(network)).eval(), torch.zeros(1, 4, SIDE, SIDE)
    program = torch.onnx.export(
        shipped, (planes,), input_names=["planes"], output_names=["maps", "marks"], verbose=False
    )
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # They hold stack traces, with this machine's paths.
    program.save(out)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--steps", type=int, default=6000, help=f"Each is {_BATCH} figures.")
    flags.add_argument("--seed", type=int, default=0)
    flags.add_argument("--out", type=Path, default=WEIGHTS)
    options = flags.parse_args()

    torch.manual_seed(options.seed)
    cv2.setNumThreads(1)
    network = PlotNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    heads = [
        network.places.weight,
        network.classes.weight,
        network.hints.weight,
        network.marks[1].weight,
        network.positions,
    ]
    hidden = [
        each for each in network.parameters() if each.ndim > 1 and all(each is not head for head in heads)
    ]
    others = heads + [each for each in network.parameters() if each.ndim == 1]
    optimisers = Muon(hidden, _RATE, _DECAY), torch.optim.AdamW(others, _RATE, (0.9, 0.98), weight_decay=0)
    started, total = time.monotonic(), torch.zeros(4)
    for step, batch in enumerate(DataLoader(Figures(options.steps * _BATCH, options.seed), _BATCH), 1):
        losses = _losses(network, batch)
        losses.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = _RATE * min(step / _WARM_UP, 1.02 - step / options.steps)
            optimiser.step()
        network.zero_grad()
        total += losses.detach()
        if step % _REPORT == 0 or step == options.steps:
            minutes = (time.monotonic() - started) / 60
            print(
                f"step {step}, {minutes:.1f} min: losses {(total / _REPORT).numpy().round(3)}",
                file=sys.stderr,
            )
            total.zero_()
    _export(network, options.out)


if __name__ == "__main__":
    main()
