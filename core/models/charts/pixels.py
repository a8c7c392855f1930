"""A small convolutional encoder that learns from a chart's pixels, with each label joined to its cells.

PReFIL (Kafle et al. 2020) joins a question to a shallow map and to a deep one. Here it is a label.
"""

import math

import torch
from torch import Tensor, nn

_COLOURS, _SHAPES = 32, 16


class ConvolutionalEncoder(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        first, second = nn.Conv2d(3, _COLOURS, 2, 2), nn.Conv2d(_COLOURS, _COLOURS, 1)
        self.shallow = nn.Sequential(first, nn.ReLU(), second, nn.ReLU())
        self.deep = nn.Sequential(
            *(nn.Conv2d(_COLOURS, width, 4, 4), nn.GroupNorm(1, width), nn.ReLU()),
            *(nn.Conv2d(width, width, 4, 2, 1), nn.GroupNorm(1, width), nn.ReLU()),
        )
        for layer in (first, second):
            nn.init.kaiming_normal_(layer.weight)

    def forward(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """From a grid of square patches (charts, cells, 3 × side²), as the extractor "pixels" gives.

        → the shallow map (charts, channels, height, width), and the cells (charts, cells, width)
        """
        grid, side = math.isqrt(patches.shape[1]), math.isqrt(patches.shape[2] // 3)
        picture = patches.view(-1, grid, grid, 3, side, side).permute(0, 1, 4, 2, 5, 3)
        shallow = self.shallow(picture.reshape(-1, grid * side, grid * side, 3).permute(0, 3, 1, 2).float())
        return shallow, self.deep(shallow).flatten(2).mT


class LabelJoin(nn.Module):
    """Each label claims the places of the shallow map that it fits best. Their shape then meets the cells."""

    def __init__(self, label_width: int, cell_width: int, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(label_width, _COLOURS)
        self.ground = nn.Linear(_COLOURS, 1)
        self.shape = nn.Sequential(nn.Conv2d(1, _SHAPES, 4, 4), nn.ReLU(), nn.Conv2d(_SHAPES, width, 4, 2, 1))
        self.cell = nn.Linear(cell_width, width)
        self.joined = nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.output = nn.Sequential(nn.LayerNorm(2 * width), nn.Linear(2 * width, label_width))

    def forward(self, labels: Tensor, mask: Tensor, shallow: Tensor, cells: Tensor) -> Tensor:
        """(charts, labels, label width) → what the picture shows of each, in the same shape"""
        places = shallow.flatten(2)
        fits = (self.query(labels) @ places).masked_fill(~mask[:, :, None], -torch.inf)
        claimed = torch.cat([self.ground(places.mT).mT, fits], 1).softmax(1)[:, 1:]
        shapes = self.shape(claimed.reshape(-1, 1, *shallow.shape[2:])).flatten(2).mT
        joined = self.joined(shapes.unflatten(0, mask.shape) + self.cell(cells)[:, None])
        # What all the labels have in common says nothing of any.
        pooled = torch.cat([joined.mean(2), joined.amax(2)], 2) * mask[:, :, None]
        shown: Tensor = self.output(pooled - pooled.sum(1, keepdim=True) / mask.sum(1)[:, None, None])
        return shown
