"""What the machine can multiply, and how much of that each model needs.

A multiplication with its addition is two operations. Each real token goes through each weight once, and
each image once. Padding, copies of an image, work done twice and all that is not a matrix product count
for nothing. Training is three products for one, or two where the input needs no gradient.
"""

from collections.abc import Callable
from functools import partial

import torch

from capt.core.models.configs import ChartConfig, DetectorConfig, PhotoConfig
from capt.core.models.detector.model import GEOMETRY_WIDTH

from .turns import Setup, Watch
from .work import EDGES, Work


def matrix_rate(setup: Setup, watch: Watch) -> None:
    """The fastest single product, of any of these shapes and layouts, by either of torch's CPU libraries."""
    hardware = setup.hardware()
    random = partial(torch.randn, device=hardware.device, dtype=torch.bfloat16 if hardware.bfloat16 else None)
    unit = setup.size.width * (1 if hardware.device.type == "cpu" else 4) * 128 // 125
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

    def rate(operations: int, multiply: Callable[[], object]) -> float:
        started = watch.now()
        multiply()
        return operations / (watch.now() - started)

    fastest = sorted(products, key=lambda product: max(rate(*product), rate(*product)))[-3:]
    while watch.lap(1, rate=max(rate(*product) for product in fastest * 2)):
        pass


def _token(shape: PhotoConfig, regions: int) -> int:
    width, bottom, attention, kinds = shape.width, shape.bottom_width, shape.attention_width, 1 + shape.graph
    lstms = 4 * bottom * (shape.embedding_width + bottom + width) + 4 * width * (bottom + (1 + kinds) * width)
    attending = kinds * bottom * attention + (regions + EDGES * shape.graph) * (attention + width)
    return lstms + attending + width * shape.words + width**2 * (shape.tags != "none")


def captioning(work: Work, trained: int, decoded: int = 0, tags: bool = False) -> int:
    """For one batch, with so many tokens that need a gradient, and so many that do not."""
    shape, regions, width = work.shape, work.size.regions, work.shape.width
    features = regions * shape.feature_width * width
    nodes = (regions + EDGES * shape.graph) * width * shape.attention_width + 4 * shape.bottom_width * width
    nodes += shape.graph * (regions + 8 * EDGES) * width**2
    image = 2 * features + 3 * nodes if trained else features + nodes
    token = _token(shape, regions) + tags * width**2
    return 2 * (work.size.images * image + (3 * trained + decoded) * token)


def multi_instance(shape: DetectorConfig, images: int, regions: int, cells: int) -> int:
    pairs = regions * (regions - 1)
    first = 2 * regions * shape.feature_width + cells * shape.map_width + pairs * (cells + GEOMETRY_WIDTH)
    return 2 * images * shape.width * (2 * first + 3 * pairs * shape.predicates)


def relation_attention(shape: ChartConfig, charts: int, cells: int, tokens: int) -> int:
    """Att_L's few labels are left out."""
    cell, relation, attention = shape.feature_width + 2, shape.relation_width, shape.attention_width
    chart = 2 * cells * cell * (2 * relation + attention) + 3 * cells**2 * relation * (relation + attention)
    readout = shape.width + cell + relation + shape.embedding_width
    token = 5 * shape.width * (shape.embedding_width + readout) + readout * shape.words
    token += 3 * shape.width * attention + cells * (attention + cell) + cells**2 * (attention + relation)
    return 2 * (charts * chart + 3 * tokens * token)
