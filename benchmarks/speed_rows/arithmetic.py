"""The operations that each model needs, counted as `capt.core.speed.arithmetic` says."""

from capt.core.models.configs import ChartConfig, DetectorConfig
from capt.core.models.detector.model import GEOMETRY_WIDTH
from capt.core.models.transformer.config import TransformerConfig
from capt.core.speed.arithmetic import MatrixRate, PhotoOperations
from capt.core.speed.made_up import EDGES

from .turns import Setup, Watch
from .work import Work


def matrix_rate(setup: Setup, watch: Watch) -> None:
    rate = MatrixRate(setup.hardware(), setup.size.width, watch.now)
    while watch.lap(1, rate=rate()):
        pass


def captioning(work: Work, trained: int, decoded: int = 0, tags: bool = False) -> int:
    """For one batch, with so many tokens that need a gradient, and so many that do not."""
    shape, size = work.shape, work.size
    if not isinstance(shape, TransformerConfig):
        return PhotoOperations(shape, size.images, size.regions, EDGES).of(trained, decoded, tags)
    width = shape.width
    layers = shape.encoder_layers * (12 * width + 2 * size.regions) + 2 * shape.layers * width
    image = (
        size.regions * width * ((2 if trained else 1) * shape.feature_width + (3 if trained else 1) * layers)
    )
    token = width * (shape.layers * (14 * width + 2 * size.regions) + shape.words)
    return 2 * (size.images * image + (3 * trained + decoded) * token)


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
