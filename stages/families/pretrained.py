"""The family "pretrained": an image-text-to-text model of transformers, as it is or tuned with LoRA."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pydantic import NonNegativeInt as Natural
from pydantic import PositiveInt as Count

from ...core.errors import InputError
from ...core.pretrained.config import PretrainedConfig
from ...core.pretrained.files import WEIGHTS_KEY, is_here, revision_of, token_source, weights_digest
from ...core.pretrained.names import ENCODER_PREFIX, base_of
from ...core.pretrained.tokenizer import PretrainedTokenizer
from ...core.training.sizing import LIMIT
from ..settings import ModelSettings
from ..settings import Settings as RunSettings
from ..settings.section import Chance, Prompt, setting
from .base import Family, ImageInputs, ModelSpec, TrainingData

if TYPE_CHECKING:
    from ...core.models.captioner import Captioner, Images

DEFAULT_PROMPT = "Write a short caption for this photo in one sentence."
UNTUNED_LENGTH = 100
UNTUNED_SEARCH: dict[str, Any] = {"decode.beam": 3, "decode.length_penalty": 0.5}


class PretrainedSettings(ModelSettings):
    prompt: Prompt = setting(DEFAULT_PROMPT, "Pretrained: what the model is asked of each picture.")
    lora_rank: Natural = setting(16, "Pretrained: the rank of LoRA on the language model's layers, or 0.")
    lora_alpha: Count = setting(32, "Pretrained: LoRA's update is scaled by this over the rank.")
    dropout: Chance = setting(0.0, "The share of LoRA's inputs dropped in training.")
    tune_projection: bool = setting(True, "Pretrained: also learn a linear map of the image tokens.")


class Pretrained(Family):
    """The base model is the one whose image tokens are the features, so it is named only once."""

    Settings = PretrainedSettings
    Config = PretrainedConfig
    Tokenizer = PretrainedTokenizer

    def build(self, config: PretrainedConfig) -> "Captioner":
        from ...core.pretrained.model import PretrainedCaptioner

        return PretrainedCaptioner.load(config)

    def idle(self, settings: PretrainedSettings) -> dict[str, str]:
        unused = [] if settings.lora_rank else ["lora_alpha", "dropout"]
        return {"min_count": "the model has its own tokenizer"} | dict.fromkeys(unused, "there is no LoRA")

    def check(self, settings: RunSettings) -> None:
        model: Any = settings.model
        if not (model.lora_rank or model.tune_projection):
            raise InputError("There is nothing to train. Set model.lora_rank or model.tune_projection.")
        if not settings.files.features:
            _base({"features.encoder": None if settings.features.imports else settings.features.encoder})

    def learn_tokenizer(self, data: TrainingData) -> PretrainedTokenizer:
        return PretrainedTokenizer(_base(data.features.source), LIMIT)

    def configure(self, data: TrainingData, tokenizer: Any) -> PretrainedConfig:
        base, own = _base(data.features.source), data.settings
        if token_source(base)[WEIGHTS_KEY] != data.features.source.get(WEIGHTS_KEY):
            raise InputError(
                f"{base} has changed since it made {data.features.path}. Run `capt extract-features --force`."
            )
        identity = weights_digest(base), revision_of(base)
        return PretrainedConfig(
            base, own.prompt, *identity, own.lora_rank, own.lora_alpha, own.dropout, own.tune_projection
        )

    def adapt(self, spec: ModelSpec, settings: RunSettings) -> ModelSpec:
        """The base may be elsewhere than it was in training, or have another name."""
        base, named = spec.config.base, base_of(settings.features.encoder)
        if named and is_here(named) and weights_digest(named) == spec.config.base_digest:
            base = named
        config = replace(spec.config, base=base, prompt=settings.decode.prompt or spec.config.prompt)
        return ModelSpec(self, config, PretrainedTokenizer(base, spec.tokenizer.max_length))

    def collate(self, config: PretrainedConfig, tokenizer: Any, images: Sequence[ImageInputs]) -> "Images":
        from ...core.pretrained.model import TokenBatch

        return TokenBatch.of([image.regions for image in images])

    def notes(self, config: PretrainedConfig) -> list[str]:
        return [
            f"capt cannot tell which pictures {config.base} was pretrained on. If these are of a public "
            "set such as COCO, their scores may not be held-out ones."
        ]

    def recipe(self, config: PretrainedConfig, source: Mapping[str, Any]) -> str:
        return "finetune"


def _base(source: Mapping[str, Any]) -> str:
    if (base := base_of(source.get("features.encoder") or "")) is None:
        raise InputError(
            'The family "pretrained" reads its own model\'s image tokens, and no other features. Use '
            f'`-c finetune`, or set features.boxes = "encoder" and features.encoder = "{ENCODER_PREFIX}NAME".'
        )
    return base
