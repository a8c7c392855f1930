"""A captioner's checkpoint, as its family reads and writes it."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from ...artifacts.checkpoints import CaptionerMetadata, Checkpoint, open_captioner
from ...artifacts.storage.record import validated
from ...core.errors import InputError
from . import load_family
from .base import ModelSpec


@dataclass(frozen=True)
class SavedModel(Checkpoint[CaptionerMetadata]):
    card: CaptionerMetadata

    @cached_property
    def spec(self) -> ModelSpec:
        """Or an InputError, if its family is not installed."""
        shape = self.card.shape
        name = shape.get("family") or ("charts" if "attention" in shape else "photographs")
        try:
            family = load_family(str(name))
        except InputError as error:
            raise InputError(f"{self.path} is a model of the family {name}. {error}") from None
        config = validated(family.Config, shape, self.path)
        return ModelSpec(family, config, validated(family.Tokenizer, self.card.codec, self.path))


def open_model(path: Path) -> SavedModel:
    return SavedModel(**vars(open_captioner(path)))


def stored(spec: ModelSpec) -> tuple[dict[str, Any], dict[str, Any]]:
    """The config and the tokenizer. The first two families add no name, and so keep their digests."""
    name = {} if spec.family.name in ("photographs", "charts") else {"family": spec.family.name}
    return name | asdict(spec.config), asdict(cast(Any, spec.tokenizer))
