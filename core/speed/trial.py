"""Trains, samples and searches with a new captioner on made-up data: how fast, and whether rightly."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from ..feeding import fed
from ..hardware import Hardware
from ..metrics import CiderReward
from ..metrics.ngrams import Floats
from ..models.configs import PhotoConfig
from ..models.execution import PACKED, Execution
from ..models.layers.layout import PackedCaptions, PerImage, sums_by, to_device
from ..models.layers.plain import plain_layers
from ..models.photographs.graph_encoder import PhotoBatch
from ..models.photographs.model import PhotoCaptioner
from ..models.rules import Rules
from ..models.search import BeamSearch
from ..prefetch import batched
from ..text.tokenizer import SPECIAL, WordTokenizer
from ..training.captioning import CrossEntropy, SelfCritical
from ..training.loop import Objective, RngKey, steps_ahead
from ..training.rewards import Samples
from .arithmetic import PhotoOperations, now
from .made_up import EDGES, random_graph, random_regions
from .repeating import train_on_one_batch

Task = Literal["xe", "scst", "beam"]

CAPTIONS, BEAM, _REGIONS, _SHORTEST = 5, 3, 36, 6
_TOLERANCE = {torch.float32: 0.01, torch.bfloat16: 0.2}
_LEAST_SHARE = 1e-3
"""A weight's gradient that is a smaller share of the whole may be mostly rounding."""
_SPREAD = 3.0
"""Of the logits. A new model's are nearly flat, and would hide a fault."""


class Measured(NamedTuple):
    rate: float
    """Captions a second, or for search images."""
    operations: float
    """A second."""
    error: float
    """Against the plain way: that of the worst weight's gradient, or for search of the captions' scores."""
    agrees: bool
    first_seconds: float
    """Of the first step, which compiles."""


@dataclass
class _Heard:
    """CIDEr-D, and a number that tells samples apart where that is 0. It keeps the last ones."""

    reward: CiderReward
    ids: Sequence[Sequence[int]] = ()
    scores: Floats = field(default_factory=lambda: np.zeros(0))

    def score(self, images: Sequence[int], samples: Samples) -> Floats:
        self.ids = samples.ids
        self.scores = self.reward.score(images, samples.ids) + [sum(ids) % 7 / 7 for ids in samples.ids]
        return self.scores


