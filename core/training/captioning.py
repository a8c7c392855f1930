"""The captioner's two objectives: cross-entropy (eq. 19) and self-critical training (eq. 3)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy

from ..models.captioner import Captioner, Images, Predictions
from ..models.execution import PACKED, Execution
from ..models.layers.layout import IGNORED, PackedCaptions, PerImage, to_device
from ..models.replay import Recorded
from ..models.rules import Rules
from ..models.search import GREEDY, sample, scheduled_sampling
from ..text.tokenizer import Tokenizer
from .loop import RngKey
from .rewards import Reward, Samples

LoadImages = Callable[[Sequence[int]], Images]
Validate = Callable[[], dict[str, float]]


def in_turn(
    references: Sequence[Sequence[int]], count: int, example: int, passes: int
) -> list[Sequence[int]]:
    """So many of an image's references, and the next ones in the next pass. With 0, all of them."""
    if not 0 < count < len(references):
        return list(references)
    return [references[(example + passes * count + k) % len(references)] for k in range(count)]


class _TeacherForcingBatch(NamedTuple):
    images: Images
    captions: PackedCaptions
    tags: Tensor | None
    sampling_probability: float
    uniforms: Tensor
    share: float
    """Of the step's tokens."""


@dataclass(frozen=True)
class CrossEntropy:
    model: Captioner
    tokenizer: Tokenizer
    load_images: LoadImages
    validate: Validate
    captions: PerImage
    tags: PerImage | None
    gamma: float
    label_smoothing: float
    scheduled_sampling: float
    scheduled_sampling_limit: float
    references: int = 0
    execution: Execution = PACKED

    def __len__(self) -> int:
        return len(self.captions)

    def load(self, examples: Sequence[int], key: RngKey, whole: Sequence[int] = ()) -> _TeacherForcingBatch:
        def taken(lists: PerImage, of: Sequence[int] = examples) -> PerImage:
            return [in_turn(lists[example], self.references, example, key.passes) for example in of]

        references, tags = self.execution.evened(taken(self.captions)), None
        captions = self.execution.captions(references, self.tokenizer)
        if self.tags:
            tags = captions.alongside(list(chain.from_iterable(self.execution.evened(taken(self.tags)))))
        chance = min(self.scheduled_sampling * key.epoch, self.scheduled_sampling_limit)
        uniforms = _uniforms(examples, references, captions, key) if chance else torch.empty(0)
        tokens = sum(len(caption) for image in taken(self.captions, whole or examples) for caption in image)
        share = int((captions.targets != IGNORED).sum()) / tokens
        images = self.execution.images(self.load_images(examples))
        return _TeacherForcingBatch(images, captions, tags, chance, uniforms, share)

    def measure(self, batch: _TeacherForcingBatch) -> dict[str, Tensor]:
        captions = batch.captions
        if batch.sampling_probability:
            inputs = scheduled_sampling(
                self.model,
                batch.images,
                captions,
                batch.uniforms,
                batch.sampling_probability,
                self.tokenizer,
                self.execution,
            )
            captions = captions._replace(inputs=inputs)
        loss_of = self.execution.compiled(_teaching_loss)
        loss = loss_of(self.model, batch.images, captions, batch.tags, self.gamma, self.label_smoothing)
        return {"loss": loss * batch.share}


def _teaching_loss(
    model: Captioner,
    images: Images,
    captions: PackedCaptions,
    tags: Tensor | None,
    gamma: float,
    label_smoothing: float,
) -> Tensor:
    return multi_task_loss(model(images, captions), captions.targets, tags, gamma, label_smoothing)


def _uniforms(examples: Sequence[int], references: PerImage, captions: PackedCaptions, key: RngKey) -> Tensor:
    """Two for each token, for scheduled sampling."""
    uniforms = np.zeros((len(captions.rows.slots), len(captions.sizes), 2), np.float32)
    images = zip(map(key.of_example, examples), references, strict=True)
    own = [draws.random((len(caption), 2)) for draws, image in images for caption in image]
    for row, drawn in zip(uniforms, own, strict=True):
        row[: len(drawn)] = drawn
    return torch.from_numpy(uniforms)[captions.owners, captions.steps]


