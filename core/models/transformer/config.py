"""All that is needed to build the Transformer again, apart from its weights. It imports no torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TransformerConfig:
    feature_width: int
    words: int
    width: int
    layers: int
    encoder_layers: int
    heads: int
    feed_forward_width: int | None
    dropout: float