class Trial:
    """The plain way is autograd on packed captions. An untrained model's captions seldom end early."""

    def __init__(self, shape: PhotoConfig, images: int, max_length: int, hardware: Hardware) -> None:
        random, self._hardware, self._device = np.random.default_rng(0), hardware, hardware.device
        self._tokenizer = WordTokenizer([*SPECIAL, *map(str, range(shape.words - len(SPECIAL)))], max_length)
        regions = [random_regions(random, _REGIONS, shape.feature_width) for _ in range(images)]
        features: list[Any] = [torch.from_numpy(each.features).to(self._device) for each in regions]
        self._regions = [each._replace(features=own) for each, own in zip(regions, features, strict=True)]
        self._graphs = [random_graph(random, _REGIONS) for _ in range(images)]
        self._operations, self._all = PhotoOperations(shape, images, _REGIONS, EDGES), list(range(images))

        def caption() -> list[int]:
            length = random.integers(min(_SHORTEST, max_length), max_length + 1)
            return [*random.integers(len(SPECIAL), shape.words, length).tolist(), self._tokenizer.eos]

        self._captions = [[caption() for _ in range(CAPTIONS)] for _ in range(images)]
        self._reward = _Heard(CiderReward(self._captions))
        torch.manual_seed(0)
        self._model = model = PhotoCaptioner(shape).to(self._device)
        with torch.no_grad():
            for layer in [layer for layer in model.modules() if isinstance(layer, nn.Linear)]:
                nn.init.kaiming_uniform_(layer.weight, nonlinearity="relu")
            model.word_layer.weight.mul_(_SPREAD / self._plain(self._captions)[0].std())

    def __call__(self, task: Task, execution: Execution, seconds: float) -> Measured:
        def step(examples: list[int]) -> Any:
            return (
                self._search(execution, examples)
                if task == "beam"
                else self._train(task, execution, examples)
            )

        with self._hardware.repeatable():
            started, found = now(self._device), step(self._all)
            first_seconds = now(self._device) - started
            # A CUDA graph is recorded at the second call, and from the third on replayed with other inputs.
            for examples in [self._all[::-1], self._all] if execution.backend else ():
                found = step(examples)
            check: Any = {"xe": self._check_xe, "scst": self._check_scst, "beam": self._check_beam}[task]
            error, operations = check(found)
            steps = (
                self._searches(execution, seconds)
                if task == "beam"
                else self._steps(task, execution, seconds)
            )
        items = len(self._all) * (1 if task == "beam" else CAPTIONS)
        agrees = math.isfinite(error) and error <= _TOLERANCE[self._hardware.dtype]
        return Measured(items * steps, operations * steps, error, agrees, first_seconds)

    def _load(self, examples: Sequence[int]) -> PhotoBatch:
        return PhotoBatch.of([self._regions[n] for n in examples], [self._graphs[n] for n in examples])

    def _objective(self, task: Task, execution: Execution) -> Objective:
        shared = self._model, self._tokenizer, self._load
        if task == "scst":
            return SelfCritical(
                *shared, dict, self._reward, len(self._all), CAPTIONS, "greedy", (), execution
            )
        tags = [[[word % 3 for word in own] for own in image] for image in self._captions]
        return CrossEntropy(*shared, dict, self._captions, tags, 0.15, 0, 0, 0, 0, execution)

    def _train(self, task: Task, execution: Execution, examples: list[int]) -> tuple[list[Tensor], Any]:
        """→ the gradients, and the batch"""
        objective = self._objective(task, execution)
        (batch,) = fed(lambda own: objective.load(own, RngKey(0, 0)), [examples], 1, self._device)
        execution.begin_batch()
        return self._gradients(lambda: objective.measure(batch)["loss"]), batch

    def _gradients(self, loss: Callable[[], Tensor]) -> list[Tensor]:
        self._model.train().zero_grad()
        with self._hardware.autocast():
            value = loss()
        value.backward()
        return [torch.zeros_like(p) if p.grad is None else p.grad.clone() for p in self._model.parameters()]

    def _search(self, execution: Execution, examples: list[int]) -> list[tuple[list[int], float]]:
        images = to_device(execution.images(self._load(examples)), self._device)
        search = BeamSearch(BEAM, self._tokenizer, length_penalty=1.0, execution=execution)
        with self._hardware.autocast():
            return [
                (best.words, search.log_probability(best)) for (best,) in search(self._model.eval(), images)
            ]

    def _plain(self, captions: PerImage) -> tuple[Tensor, PackedCaptions]:
        packed = PackedCaptions.of(captions, self._tokenizer.bos)
        images, packed = to_device((self._load(self._all), packed), self._device)
        with plain_layers(), self._hardware.autocast():
            return self._model(images, packed).words.float(), packed

    def _check_xe(self, found: tuple[list[Tensor], Any]) -> tuple[float, int]:
        """Like the next two → the error, and the operations of a step"""
        with plain_layers():
            error = _worst(found[0], self._train("xe", PACKED, self._all)[0])
        return error, self._operations.of(_tokens(self._captions), tags=True)

    def _check_scst(self, found: tuple[list[Tensor], Any]) -> tuple[float, int]:
        """Each word must also be the one that its uniform draws from the plain probabilities."""
        (gradients, batch), drawn = found, batched(self._reward.ids, CAPTIONS + 1)
        rewards = batch.uniforms.new_tensor(self._reward.scores).view(-1, CAPTIONS + 1)
        logits, packed = self._plain(samples := [image[:CAPTIONS] for image in drawn])
        logits = Rules.of(self._tokenizer, self._device).without_forbidden(logits, packed.steps == 0)
        gains = (rewards[:, :-1] - rewards[:, -1:]).flatten()
        error = _worst(gradients, self._gradients(lambda: (_surprise(logits, packed) * gains).mean()))

        chances, words = logits.detach().softmax(1), packed.targets[:, None]
        below = (chances * (torch.arange(chances.shape[1], device=self._device) < words)).sum(1)
        past = batch.uniforms[:, :CAPTIONS].flatten(0, 1)[packed.owners, packed.steps] - below
        missed = torch.maximum(-past, past - chances.gather(1, words)[:, 0]).clamp(min=0)
        operations = self._operations.of(_tokens(samples), _tokens(drawn) - _tokens(samples))
        return max(error, 10 * float(missed.mean())), operations

    @torch.no_grad()
    def _check_beam(self, found: list[tuple[list[int], float]]) -> tuple[float, int]:
        plain = _surprise(*self._plain([[[*words, self._tokenizer.eos]] for words, _ in found])).cpu()
        error = _worst([-torch.tensor([score for _, score in found])], [plain])
        return error, self._operations.of(0, sum(1 + BEAM * len(words) for words, _ in found))

    def _searches(self, execution: Execution, seconds: float) -> float:
        """A second."""
        started, searches = now(self._device), 0
        while not searches or now(self._device) - started < seconds:
            self._search(execution, self._all)
            searches += 1
        return searches / (now(self._device) - started)

    def _steps(self, task: Task, execution: Execution, seconds: float) -> float:
        """A second, after the first. The learning rate is too small to change what is measured next."""
        times: list[float] = []

        def go_on(_: object) -> bool:
            times.append(now(self._device))
            return len(times) < 2 or times[-1] - times[0] < seconds

        train_on_one_batch(self._objective(task, execution), 1e-12, self._hardware, go_on, execution)
        return steps_ahead(self._device) * (len(times) - 1) / (times[-1] - times[0])


def _tokens(images: PerImage) -> int:
    return sum(len(caption) for captions in images for caption in captions)


def _surprise(logits: Tensor, captions: PackedCaptions) -> Tensor:
    """(captions,)"""
    of_tokens = cross_entropy(logits, captions.targets, reduction="none")
    return sums_by(captions.owners, of_tokens[:, None], len(captions.rows.slots))[:, 0]


def _worst(found: Sequence[Tensor], expected: Sequence[Tensor]) -> float:
    sizes = torch.stack([each.norm() for each in expected])
    gaps = torch.stack([(one - other).norm() for one, other in zip(found, expected, strict=True)])
    return float((gaps / sizes.clamp(min=_LEAST_SHARE * float(sizes.norm()))).max())
