"""RoIAlign to one cell, as a matrix product.

torchvision's kernel interpolates every channel at every sample point. But the result is a weighted mean
of the map, and a weight is the product of one for each axis, so the kernel is asked only for those.
"""

import torch
from torch import Tensor
from torchvision.ops import roi_align


def box_means(grids: Tensor, boxes: list[Tensor]) -> Tensor:
    """(images, channels, height, width), and each image's boxes in cells → (all boxes, channels)"""
    corners, (height, width) = torch.cat(boxes), grids.shape[2:]
    shares = _shares(corners[:, 1::2], height)[:, :, None] * _shares(corners[:, 0::2], width)[:, None]
    by_image = zip(shares.flatten(1).split([len(own) for own in boxes]), grids.flatten(2), strict=True)
    with torch.autocast(grids.device.type, enabled=False):
        return torch.cat([own @ grid.T for own, grid in by_image])


def _shares(spans: Tensor, size: int) -> Tensor:
    """(boxes, size): RoIAlign of a map one row high, which has a channel for each column."""
    start, end = spans.unbind(1)
    boxes = torch.stack([start, torch.zeros_like(start), end, torch.ones_like(end)], 1)
    columns = torch.eye(size, device=spans.device).view(1, size, 1, size)
    shares: Tensor = roi_align(columns, [boxes], 1, aligned=True)
    return shares.flatten(1)
