"""All that it takes to build a pretrained captioner, without torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PretrainedConfig:
    base: str
    """The model's name on the Hub, or the absolute path of its folder."""
    prompt: str
    base_digest: str | None = None
    """Of the weights that it was tuned from. A model that is used as it is takes any."""
    base_revision: str | None = None
    lora_rank: int = 0
    lora_alpha: int = 1
    dropout: float = 0.0
    tune_projection: bool = False
