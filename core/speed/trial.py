"""Trains, samples and searches with a new captioner on made-up data: how fast, and whether rightly."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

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
_TOLERANCE = {torch.float32: 1e-3, torch.bfloat16: 0.1}
_KEY = RngKey(0, 0)


class Measured(NamedTuple):
    rate: float
    """Captions a second, or for search images."""
    operations: float
    """A second."""
    error: float
    """Relative to the plain way: of the gradient, or for search of the captions' scores."""
    agrees: bool
    first_seconds: float
    """Of the first step, which compiles."""


@dataclass
class _Heard:
    """A reward that keeps the last samples and their scores."""

    reward: CiderReward
    ids: Sequence[Sequence[int]] = ()
    scores: Floats = field(default_factory=lambda: np.zeros(0))

    def score(self, images: Sequence[int], samples: Samples) -> Floats:
        self.ids, self.scores = samples.ids, self.reward.score(images, samples.ids)
        return self.scores


class Trial:
    """The plain way is autograd on packed captions. An untrained model's captions seldom end early."""

    def __init__(self, shape: PhotoConfig, images: int, max_length: int, hardware: Hardware) -> None:
        random, self._hardware = np.random.default_rng(0), hardware
        self._tokenizer = WordTokenizer([*SPECIAL, *map(str, range(shape.words - len(SPECIAL)))], max_length)
        self._regions = [random_regions(random, _REGIONS, shape.feature_width) for _ in range(images)]
        self._graphs = [random_graph(random, _REGIONS) for _ in range(images)]
        self._operations = PhotoOperations(shape, images, _REGIONS, EDGES)

        def caption() -> list[int]:
            ranks = random.zipf(1.3, random.integers(min(_SHORTEST, max_length), max_length + 1))
            return [*np.minimum(ranks + 1, shape.words - 1).tolist(), self._tokenizer.eos]

        self._captions = [[caption() for _ in range(CAPTIONS)] for _ in range(images)]
        self._reward = _Heard(CiderReward(self._captions))
        torch.manual_seed(0)
        self._model = PhotoCaptioner(shape).to(hardware.device)
        words = [word for image in self._captions for own in image for word in own[:-1]]
        self._model.start_from_data(torch.tensor(words * 20), lambda: None)

    def __call__(self, task: Task, execution: Execution, seconds: float) -> Measured:
        started = now(self._hardware.device)
        with self._hardware.repeatable():
            compare, operations = {"xe": self._xe, "scst": self._scst, "beam": self._beam}[task](execution)
        first_seconds, (found, expected) = now(self._hardware.device) - started, compare()
        error = float((found - expected).norm() / expected.norm())
        steps = (self._search_rate if task == "beam" else self._training_rate)(task, execution, seconds)
        items = len(self._captions) * (1 if task == "beam" else CAPTIONS)
        agrees = math.isfinite(error) and error <= _TOLERANCE[self._hardware.dtype]
        return Measured(items * steps, operations * steps, error, agrees, first_seconds)

    def _load(self, examples: Sequence[int]) -> PhotoBatch:
        return PhotoBatch.of([self._regions[n] for n in examples], [self._graphs[n] for n in examples])

    def _objective(self, task: Task, execution: Execution) -> Objective:
        model, tokenizer, captions = self._model, self._tokenizer, self._captions
        if task == "scst":
            return SelfCritical(
                model,
                tokenizer,
                self._load,
                dict,
                self._reward,
                len(captions),
                CAPTIONS,
                "greedy",
                (),
                execution,
            )
        tags = [[[word % 3 for word in own] for own in image] for image in captions]
        return CrossEntropy(model, tokenizer, self._load, dict, captions, tags, 0.15, 0, 0, 0, 0, execution)

    def _gradient(self, loss: Callable[[], Tensor]) -> Tensor:
        self._model.train().zero_grad()
        with self._hardware.autocast():
            value = loss()
        value.backward()
        return torch.cat(
            [(p * 0 if p.grad is None else p.grad).detach().flatten() for p in self._model.parameters()]
        )

    def _gradient_of(self, task: Task, execution: Execution) -> Tensor:
        objective = self._objective(task, execution)
        batch = to_device(objective.load(range(len(objective)), _KEY), self._hardware.device)
        execution.begin_batch()
        return self._gradient(lambda: objective.measure(batch)["loss"])

    def _plain_surprise(self, captions: PerImage, as_sampled: bool) -> Tensor:
        """(captions,)"""
        device = self._hardware.device
        images, packed = to_device(
            (self._load(range(len(captions))), PackedCaptions.of(captions, self._tokenizer.bos)), device
        )
        with plain_layers():
            logits = self._model(images, packed).words.float()
        if as_sampled:
            logits = Rules.of(self._tokenizer, device).without_forbidden(logits, packed.steps == 0)
        surprise = cross_entropy(logits, packed.targets, reduction="none")
        return sums_by(packed.owners, surprise[:, None], len(packed.rows.slots))[:, 0]

    def _xe(self, execution: Execution) -> tuple[Callable[[], tuple[Tensor, Tensor]], int]:
        found = self._gradient_of("xe", execution)

        def compare() -> tuple[Tensor, Tensor]:
            with plain_layers():
                return found, self._gradient_of("xe", PACKED)

        tokens = sum(len(own) for image in self._captions for own in image)
        return compare, self._operations.of(tokens, tags=True)

    def _scst(self, execution: Execution) -> tuple[Callable[[], tuple[Tensor, Tensor]], int]:
        found = self._gradient_of("scst", execution)
        samples = [image[:CAPTIONS] for image in batched(self._reward.ids, CAPTIONS + 1)]
        rewards = torch.tensor(self._reward.scores, dtype=torch.float32).view(-1, CAPTIONS + 1)
        gains = (rewards[:, :-1] - rewards[:, -1:]).flatten().to(self._hardware.device)

        def compare() -> tuple[Tensor, Tensor]:
            return found, self._gradient(lambda: (self._plain_surprise(samples, True) * gains).mean())

        tokens = sum(len(own) for image in samples for own in image)
        return compare, self._operations.of(tokens, sum(map(len, self._reward.ids)) - tokens)

    def _beam(self, execution: Execution) -> tuple[Callable[[], tuple[Tensor, Tensor]], int]:
        found = self._search(execution)

        @torch.no_grad()
        def compare() -> tuple[Tensor, Tensor]:
            with self._hardware.autocast():
                plain = self._plain_surprise([[[*words, self._tokenizer.eos]] for words, _ in found], False)
            return -torch.tensor([score for _, score in found]), plain.cpu()

        return compare, self._operations.of(0, sum(1 + BEAM * len(words) for words, _ in found))

    def _search(self, execution: Execution) -> list[tuple[list[int], float]]:
        images = to_device(execution.images(self._load(range(len(self._captions)))), self._hardware.device)
        with self._hardware.autocast():
            search = BeamSearch(BEAM, self._tokenizer, length_penalty=1.0, execution=execution)
            return [
                (best.words, search.log_probability(best)) for (best,) in search(self._model.eval(), images)
            ]

    def _search_rate(self, _: Task, execution: Execution, seconds: float) -> float:
        self._search(execution)  # CUDA graphs are recorded at the second call.
        started, searches = now(self._hardware.device), 0
        while not searches or now(self._hardware.device) - started < seconds:
            self._search(execution)
            searches += 1
        return searches / (now(self._hardware.device) - started)

    def _training_rate(self, task: Task, execution: Execution, seconds: float) -> float:
        """Steps a second, after the first. The learning rate is too small to change what is measured next."""
        times: list[float] = []

        def go_on(_: object) -> bool:
            times.append(now(self._hardware.device))
            return len(times) < 2 or times[-1] - times[0] < seconds

        train_on_one_batch(self._objective(task, execution), 1e-12, self._hardware, go_on, execution)
        return steps_ahead(self._hardware.device) * (len(times) - 1) / (times[-1] - times[0])
