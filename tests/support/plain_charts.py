"""The equations of Chen et al. written out plainly, one chart and one caption at a time."""

import math

import numpy as np
import torch
from plain import FEATURES, attend, some_regions

from capt.core.charts.chart import FIGCAP_TYPES
from capt.core.models.charts.model import ChartBatch, ChartModel
from capt.core.models.configs import ChartConfig
from capt.core.text.tokenizer import UNKNOWN

LABELS = [[7, 5, 9], [], [10, 6], [8]]
TYPES = ["pie", "line", "vertical_bar", "pie"]


def some_charts(side=2):
    random = np.random.default_rng(0)
    return [some_regions(random, side**2) for _ in LABELS]


def a_batch(side=2):
    return ChartBatch.of(some_charts(side), LABELS, TYPES)


def a_captioner(attention=("features", "relations", "labels"), blind=False, cell_width=3, grid=7, words=11):
    torch.manual_seed(0)
    model = ChartModel(
        ChartConfig(FEATURES, words, list(attention), blind, cell_width, 4, grid, 6, 5, 4, 0.0)
    )
    with torch.no_grad():
        for values in [*model.parameters(), *model.buffers()]:
            values.normal_(std=0.4)
        model.word_embedding.weight[0] = 0
    return model


def feature_map(model, chart):
    part, side = model.feature_map, math.isqrt(len(chart.features))
    places = [
        (2 * row / (side - 1) - 1, 2 * column / (side - 1) - 1) for row, column in np.ndindex(side, side)
    ]
    return [
        torch.cat(
            [part.narrow((torch.from_numpy(cell).float() - part.centre) * part.scale), torch.tensor(place)]
        )
        for cell, place in zip(chart.features, places, strict=True)
    ]


def relation_map(part, cells):
    """Eq. 2: an MLP on every pair, concatenated."""
    weight = torch.cat([part.first.weight, part.second.weight], 1)
    return [
        part.output((weight @ torch.cat([one, other]) + part.first.bias).relu()).relu()
        for one in cells
        for other in cells
    ]


def logits(model, image, caption):
    """Section 5.1 with eq. 1-5 → the logits of each word, for chart number `image`."""
    shape, embedding, maps = model.config, model.word_embedding.weight, []
    if shape.blind:
        first = model.type_embedding.weight[FIGCAP_TYPES.index(TYPES[image])]
        first = first + model.count_embedding.weight[len(LABELS[image]) or 1]
    else:
        cells = feature_map(model, some_charts()[image])
        first = model.initial(sum(cells) / len(cells))
    if "features" in shape.attention:
        maps.append((model.feature_attention, cells))
    if "relations" in shape.attention:
        maps.append((model.relation_attention, relation_map(model.relation_map, cells)))
    if "labels" in shape.attention:
        maps.append((model.label_attention, [embedding[label] for label in LABELS[image] or [UNKNOWN]]))

    (h, c), words = first.sigmoid().split(shape.width), []
    w_y, bias = model.gates_from_word.weight, model.gates_from_word.bias
    recurrent = model.gates_from_state_and_context.weight
    w_h, w_d = recurrent[:, : shape.width], recurrent[:, shape.width :]
    for e in [torch.zeros(shape.embedding_width), *embedding[caption[:-1]]]:
        d = torch.cat([torch.zeros(0), *(attend(attention, h, among) for attention, among in maps)])
        i, f, o, *pieces = (w_y @ e + w_h @ h + w_d @ d + bias).split(shape.width)
        c = i.sigmoid() * torch.stack(pieces).amax(0) + f.sigmoid() * c
        h = o.sigmoid() * c.tanh()
        out = model.output
        words.append(out.weight[:, : shape.width] @ h + out.weight[:, shape.width :] @ d + out.bias)
    return torch.stack(words)
