"""What the machine can multiply, and how much of that a captioner needs.

A multiplication with its addition is two operations. Each real token goes through each weight once, and
each image once. Padding, copies of an image, work done twice and all that is not a matrix product count
for nothing. Training is three products for one, or two where the input needs no gradient.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch

from ..hardware import Hardware
from ..models.configs import PhotoConfig


def now(device: torch.device) -> float:
    """Once the device has done all that it was given."""
    if device.type != "cpu":
        torch.accelerator.synchronize(device)
    return time.perf_counter()


class MatrixRate:
    """Operations a second in the fastest product, of several shapes and layouts, by either CPU library."""

    def __init__(self, hardware: Hardware, width: int, clock: Callable[[], float] | None = None) -> None:
        self._now = clock or partial(now, hardware.device)
        random = partial(torch.randn, device=hardware.device, dtype=hardware.dtype)
        unit = width * (1 if hardware.device.type == "cpu" else 4) * 128 // 125
        products: list[tuple[int, Callable[[], object]]] = []
        for rows, inner, columns in [(unit, unit, unit), (2 * unit,) * 3, (4 * unit, unit, 2 * unit)]:
            left, right, out = random(rows, inner), random(inner, columns), random(rows, columns)
            layouts = [(left, right), (left.T.contiguous().T, right), (left, right.T.contiguous().T)]
            ways = [partial(torch.mm, *layout, out=out) for layout in layouts]
            if left.is_cpu and torch.backends.mkldnn.is_available():
                ways.append(
                    partial(torch.ops.mkldnn._linear_pointwise, left, layouts[2][1].T, None, "none", [], "")
                )
            products += [(2 * rows * inner * columns, way) for way in ways]
        self._fastest = sorted(products, key=lambda each: max(self._rate(*each), self._rate(*each)))[-3:]

    def __call__(self) -> float:
        return max(self._rate(*product) for product in self._fastest * 2)

    def _rate(self, operations: int, multiply: Callable[[], object]) -> float:
        started = self._now()
        multiply()
        return operations / (self._now() - started)


class PhotoOperations(NamedTuple):
    """For a batch of so many images, each with so many regions and edges."""

    shape: PhotoConfig
    images: int
    regions: int
    edges: int

    def of(self, trained: int, decoded: int = 0, tags: bool = False) -> int:
        """With so many tokens that need a gradient, and so many that do not."""
        shape, width, bottom = self.shape, self.shape.width, self.shape.bottom_width
        kinds, nodes = 1 + shape.graph, self.regions + self.edges * shape.graph
        features = self.regions * shape.feature_width * width
        keys = nodes * width * shape.attention_width + 4 * bottom * width
        keys += shape.graph * (self.regions + 8 * self.edges) * width**2
        image = 2 * features + 3 * keys if trained else features + keys

        token = 4 * bottom * (shape.embedding_width + bottom + width) + 4 * width * (
            bottom + (1 + kinds) * width
        )
        token += kinds * bottom * shape.attention_width + nodes * (shape.attention_width + width)
        token += width * shape.words + width**2 * ((shape.tags != "none") + tags)
        return 2 * (self.images * image + (3 * trained + decoded) * token)
