"""Where training stands, as plain values that can be saved and taken up again."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

Weights = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Step:
    number: int
    """From 1, through all the epochs."""
    epoch: int
    learning_rate: float
    gradient_norm: float
    """Before clipping."""
    measures: dict[str, float]


@dataclass(frozen=True)
class Epoch:
    number: int
    """From 1. Where the starting weights compete, they are epoch 0, which has no training."""
    training: dict[str, float]
    """Means over the epoch's steps."""
    validation: dict[str, float]
    """The first one chooses the best weights, and more is better."""
    wins_ties: bool = False

    @property
    def merit(self) -> float:
        return next(iter(self.validation.values()))

    def __str__(self) -> str:
        training, validation = (
            ", ".join(f"{name} {value:.3f}" for name, value in measures.items())
            for measures in (self.training, self.validation)
        )
        return f"{training if self.number else 'the starting weights'}; validation {validation}"


def best_epoch(history: list[Epoch]) -> Epoch:
    """Of equals, the last, unless one wins ties."""
    return max(history, key=lambda epoch: (epoch.merit, epoch.wins_ties, epoch.number))


def epochs_without_gain(history: list[Epoch]) -> int:
    """Since the merit or the loss was last at a new best. On few images, only the loss is steady."""
    if not history:
        return 0
    highest = max(history, key=lambda epoch: epoch.merit)
    lowest = min(history, key=lambda epoch: epoch.validation.get("loss", 0))
    return epochs_in(history) - max(highest.number, lowest.number)


def epochs_in(history: list[Epoch]) -> int:
    """How many were trained."""
    return history[-1].number if history else 0


@dataclass
class Position:
    history: list[Epoch] = field(default_factory=list)
    step: int = 0
    """Steps taken in the epoch under way."""
    sums: dict[str, float] = field(default_factory=dict)
    """Of those steps' measurements."""

    @property
    def epochs_done(self) -> int:
        return epochs_in(self.history)

    @property
    def epochs_begun(self) -> int:
        return self.epochs_done + (self.step > 0)

    def __str__(self) -> str:
        done = self.epochs_done
        return f"step {self.step} of epoch {done + 1}" if self.step or not done else f"epoch {done}"


@dataclass(frozen=True)
class TrainState:
    """It needs no random state, since all randomness is keyed by the seed and the position."""

    position: Position
    weights: Weights
    best: Weights
    optimiser: Weights
    average: Weights
    """Empty unless the weights are averaged."""
