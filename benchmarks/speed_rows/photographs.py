"""The rows `xe`, `scst` and `beam`, for each kind of `Work`, and the MIL step."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

import numpy as np
import plain_batched
import torch

from capt.core.metrics import CiderReward
from capt.core.models.configs import DetectorConfig
from capt.core.models.detector.model import PairNetwork
from capt.core.models.detector.noisy_or import bag_loss
from capt.core.models.layers.layout import to_device
from capt.core.models.search import BeamSearch
from capt.core.speed.made_up import PREDICATES, random_regions
from capt.core.training.bags import Bag
from capt.core.training.captioning import SelfCritical
from capt.core.training.loop import RngKey
from capt.core.training.multi_instance import Example, PredicateObjective
from capt.core.training.rewards import Samples

from . import arithmetic
from .loop import train, train_plainly
from .turns import Setup, Watch
from .work import CAPTIONS, GAMMA, MAX_LENGTH, Work

BEAM, MAP_SIDE = 3, 7
RATE = 5e-5


def xe(kind: str, setup: Setup, watch: Watch) -> None:
    work, hardware = Work(setup.size, kind), setup.hardware()
    lengths = [len(caption) for image in work.captions for caption in image]
    operations = arithmetic.captioning(work, sum(lengths), tags=work.graph)
    objective = work.cross_entropy(work.model(hardware), execution=setup.execution())
    train(
        objective,
        RATE,
        hardware,
        watch,
        lambda: watch.lap(len(lengths), operations, tokens=sum(lengths)),
        setup.execution(),
    )


def plain_xe(kind: str, setup: Setup, watch: Watch) -> None:
    work, hardware = Work(setup.size, kind), setup.hardware()
    model, images = work.model(hardware), to_device(work.load(range(work.size.images)), hardware.device)
    captions, tags = list(chain(*work.captions)), work.tags and list(chain(*work.tags))

    def loss() -> torch.Tensor:
        decoder = plain_batched.photo_decoder(model, images, CAPTIONS)
        return plain_batched.teaching_loss(decoder, captions, tags, GAMMA)

    train_plainly(model, loss, RATE, hardware, lambda: watch.lap(len(captions)))


@dataclass
class _WatchedReward:
    reward: CiderReward
    seconds: float = 0.0
    lengths: list[int] = field(default_factory=list)

    def score(self, images: Sequence[int], samples: Samples) -> np.ndarray:
        started = time.perf_counter()
        scores = self.reward.score(images, samples.ids)
        self.seconds, self.lengths = time.perf_counter() - started, list(map(len, samples.ids))
        return scores


def scst(kind: str, setup: Setup, watch: Watch) -> None:
    work, hardware = Work(setup.size, kind), setup.hardware()
    model, reward, images = (
        work.model(hardware),
        _WatchedReward(CiderReward(work.references)),
        work.size.images,
    )

    def lap() -> bool:
        greedy = sum(reward.lengths[CAPTIONS :: CAPTIONS + 1])
        sampled = sum(reward.lengths) - greedy
        operations = arithmetic.captioning(work, sampled, greedy)
        return watch.lap(images * CAPTIONS, operations, tokens=sampled, reward_seconds=reward.seconds)

    train(
        SelfCritical(
            model, work.tokenizer, work.load, dict, reward, images, CAPTIONS, "greedy", (), setup.execution()
        ),
        RATE,
        hardware,
        watch,
        lap,
        setup.execution(),
    )


def plain_scst(kind: str, setup: Setup, watch: Watch) -> None:
    work, hardware = Work(setup.size, kind), setup.hardware()
    model, reward = work.model(hardware).eval(), CiderReward(work.references)
    images = to_device(work.load(range(work.size.images)), hardware.device)

    def loss() -> torch.Tensor:
        uniforms = 1 - torch.rand(images.size, CAPTIONS, MAX_LENGTH + 1, device=hardware.device)
        decoder_with = partial(plain_batched.photo_decoder, model, images)
        return plain_batched.reinforce_loss(decoder_with, uniforms, reward, MAX_LENGTH)

    train_plainly(model, loss, RATE, hardware, lambda: watch.lap(images.size * CAPTIONS))


def beam(kind: str, setup: Setup, watch: Watch) -> None:
    work, hardware, execution = Work(setup.size, kind), setup.hardware(), setup.execution()
    model, images = work.model(hardware).eval(), work.load(range(work.size.images))

    def search() -> list[list[int]]:
        with hardware.autocast():
            batch = to_device(execution.images(images), hardware.device)
            return [
                best.words for (best,) in BeamSearch(BEAM, work.tokenizer, execution=execution)(model, batch)
            ]

    # Only beams that can still win are needed, so they are counted where the others are dropped.
    rows: list[int] = []
    model.cpu().word_layer.register_forward_hook(lambda _, __, logits: rows.append(len(logits)))
    BeamSearch(BEAM, work.tokenizer)(model, images)
    model, operations = work.model(hardware).eval(), arithmetic.captioning(work, 0, sum(rows))
    while watch.lap(images.size, operations, captions=search()):
        pass


def plain_beam(kind: str, setup: Setup, watch: Watch) -> None:
    work, hardware = Work(setup.size, kind), setup.hardware()
    model, images = work.model(hardware).eval(), work.load(range(work.size.images))

    def search() -> list[list[int]]:
        with torch.no_grad(), hardware.autocast():
            decoder = plain_batched.photo_decoder(model, to_device(images, hardware.device), BEAM)
            return plain_batched.beam_search(decoder, BEAM, MAX_LENGTH)

    while watch.lap(images.size, captions=search()):
        pass


def _bags(regions: int, setup: Setup) -> tuple[PredicateObjective, DetectorConfig]:
    """Each image states five predicates, each of two subjects and two objects."""
    size, random = setup.size, np.random.default_rng(0)
    images = {
        str(n): random_regions(random, regions, size.feature_width, MAP_SIDE) for n in range(size.images)
    }
    stated = [random.choice(PREDICATES, 5).tolist() for _ in images]
    examples = [
        Example(
            name,
            regions,
            bags=[Bag(predicate, (k, k + 1), (k + 2, k + 3)) for k, predicate in enumerate(own)],
        )
        for name, own in zip(images, stated, strict=True)
    ]
    shape = DetectorConfig(size.feature_width, size.feature_width, size.width, PREDICATES, 0, dropout=0.3)
    objective = PredicateObjective(PairNetwork(shape), images.__getitem__, examples, [], size.images)
    objective.start_at_frequencies()
    objective.model.to(setup.hardware().device)
    return objective, shape


def mil(regions: int | None, setup: Setup, watch: Watch) -> None:
    regions = regions or setup.size.regions
    objective, shape = _bags(regions, setup)
    operations = arithmetic.multi_instance(shape, len(objective), regions, MAP_SIDE**2)
    train(objective, RATE, setup.hardware(), watch, lambda: watch.lap(len(objective), operations))


def plain_mil(setup: Setup, watch: Watch) -> None:
    (objective, _), hardware = _bags(setup.size.regions, setup), setup.hardware()
    batch = to_device(objective.load(range(len(objective)), RngKey(0, 0)), hardware.device)

    def loss() -> torch.Tensor:
        logits = plain_batched.pair_logits(objective.model, batch.pairs)
        return bag_loss(logits, batch.pairs.image_of_pair, batch.bags).mean()

    train_plainly(objective.model, loss, RATE, hardware, lambda: watch.lap(len(objective)))
