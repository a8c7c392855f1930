"""A captioner's checkpoint, as its family reads and writes it."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from ...artifacts.checkpoints import CAPTIONER, CaptionerMetadata, Checkpoint, ExportMetadata, open_captioner
from ...artifacts.storage.record import Provenance, Record, digest_of, validated
from ...core.errors import InputError
from ...core.pretrained.config import PretrainedConfig
from ...core.pretrained.files import token_source
from ...core.pretrained.names import OWN_FILE, is_pretrained, model_location
from ...core.pretrained.tokenizer import PretrainedTokenizer
from ...core.training.state import Weights
from . import load_family
from .base import ModelSpec
from .pretrained import DEFAULT_PROMPT, UNTUNED_LENGTH, UNTUNED_SEARCH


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


class UntunedModel(SavedModel):
    """A pretrained model as it is. It stands for a checkpoint in which nothing was trained."""

    def weights(self) -> Weights:
        return {}


def open_model(path: Path) -> SavedModel:
    """A checkpoint, an exported model, or a pretrained model's name or folder. Nothing is downloaded."""
    return _open_base(path) if is_pretrained(path) else SavedModel(**vars(open_captioner(path)))


def is_run(path: Path) -> bool:
    """Whether what names a model is a run directory, which stands for its best one."""
    return path.is_dir() and not is_pretrained(path)


def _open_base(path: Path) -> UntunedModel:
    """One that capt merged keeps its prompt, its search and the prints of the pictures that it learned."""
    base, prompt, longest = model_location(path).as_posix(), DEFAULT_PROMPT, UNTUNED_LENGTH
    search, past = UNTUNED_SEARCH, CaptionerMetadata({}, {}, {}, {}, [], learned="")
    if (path / OWN_FILE).is_file() and (tuned := open_model(path / OWN_FILE)).exported:
        prompt, longest = tuned.spec.config.prompt, tuned.spec.tokenizer.max_length
        search, past = tuned.exported.settings, tuned.card
    shape, codec = stored(
        ModelSpec(
            load_family("pretrained"), PretrainedConfig(base, prompt), PretrainedTokenizer(base, longest)
        )
    )
    card = replace(past, shape=shape, codec=codec, source=token_source(base))
    record = Record.of(CAPTIONER, Provenance(), digest_of([shape, codec, card.source]))
    return UntunedModel(path, CAPTIONER, record, card, ExportMetadata(search, {}))


def stored(spec: ModelSpec) -> tuple[dict[str, Any], dict[str, Any]]:
    """The config and the tokenizer. The first two families add no name, and so keep their digests."""
    name = {} if spec.family.name in ("photographs", "charts") else {"family": spec.family.name}
    return name | asdict(spec.config), asdict(cast(Any, spec.tokenizer))
