"""Each objective over four unequal images, and the gradients that training gives it."""

from copy import deepcopy
from typing import NamedTuple

import plain
import plain_charts
import torch

from capt.core.hardware import Hardware
from capt.core.launch import launch
from capt.core.models.charts.model import ChartBatch
from capt.core.models.configs import DetectorConfig
from capt.core.models.detector.model import RelationshipDetector
from capt.core.models.photographs.graph_encoder import PhotoBatch
from capt.core.progress import QUIET
from capt.core.training.bags import Bag
from capt.core.training.captioning import CrossEntropy, SelfCritical
from capt.core.training.distributed import Distributed
from capt.core.training.hybrid import Hybrid
from capt.core.training.loop import Schedule, Trainer
from capt.core.training.multi_instance import Example, NameObjective, PredicateObjective
from capt.core.training.process_group import SINGLE_PROCESS

CAPTIONS = [[[2, 3, 0], [2, 4, 5, 3, 0]], [[3, 0]], [[4, 2, 3, 0]], [[5, 0], [5, 2, 0], [2, 3, 4, 0]]]
TAGS = [[[word % 3 for word in caption] for caption in image] for image in CAPTIONS]


def _photos(examples):
    images, graphs = plain.some_photos()
    return PhotoBatch.of([images[e] for e in examples], [graphs[e] for e in examples])


def _charts(examples):
    charts = plain_charts.some_charts()
    return ChartBatch.of([charts[e] for e in examples], [plain_charts.LABELS[e] for e in examples], None)


def _no_validation():
    return {"merit": 0.0}


def _noisy_or(kind, network, group):
    images = {str(number): image for number, image in enumerate(plain.some_photos()[0])}
    examples = [
        Example("0", 4, [0], [Bag(0, (0, 1), (2, 3))], frozenset({(0, 0, 2)})),
        Example("1", 1, [1], [Bag(1, (0,), (0,))]),
        Example("2", 6, [0, 1], [Bag(1, (0, 1, 2), (3, 4)), Bag(2, (5,), (0,))], frozenset({(1, 1, 4)})),
        Example("3", 3),
    ]
    torch.manual_seed(0)
    detector = RelationshipDetector(DetectorConfig(plain.FEATURES, plain.MAP, 16, 3, 2, dropout=0.0))
    return kind(getattr(detector, network), images.__getitem__, examples, examples[:3], 1, group)


def _self_critical(model, load, baseline):
    return SelfCritical(
        model, plain.tokenizer(), load, _no_validation, plain.CiderOfIds(CAPTIONS), 4, 3, baseline
    )


class _Chosen(NamedTuple):
    examples: list[int]


class Lookup:
    """Each example reaches only its own parameter, and none reaches the fifth."""

    def __init__(self, group):
        self.model = torch.nn.ParameterList(torch.ones(2) for _ in range(5))
        self.validate = _no_validation

    def __len__(self):
        return 4

    def load(self, examples, key, whole):
        return _Chosen(examples)

    def measure(self, batch):
        return {"loss": sum(self.model[example].square().sum() for example in batch.examples)}


OBJECTIVES = {
    "names": lambda group: _noisy_or(NameObjective, "names", group),
    "predicates": lambda group: _noisy_or(PredicateObjective, "pairs", group),
    "cross-entropy": lambda group: CrossEntropy(
        plain.a_captioner(),
        plain.tokenizer(),
        _photos,
        _no_validation,
        CAPTIONS,
        TAGS,
        0.15,
        0.1,
        0.5,
        0.5,
        references=2,
    ),
    "cross-entropy on charts": lambda group: CrossEntropy(
        plain_charts.a_captioner(), plain.tokenizer(), _charts, _no_validation, CAPTIONS, None, 0, 0, 0, 0
    ),
    "self-critical": lambda group: _self_critical(plain.a_captioner(words=6), _photos, "greedy"),
    "hybrid": lambda group: Hybrid(
        _self_critical(plain_charts.a_captioner(), _charts, "mean"), CAPTIONS, 0, 2, 0.2
    ),
    "lookup": Lookup,
}


def trained(name, group=SINGLE_PROCESS, micro_batch_size=None):
    """Two epochs in steps of three images and of one → each step's gradients, and each epoch's measures."""
    objective, gradients = OBJECTIVES[name](group), []

    def log(event):
        gradients.append({key: deepcopy(each.grad) for key, each in objective.model.named_parameters()})

    # A low rate, since Adam makes a whole step out of a gradient that is only rounding.
    schedule, cpu = Schedule(2, 3, 1e-5, 0, 1.0, 1, 0.0, clip=1e9), Hardware(torch.device("cpu"), False)
    trainer = Trainer(
        name, objective, schedule, 0, cpu, 1, id, QUIET, log, group, micro_batch_size, start="wins ties"
    )
    return {"epochs": [[epoch.training, epoch.validation] for epoch in trainer.train()], "steps": gradients}


def train_all(rank, micro_batch_size):
    group = Distributed(launch())
    torch.save({name: trained(name, group, micro_batch_size) for name in OBJECTIVES}, f"{rank}.pt")
    return 0
