"""The row `att_r`: a cross-entropy step of the chart model at the paper's size, with all three attentions."""

from itertools import chain
from typing import NamedTuple

import numpy as np
import plain_batched
import torch

from capt.core.charts.chart import FIGCAP_TYPES
from capt.core.charts.synthesis.figcap import Figure
from capt.core.models.charts.model import ChartBatch, ChartModel
from capt.core.models.configs import ChartConfig
from capt.core.models.layers.layout import to_device
from capt.core.speed.made_up import random_regions
from capt.core.text.tokenizer import LabelTokenizer
from capt.core.training.captioning import CrossEntropy

from . import arithmetic
from .loop import train, train_plainly
from .turns import Setup, Watch
from .work import CAPTIONS

CHARTS, MAX_LENGTH, RATE = 4, 90, 5e-4


class _Charts(NamedTuple):
    model: ChartModel
    batch: ChartBatch
    captions: list[list[list[int]]]
    tokenizer: LabelTokenizer


def _charts(setup: Setup) -> _Charts:
    size, random = setup.size, np.random.default_rng(0)
    figures = [Figure(0, index, kind) for index, kind in enumerate(FIGCAP_TYPES[:CHARTS])]
    texts = [figure.captions("detailed", CAPTIONS) for figure in figures]
    labels = [figure.chart.labels for figure in figures]
    tokenizer = LabelTokenizer.learn_with_labels(chain(*texts), chain(*labels), 1, MAX_LENGTH)
    width = size.attention_width // 2
    shape = ChartConfig(
        size.feature_width,
        len(tokenizer.vocabulary),
        ["features", "relations", "labels"],
        blind=False,
        cell_width=0,
        relation_grid=size.grid,
        dropout=0.0,
        **dict.fromkeys(["relation_width", "width", "embedding_width", "attention_width"], width),
    )
    cells = [random_regions(random, size.grid**2, size.feature_width) for _ in figures]
    torch.manual_seed(0)
    return _Charts(
        ChartModel(shape).to(setup.hardware().device),
        ChartBatch.of(cells, [list(map(tokenizer.label_id, own)) for own in labels], None),
        [list(map(tokenizer.encode, own)) for own in texts],
        tokenizer,
    )


def att_r(setup: Setup, watch: Watch) -> None:
    model, batch, captions, tokenizer = _charts(setup)
    tokens = sum(map(len, chain(*captions)))
    operations = arithmetic.relation_attention(model.config, CHARTS, setup.size.grid**2, tokens)
    objective = CrossEntropy(model, tokenizer, lambda _: batch, dict, captions, None, 0.0, 0.0, 0.0, 0.0)
    train(
        objective,
        RATE,
        setup.hardware(),
        watch,
        lambda: watch.lap(CHARTS * CAPTIONS, operations, tokens=tokens),
    )


def plain_att_r(setup: Setup, watch: Watch) -> None:
    (model, batch, captions, _), hardware = _charts(setup), setup.hardware()

    def loss() -> torch.Tensor:
        decoder = plain_batched.chart_decoder(model, to_device(batch, hardware.device), CAPTIONS)
        return plain_batched.teaching_loss(decoder, list(chain(*captions)))

    train_plainly(model, loss, RATE, hardware, lambda: watch.lap(CHARTS * CAPTIONS))
