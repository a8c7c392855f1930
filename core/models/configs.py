"""All that is needed to build each model again, apart from its weights."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class DetectorConfig:
    feature_width: int
    map_width: int
    width: int
    predicates: int
    nouns: int
    dropout: float


@dataclass(frozen=True)
class PhotoConfig:
    feature_width: int
    words: int
    names: int
    predicates: int
    graph: bool
    convolution: bool
    tags: Literal["none", "I", "II"]
    width: int
    bottom_width: int
    embedding_width: int
    attention_width: int
    dropout: float
    residual: bool = False


ENCODER_STRIDE = 16
"""The side of a cell of the chart model's own encoder, in pixels."""
ChartAttention = Literal["features", "relations", "labels"]


@dataclass(frozen=True)
class ChartConfig:
    feature_width: int
    words: int
    attention: list[ChartAttention]
    blind: bool
    cell_width: int
    relation_width: int
    relation_grid: int
    width: int
    embedding_width: int
    attention_width: int
    dropout: float
    encoder_width: int = 0


@dataclass(frozen=True)
class MarkConfig:
    feature_width: int
    words: int
    attention: list[ChartAttention]
    relation_width: int
    width: int
    embedding_width: int
    attention_width: int
    dropout: float
    kinds: list[str] = field(default_factory=list)
    """Of the charts that it was trained on."""
