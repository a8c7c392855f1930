"""Trains the network that finds plots, and writes it where the reader looks for it."""

import argparse
import sys
import time
from pathlib import Path

import cv2
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.optim import AdamW, Optimizer
from torch.utils.data import DataLoader

from capt.core.reading.panels.network import SIDE, WEIGHTS

from .examples import Example, Figures
from .model import PlotNetwork, WithOdds
from .muon import Muon

_BATCH, _RATE, _DECAY = 8, 4e-3, 0.08
_WARM_UP, _REPORT = 50, 250


def _losses(network: PlotNetwork, batch: Example) -> Tensor:
    """Of the places, the classes and the hints."""
    logits, hints = network(batch.planes.contiguous(memory_format=torch.channels_last))
    places = F.binary_cross_entropy_with_logits(logits[:, :2], batch.places)
    classes = F.cross_entropy(logits[:, 2:], batch.classes, reduction="none", label_smoothing=0.01)
    hinted = F.cross_entropy(hints, batch.classes[:, ::2, ::2], reduction="none")
    sums = (classes * batch.weights).sum(), (hinted * batch.marked).sum()
    return torch.stack([6 * places, 0.6 * sums[0] / len(logits), 0.3 * sums[1] / len(logits)])


def _optimisers(network: PlotNetwork) -> list[Optimizer]:
    """Muon is for the hidden layers' weights alone."""
    outer = {network.places.weight, network.classes.weight, network.hints.weight, network.positions}
    hidden = [each for each in network.parameters() if each.ndim > 1 and each not in outer]
    others = [each for each in network.parameters() if each.ndim == 1 or each in outer]
    return [Muon(hidden, _RATE, _DECAY), AdamW(others, _RATE, (0.9, 0.98), weight_decay=0)]


def train(steps: int, seed: int) -> PlotNetwork:
    torch.manual_seed(seed)
    network = PlotNetwork().to(memory_format=torch.channels_last)
    optimisers, started, total = _optimisers(network), time.monotonic(), torch.zeros(3)
    for step, batch in enumerate(DataLoader(Figures(steps * _BATCH, seed), _BATCH), 1):
        losses = _losses(network, batch)
        losses.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = _RATE * min(step / _WARM_UP, 1.02 - step / steps)
            optimiser.step()
        network.zero_grad()
        total += losses.detach()
        if step % _REPORT == 0:
            minutes, means = (time.monotonic() - started) / 60, (total / _REPORT).numpy().round(3)
            print(f"step {step}, {minutes:.1f} min: losses {means}", file=sys.stderr)
            total.zero_()
    return network


def export(network: PlotNetwork, out: Path) -> None:
    shipped, planes = WithOdds(network).eval(), torch.zeros(1, 4, SIDE, SIDE)
    program = torch.onnx.export(
        shipped, (planes,), input_names=["planes"], output_names=["maps"], verbose=False
    )
    for node in program.model.graph:
        node.metadata_props.clear()  # They hold stack traces, with the paths of whoever trains it.
    program.save(out)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--steps", type=int, default=8500, help=f"Each is {_BATCH} figures.")
    flags.add_argument("--seed", type=int, default=0)
    flags.add_argument("--out", type=Path, default=WEIGHTS)
    options = flags.parse_args()
    cv2.setNumThreads(1)
    export(train(options.steps, options.seed), options.out)


if __name__ == "__main__":
    main()
