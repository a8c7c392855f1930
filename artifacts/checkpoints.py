"""Trained models, and the state from which their training goes on. Weights are plain named arrays."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from ..core.errors import InputError
from ..core.models.configs import DetectorConfig
from ..core.training.state import Epoch, Position, TrainState, Weights
from .networks import Probes
from .storage import hdf5
from .storage.record import Format, Provenance, Record, digest_of, validated

DETECTOR = Format("capt.detector", 1, "train-mil-detector")
CAPTIONER = Format("capt.captioner", 2, "run")
EXPORT = Format("capt.model", 1, "export")
STATE = Format("capt.training-state", 1, "run --force")

_STATE_GROUPS = ("weights", "best", "optimiser", "average")


@dataclass(frozen=True)
class DetectorMetadata:
    """All of `mil.h5` but its weights."""

    shape: DetectorConfig
    predicates: list[str]
    nouns: list[str]
    """Those that the naming head knows."""
    classes: list[str]
    source: dict[str, Any]
    """How the features that it was trained on were made."""
    history: list[Epoch]
    folds: list[list[str]] = field(default_factory=list)
    """For each cross-fitted detector, the digests of the features that it was not trained on."""


@dataclass(frozen=True)
class CaptionerMetadata:
    """All of `xe.h5` or `scst.h5` but its weights."""

    shape: dict[str, Any]
    """The fields of its family's config. All families but the first two add their name, under "family"."""
    codec: dict[str, Any]
    """The fields of its tokenizer."""
    source: dict[str, Any]
    graph_source: dict[str, Any]
    """How its graphs were built: the settings, and under "mil" the detector's digest."""
    history: list[Epoch]
    learned: str | None = None
    """The prints of the pictures that it and its starts were trained on. Version 1 lacks them."""
    learned_more: bool = False
    """Whether it was tuned from a model whose pictures are not known."""
    succeeds: str | None = None
    """Of a model that was tuned from a given one: the digest of the `xe.h5` that its run had then."""


Card = TypeVar("Card", DetectorMetadata, CaptionerMetadata)


@dataclass(frozen=True)
class ExportMetadata:
    """What an exported file says besides its models."""

    settings: dict[str, Any]
    probes: Probes


@dataclass(frozen=True)
class Checkpoint(Generic[Card]):
    """A model keeps its record when it is exported, so either file stands for the other."""

    path: Path
    format: Format
    record: Record
    card: Card
    exported: ExportMetadata | None = None

    def weights(self) -> Weights:
        if self.exported:
            record, _, arrays = hdf5.read(self.path, EXPORT)
            digest, weights = record.inputs.get(self.format.name), _group(arrays, self.format.name)
        else:
            record, about, weights = hdf5.read_unchecked(self.path, self.format)
            if (digest := _identity(about, weights)) != record.digest:
                raise hdf5.damaged(self.path, self.format)
        # One model's weights with another's vocabulary give fluent nonsense.
        if digest != self.record.digest:
            raise hdf5.replaced(self.path)
        return weights


def _group(arrays: Weights, name: str) -> Weights:
    return {
        key.removeprefix(f"{name}/"): array for key, array in arrays.items() if key.startswith(f"{name}/")
    }


def _identity(about: dict[str, Any], weights: Weights) -> str:
    """More epochs that found nothing better leave the same model, so its past is no part of it."""
    past = ("history", "learned", "learned_more", "succeeds")
    return digest_of({key: value for key, value in about.items() if key not in past}, weights)


def open_detector(path: Path) -> Checkpoint[DetectorMetadata]:
    return _open(path, DETECTOR, DetectorMetadata)


def open_captioner(path: Path) -> Checkpoint[CaptionerMetadata]:
    return _open(path, CAPTIONER, CaptionerMetadata)


@dataclass(frozen=True)
class _Packed:
    record: dict[str, Any]
    card: dict[str, Any]


@dataclass(frozen=True)
class _Export:
    models: dict[str, _Packed]
    """By the names of their formats, which are also the groups that hold their weights."""
    probes: Probes


def _open(path: Path, format: Format, card: type[Card]) -> Checkpoint[Card]:
    if hdf5.format_name(path, format) != EXPORT.name:
        record, about = hdf5.read_head(path, format)
        return Checkpoint(path, format, record, validated(card, about, path))
    outer, about = hdf5.read_head(path, EXPORT)
    export = validated(_Export, about, path)
    if (packed := export.models.get(format.name)) is None:
        raise InputError(f"{path} holds no {format.name}. Give another file.")
    record, wrapping = Record.read(packed.record, format, path), ExportMetadata(outer.settings, export.probes)
    return Checkpoint(path, format, record, validated(card, packed.card, path), wrapping)


def write_export(
    path: Path,
    captioner: Checkpoint[CaptionerMetadata],
    detector: Checkpoint[DetectorMetadata] | None,
    wrapping: ExportMetadata,
    keep_previous: bool,
) -> None:
    models: list[Checkpoint[Any]] = [captioner, detector] if detector else [captioner]
    packed = {model.format.name: _Packed(asdict(model.record), asdict(model.card)) for model in models}
    arrays = {
        f"{model.format.name}/{name}": each for model in models for name, each in model.weights().items()
    }
    provenance = Provenance(wrapping.settings, {model.format.name: model.record.digest for model in models})
    about = asdict(_Export(packed, wrapping.probes))
    hdf5.write(path, EXPORT, provenance, about, arrays, keep_previous=keep_previous)


def write_model(
    path: Path,
    card: DetectorMetadata | CaptionerMetadata,
    weights: Weights,
    provenance: Provenance,
    keep_previous: bool,
) -> None:
    format, about = DETECTOR if isinstance(card, DetectorMetadata) else CAPTIONER, asdict(card)
    hdf5.write(
        path,
        format,
        provenance,
        about,
        weights,
        digest=_identity(about, weights),
        keep_previous=keep_previous,
    )


def state_path(model: Path) -> Path:
    return model.with_suffix(".state.h5")


def write_state(path: Path, train_state: TrainState, provenance: Provenance, keep_previous: bool) -> None:
    arrays = {
        f"{group}/{name}": each
        for group in _STATE_GROUPS
        for name, each in getattr(train_state, group).items()
    }
    hdf5.write(path, STATE, provenance, asdict(train_state.position), arrays, keep_previous=keep_previous)


def read_state(path: Path) -> TrainState:
    _, about, arrays = hdf5.read(path, STATE)
    return TrainState(
        validated(Position, about, path), **{name: _group(arrays, name) for name in _STATE_GROUPS}
    )


def read_state_head(path: Path) -> tuple[Provenance, Position] | None:
    """None where there is no state that could be continued."""
    try:
        record, about = hdf5.read_head(path, STATE)
        return record.provenance, validated(Position, about, path)
    except InputError:
        return None
