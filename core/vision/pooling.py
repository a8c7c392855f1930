"""RoIAlign as two matrix products.

torchvision's kernel interpolates every channel at every sample point. But interpolation along one axis
does not depend on the other, so the kernel is asked only for each axis's weights.
"""

import torch
from torch import Tensor
from torchvision.ops import roi_align


def align(grid: Tensor, boxes: Tensor, cells: int) -> Tensor:
    """(channels, height, width), and boxes as shares of the sides → (boxes, channels, cells, cells)"""
    channels, height, width = grid.shape
    across, down = _weights(boxes[:, 0::2], width, cells), _weights(boxes[:, 1::2], height, cells)
    with torch.autocast(grid.device.type, enabled=False):
        strips = down.flatten(0, 1) @ grid.float().permute(1, 2, 0).flatten(1)
        pooled = across[:, None] @ strips.view(len(boxes), cells, width, channels)
    return pooled.permute(0, 3, 1, 2)


def _weights(spans: Tensor, size: int, cells: int) -> Tensor:
    """(boxes, cells, size): RoIAlign of a map one row high, which has a channel for each column."""
    start, end = (spans * size).unbind(1)
    boxes = torch.stack([start, torch.zeros_like(start), end, torch.ones_like(end)], 1)
    columns = torch.eye(size, device=spans.device).view(1, size, 1, size)
    weights: Tensor = roi_align(columns, [boxes], (1, cells), aligned=True)
    return weights[:, :, 0].mT
