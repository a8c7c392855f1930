"""Trained models, and the state from which their training goes on. Weights are plain named arrays."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from ..core.errors import InputError
from ..core.models.shapes import CaptionerShape, ChartShape, DetectorShape
from ..core.text.codec import Codec
from ..core.training.snapshot import Epoch, Position, Snapshot, Weights
from . import hdf5
from .record import Format, Origin, Record, digest_of, validated

DETECTOR = Format("capt.detector", 1, "train-mil-detector")
CAPTIONER = Format("capt.captioner", 1, "run")
STATE = Format("capt.training-state", 1, "run --force")


@dataclass(frozen=True)
class DetectorCard:
    """All of `mil.h5` but its weights."""

    shape: DetectorShape
    predicates: list[str]
    nouns: list[str]
    """Those that the naming head knows."""
    classes: list[str]
    source: dict[str, Any]
    """How the features that it was trained on were made."""
    history: list[Epoch]


@dataclass(frozen=True)
class CaptionerCard:
    """All of `xe.h5` or `scst.h5` but its weights."""

    shape: CaptionerShape | ChartShape
    codec: Codec
    source: dict[str, Any]
    graph_source: dict[str, Any]
    """How its graphs were built: the settings, and under "mil" the detector's digest."""
    history: list[Epoch]


Card = TypeVar("Card", DetectorCard, CaptionerCard)


@dataclass(frozen=True)
class ModelFile(Generic[Card]):
    path: Path
    format: Format
    record: Record
    card: Card

    def weights(self) -> Weights:
        record, about, weights = hdf5.read_unchecked(self.path, self.format)
        if _identity(about, weights) != record.digest:
            raise hdf5.damaged(self.path, self.format)
        return weights


def _identity(about: dict[str, Any], weights: Weights) -> str:
    """More epochs that found nothing better leave the same model, so the history is no part of it."""
    return digest_of({key: value for key, value in about.items() if key != "history"}, weights)


def open_detector(path: Path) -> ModelFile[DetectorCard]:
    record, about = hdf5.read_head(path, DETECTOR)
    return ModelFile(path, DETECTOR, record, validated(DetectorCard, about, path))


def open_captioner(path: Path) -> ModelFile[CaptionerCard]:
    record, about = hdf5.read_head(path, CAPTIONER)
    return ModelFile(path, CAPTIONER, record, validated(CaptionerCard, about, path))


def write_model(
    path: Path, card: DetectorCard | CaptionerCard, weights: Weights, origin: Origin, keep_previous: bool
) -> None:
    format, about = DETECTOR if isinstance(card, DetectorCard) else CAPTIONER, asdict(card)
    hdf5.write(
        path, format, origin, about, weights, digest=_identity(about, weights), keep_previous=keep_previous
    )


def state_path(model: Path) -> Path:
    return model.with_suffix(".state.h5")


def write_state(path: Path, snapshot: Snapshot, origin: Origin, keep_previous: bool) -> None:
    groups = {"weights": snapshot.weights, "best": snapshot.best, "optimiser": snapshot.optimiser}
    arrays = {f"{group}/{name}": array for group, named in groups.items() for name, array in named.items()}
    hdf5.write(path, STATE, origin, asdict(snapshot.position), arrays, keep_previous=keep_previous)


def read_state(path: Path) -> Snapshot:
    _, about, arrays = hdf5.read(path, STATE)

    def group(prefix: str) -> Weights:
        return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}

    return Snapshot(validated(Position, about, path), group("weights/"), group("best/"), group("optimiser/"))


def read_state_head(path: Path) -> tuple[Origin, Position] | None:
    """None where there is no state that could be continued."""
    try:
        record, about = hdf5.read_head(path, STATE)
        return record.origin, validated(Position, about, path)
    except InputError:
        return None
