"""Training images' features, kept on the device from the first epoch on."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ..families.base import ImageInputs

_NO_MAP = np.empty((0, 0, 0), np.float16)


class DeviceCache:
    """Gives an image's inputs with the features on the device, and keeps up to `room` bytes of those."""

    def __init__(self, read: Callable[[int], ImageInputs], device: torch.device, room: float) -> None:
        self._read, self._device, self._room = read, device, room
        self._kept: dict[int, ImageInputs] = {}

    def __call__(self, index: int) -> ImageInputs:
        if (inputs := self._kept.get(index)) is None:
            inputs = self._read(index)
            features: Any = torch.from_numpy(inputs.regions.features).to(self._device)
            inputs = inputs._replace(regions=inputs.regions._replace(features=features, map=_NO_MAP))
            if features.nbytes <= self._room:
                self._kept[index], self._room = inputs, self._room - features.nbytes
        return inputs
