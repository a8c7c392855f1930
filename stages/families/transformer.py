"""The family "transformer": the encoder and decoder of Vaswani et al., over regions or a grid."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from pydantic import NonNegativeInt as Natural
from pydantic import PositiveInt as Count
from pydantic import model_validator

from ...core.models.transformer.config import TransformerConfig
from ..settings import ModelSettings
from ..settings.section import Chance, setting
from .base import Family, ImageInputs

if TYPE_CHECKING:
    from ...core.models.captioner import Captioner, Images


class TransformerSettings(ModelSettings):
    width: Count = setting(512, "Transformer: the width of each region and each word, in every layer.")
    dropout: Chance = setting(
        0.1, "The share of embeddings and of each sublayer's output dropped in training."
    )
    layers: Count = setting(3, "Transformer: the decoder's layers.")
    encoder_layers: Natural = setting(
        3, "Transformer: the layers in which regions attend to each other, or 0."
    )
    heads: Count = setting(8, "Transformer: attention heads. The width must be a multiple of this.")
    feed_forward_width: Count | None = setting(
        None, "Transformer: the hidden layer of each feed-forward network. Unset: four times the width."
    )

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width = {self.width} must be a multiple of heads = {self.heads}")
        return self


class Transformer(Family):
    Settings = TransformerSettings
    Config = TransformerConfig

    def build(self, config: TransformerConfig) -> "Captioner":
        from ...core.models.transformer.model import TransformerCaptioner

        return TransformerCaptioner(config)

    def collate(self, config: TransformerConfig, tokenizer: Any, images: Sequence[ImageInputs]) -> "Images":
        from ...core.models.transformer.model import RegionBatch

        return RegionBatch.of([image.regions for image in images])

    def recipe(self, config: TransformerConfig, source: Mapping[str, Any]) -> str:
        return "transformer"
