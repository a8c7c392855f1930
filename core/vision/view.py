"""From a decoded image to the pixels that a network takes."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from torch import Tensor

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class View:
    """How one network wants its input."""

    size: int
    square: bool
    mean: tuple[float, ...] = IMAGENET_MEAN
    std: tuple[float, ...] = IMAGENET_STD

    def pixels(self, image: Image.Image) -> Tensor:
        """(height, width, 3) bytes."""
        return torch.from_numpy(np.array(image.resize(self._shape(image), Image.Resampling.BICUBIC)))

    def normalise(self, pixels: Tensor) -> Tensor:
        """(images, height, width, 3) bytes → (images, 3, height, width), still channels-last in memory."""
        # A whole row at a time: loops over three numbers are not vectorised.
        width, device = pixels.shape[2], pixels.device
        mean, std = (torch.tensor(each * width, device=device) for each in (self.mean, self.std))
        return (pixels.flatten(2) / 255).sub_(mean).div_(std).view(pixels.shape).permute(0, 3, 1, 2)

    def _shape(self, image: Image.Image) -> tuple[int, int]:
        if self.square:
            return self.size, self.size
        # Five shapes of equal area, from 1:2 to 2:1. Images of one shape are batched with no padding,
        # so an image's boxes do not depend on its neighbours.
        half_octaves = min(max(round(2 * math.log2(image.width / image.height)), -2), 2)
        stretch = 2 ** (half_octaves / 4)
        return _whole_cells(self.size * stretch), _whole_cells(self.size / stretch)


def _whole_cells(pixels: float) -> int:
    return 32 * max(round(pixels / 32), 1)
