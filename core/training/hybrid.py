"""The hybrid objective of Chen et al. (eq. 8): cross-entropy gives way to self-critical training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor
from torch.nn.functional import cross_entropy

from ..models.captioner import Captioner, Images
from ..models.execution import Execution
from ..models.layers.layout import PackedCaptions, PerImage
from .captioning import SamplingBatch, SelfCritical, in_turn
from .loop import RngKey


class _HybridBatch(NamedTuple):
    sampling: SamplingBatch
    references: PackedCaptions
    step_references: int
    cross_entropy_weight: float


@dataclass(frozen=True)
class Hybrid:
    """Both losses are sums over a caption's words (eq. 6 and 7), and means over the captions."""

    self_critical: SelfCritical
    captions: PerImage
    references: int
    fade_epochs: float
    floor: float

    @property
    def model(self) -> Captioner:
        return self.self_critical.model

    @property
    def execution(self) -> Execution:
        return self.self_critical.execution

    def __len__(self) -> int:
        return len(self.self_critical)

    def cross_entropy_weight(self, epochs_done: float) -> float:
        """1 - λ, which falls in a straight line from 1 to the floor."""
        left = max(1 - epochs_done / self.fade_epochs, 0.0) if self.fade_epochs else 0.0
        return self.floor + (1 - self.floor) * left

    def load(self, examples: Sequence[int], key: RngKey, whole: Sequence[int] = ()) -> _HybridBatch:
        taken = {e: in_turn(self.captions[e], self.references, e, key.passes) for e in whole or examples}
        own = [taken[example] for example in examples]
        references = self.execution.captions(own, self.self_critical.tokenizer)
        weight = self.cross_entropy_weight(key.epoch + key.share_done)
        sampling = self.self_critical.load(examples, key, whole)
        return _HybridBatch(sampling, references, sum(map(len, taken.values())), weight)

    def measure(self, batch: _HybridBatch) -> dict[str, Tensor]:
        measures, weight = self.self_critical.measure(batch.sampling), batch.cross_entropy_weight
        if not weight:
            return measures
        surprise = self.execution.compiled(_summed_surprise)(
            self.model.train(), batch.sampling.images, batch.references
        )
        supervised = surprise / batch.step_references
        return measures | {"loss": (1 - weight) * measures["loss"] + weight * supervised}

    def validate(self) -> dict[str, float]:
        return self.self_critical.validate()


def _summed_surprise(model: Captioner, images: Images, captions: PackedCaptions) -> Tensor:
    return cross_entropy(model(images, captions).words.float(), captions.targets, reduction="sum")
