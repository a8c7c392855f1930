"""The rewards of self-critical training. Each is made from a `RewardData`, once for each split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ...artifacts.dataset import Entry
from ...core.metrics.metric import MetricOptions
from ...core.plugins import Registry
from ...core.progress import QUIET, Progress
from ...core.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from ...core.training.rewards import Reward


@dataclass(frozen=True, eq=False)
class RewardData:
    """The images that a reward will be asked about, in the order that numbers them."""

    entries: Sequence[Entry]
    root: Path
    tokenizer: Tokenizer
    options: MetricOptions = field(default_factory=MetricOptions)
    """For a reward that is a metric too."""
    progress: Progress = QUIET

    def file(self, image: int) -> Path:
        return self.root / self.entries[image].file


REWARDS: Registry[Callable[[RewardData], "Reward"]] = Registry(
    "capt.rewards",
    {
        "cider": "capt.stages.rewards.built_in:cider",
        "bleu": "capt.stages.rewards.built_in:bleu",
        "clipscore": "capt.stages.rewards.built_in:clipscore",
        "siglip": "capt.stages.rewards.built_in:siglip",
        "claims": "capt.stages.rewards.built_in:claims",
        "labels": "capt.stages.rewards.built_in:labels",
    },
)

OF_PICTURES = ("clipscore", "siglip")
"""Those that are the metrics of the same names."""


def added_rewards() -> list[str]:
    """Those of other packages, whose weights are under `scst.rewards`."""
    return [name for name in REWARDS.names() if name not in REWARDS.builtins]
