"""A small convolutional encoder that learns from a chart's pixels, with each label joined to its cells."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d

_WAVES = 16
_COLOUR_GAIN, _TINT_GAIN = 10.0, 6.0
_MOMENT_GAIN = 3.0


def coordinates(side: int, like: Tensor) -> Tensor:
    """(side², 2): the row and the column of each place of a square, from -1 to 1."""
    steps = torch.linspace(-1, 1, side, device=like.device)
    return torch.cartesian_prod(steps, steps).to(like.dtype)


class InkMap(NamedTuple):
    """The picture at half its size."""

    colours: Tensor  # (charts, channels, side, side)
    strength: Tensor  # (charts, 1, side, side): how far each place is from the background's colour


class ConvolutionalEncoder(nn.Module):
    """Its first layer is periodic (Sitzmann et al. 2020). With ReLUs, colours stay too alike to be named."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.colour, self.tint = nn.Conv2d(3, _WAVES, 1), nn.Conv2d(3, _WAVES, 1)
        for layer, gain in ((self.colour, _COLOUR_GAIN), (self.tint, _TINT_GAIN)):
            nn.init.normal_(layer.weight, std=gain)
        self.cells = nn.Sequential(
            *(nn.Conv2d(2 * _WAVES, width, 4, 4), nn.GroupNorm(1, width), nn.ReLU()),
            *(nn.Conv2d(width, width, 4, 2, 1), nn.GroupNorm(1, width), nn.ReLU()),
        )

    def forward(self, patches: Tensor) -> tuple[InkMap, Tensor]:
        """From the cells (charts, cells, 3 × side²) of the extractor "pixels" → the ink, and its own cells"""
        grid, side = math.isqrt(patches.shape[1]), math.isqrt(patches.shape[2] // 3)
        rows = patches.view(-1, grid, grid, 3, side, side).permute(0, 3, 1, 4, 2, 5)
        picture = avg_pool2d(rows.reshape(-1, 3, grid * side, grid * side).float(), 2)
        shades = picture[:, :, ::3, ::3].flatten(2).sort().values  # A GPU has no `median` that repeats.
        difference = picture - shades[:, :, shades.shape[2] // 2, None, None]
        strength = difference.abs().amax(1, keepdim=True)
        # A thin line fades into the background as the picture shrinks, but keeps its tint.
        with torch.autocast(picture.device.type, enabled=False):
            colours = torch.cat([self.colour(picture), self.tint(difference / (strength + 0.02))], 1).sin()
        return InkMap(colours, strength), self.cells(colours * strength).flatten(2).mT


class LabelJoin(nn.Module):
    """The labels compete for each place's ink. Each gets the moments of what it won, and the cells there."""

    def __init__(self, label_width: int, cell_width: int, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(label_width, 2 * _WAVES)
        nn.init.zeros_(self.query.weight)  # No label starts with a wrong colour to unlearn.
        self.nobody = nn.Conv2d(2 * _WAVES, 1, 1)
        self.joined = nn.Sequential(
            nn.Linear(5 + cell_width, width), nn.ReLU(), nn.Linear(width, label_width)
        )

    def forward(self, labels: Tensor, mask: Tensor, ink: InkMap, cells: Tensor) -> Tensor:
        """(charts, labels, label width) → what the picture shows of each, in the same shape"""
        side, grid = ink.colours.shape[2], math.isqrt(cells.shape[1])
        fits = (self.query(labels) @ ink.colours.flatten(2)).masked_fill(~mask[:, :, None], -torch.inf)
        shares = torch.cat([self.nobody(ink.colours).flatten(2), fits], 1).float().softmax(1)[:, 1:]
        won = shares * ink.strength.flatten(2)
        area, places = won.sum(2, keepdim=True) + 1e-3, coordinates(side, won)
        centre, squares = (won @ torch.cat([places, places.square()], 1) / area).chunk(2, 2)
        spread = (squares - centre.square()).clamp(min=1e-4).sqrt()
        by_cell = avg_pool2d(won.unflatten(2, (side, side)), side // grid, divisor_override=1).flatten(2)
        moments = _MOMENT_GAIN * torch.cat([centre, spread, area.log() / 2], 2)
        shown = torch.cat([moments, by_cell @ cells / area], 2) * mask[:, :, None]
        # What all the labels have in common says nothing of any.
        joined: Tensor = self.joined(shown - shown.sum(1, keepdim=True) / mask.sum(1)[:, None, None])
        return joined
