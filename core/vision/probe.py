"""Knows a pretrained network by what it makes of one fixed picture.

A digest of the weights would not do: libraries rename and resample them, and fill unused layers at random.
"""

from typing import Any, Protocol

import torch

from ..hardware import Hardware, true_float32

_NUMBERS = 64


class Probed(Protocol):
    hardware: Hardware

    def fingerprint(self) -> dict[str, Any]: ...


@torch.inference_mode()
def probe(extractor: Probed) -> dict[str, list[float]]:
    """A few numbers from each network, in float32 whatever the extractor's precision."""
    with true_float32(extractor.hardware.device):
        answers = extractor.fingerprint()
    return {
        name: [float(f"{value:.5g}") for value in values[:: max(len(values) // _NUMBERS, 1)].tolist()]
        for name, values in answers.items()
    }