def multi_task_loss(
    predictions: Predictions, words: Tensor, tags: Tensor | None, gamma: float, label_smoothing: float
) -> Tensor:
    """Eq. 19, with the minus sign over both terms, as a mean over the batch's tokens."""
    loss = cross_entropy(predictions.words.float(), words, label_smoothing=label_smoothing)
    if predictions.tags is not None and tags is not None:
        loss = loss + gamma * cross_entropy(predictions.tags.float(), tags)
    return loss


class SamplingBatch(NamedTuple):
    images: Images
    examples: list[int]
    uniforms: Tensor  # (images, captions, steps)
    step_samples: int


@dataclass(frozen=True)
class SelfCritical:
    """Rennie et al. 2017: a sample is made likelier by as much as its reward beats a baseline."""

    model: Captioner
    tokenizer: Tokenizer
    load_images: LoadImages
    validate: Validate
    reward: Reward
    images: int
    samples: int
    baseline: Literal["greedy", "mean"]
    tokenizers: Sequence[Tokenizer] = ()
    """Each image's, if they differ."""
    execution: Execution = PACKED

    def __len__(self) -> int:
        return self.images

    def load(self, examples: Sequence[int], key: RngKey, whole: Sequence[int] = ()) -> SamplingBatch:
        shape = (self.samples, self.tokenizer.max_length + 1)
        uniforms = np.stack([key.of_example(example).random(shape, np.float32) for example in examples])
        if self.baseline == "greedy":
            uniforms = np.concatenate([uniforms, np.full_like(uniforms[:, :1], GREEDY)], 1)
        step_samples = len(whole or examples) * self.samples
        return SamplingBatch(
            self.execution.images(self.load_images(examples)),
            list(examples),
            torch.from_numpy(uniforms),
            step_samples,
        )

    def measure(self, batch: SamplingBatch) -> dict[str, Tensor]:
        self.model.eval()  # With dropout, the samples would come from one policy and be scored by another.
        tokenizer, execution, device = self.tokenizer, self.execution, batch.images.device
        recorded = None if execution.static else Recorded(self.model)
        drawn = sample(recorded or self.model, batch.images, batch.uniforms, tokenizer, execution).tolist()
        captions = [list(map(tokenizer.as_caption, image)) for image in drawn]
        packed = to_device(
            execution.captions([image[: self.samples] for image in captions], tokenizer), device
        )
        rules = Rules.of(tokenizer, device)
        if recorded:
            surprise = _surprise(recorded.replay(packed), packed, rules)
        else:
            surprise = execution.compiled(_surprise_anew)(self.model, batch.images, packed, rules)

        # An accelerator is still at work on that.
        owners = np.repeat(batch.examples, batch.uniforms.shape[1]).tolist()
        own = [self.tokenizers[owner] for owner in owners if self.tokenizers]
        samples = Samples([caption for image in captions for caption in image], tokenizer, own)
        rewards = self.reward.score(owners, samples).reshape(len(captions), -1)
        gains = rewards[:, :-1] - rewards[:, -1:] if self.baseline == "greedy" else gain_over_others(rewards)
        weights = to_device(torch.tensor(gains.ravel(), dtype=surprise.dtype), device)[packed.owners]
        loss = (surprise * weights).sum() / batch.step_samples
        return {
            "loss": loss,
            "reward": loss.new_full((), rewards[:, : self.samples].sum() / batch.step_samples),
        }


def _surprise(predictions: Predictions, captions: PackedCaptions, rules: Rules) -> Tensor:
    """Each token's negative log-probability, to the policy that it was drawn from."""
    logits = rules.without_forbidden(predictions.words, captions.steps == 0)
    return cross_entropy(logits, captions.targets, reduction="none")


def _surprise_anew(model: Captioner, images: Images, captions: PackedCaptions, rules: Rules) -> Tensor:
    return _surprise(model(images, captions), captions, rules)


def gain_over_others(rewards: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each sample's reward less the mean of the image's other samples."""
    others: NDArray[np.float64] = (rewards.sum(1, keepdims=True) - rewards) / (rewards.shape[1] - 1)
    return rewards - others
