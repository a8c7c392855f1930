"""Knows a pretrained network by what it makes of one fixed picture.

A digest of the weights would not do: libraries rename and resample them, and fill unused layers at random.
"""

import torch
from torch import Tensor

from ..hardware import true_float32
from .extractor import RegionExtractor
from .view import View

_NUMBERS = 64
_DETECTOR_SIDE = 192


@torch.inference_mode()
def probe(extractor: RegionExtractor) -> dict[str, list[float]]:
    """A few numbers from each network, in float32 whatever the extractor's precision."""
    device, answers = extractor.hardware.device, {}
    box = [torch.tensor([[0.1, 0.2, 0.7, 0.9]], device=device)]
    with true_float32(device):
        if (detector := extractor.detector) is not None:
            (found,), maps = detector(_picture(detector.view, _DETECTOR_SIDE, device))
            answers["detector's features"] = maps.pool(box, 1)[0]
            answers["detector's confidences"] = found.confidences.sort(descending=True).values[:1].log()
        if (encoder := extractor.encoder) is not None:
            maps = encoder(_picture(encoder.view, encoder.view.size, device))
            answers["encoder's features"] = maps.pool(box, 1)[0]
    return {
        name: [float(f"{value:.5g}") for value in values[:: max(len(values) // _NUMBERS, 1)].tolist()]
        for name, values in answers.items()
    }


def _picture(view: View, side: int, device: torch.device) -> Tensor:
    """Rings of three colours, in whole numbers, so that every machine draws the same."""
    steps = torch.arange(side, device=device) * 256 // side
    rings = (steps[:, None] ** 2 + 2 * steps[None] ** 2)[:, :, None] // torch.tensor([29, 61, 127]).to(device)
    return view.normalise((rings % 256).to(torch.uint8)[None])
