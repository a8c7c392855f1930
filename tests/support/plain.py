"""The papers' equations written out plainly, one image and one caption at a time: the tests' oracles."""

import numpy as np
import torch
from torch.nn.functional import layer_norm

from capt.core.metrics import CiderReward
from capt.core.models.configs import PhotoConfig
from capt.core.models.detector.graph import Graph
from capt.core.models.photographs.model import PhotoCaptioner
from capt.core.text.tokenizer import END, WordTokenizer
from capt.core.vision.regions import Regions

FEATURES, MAP = 7, 3


def tokenizer(max_length=4):
    """For models whose captions are only ever ids."""
    return WordTokenizer([], max_length)


class CiderOfIds:
    def __init__(self, references):
        self.metric = CiderReward(references)

    def score(self, images, samples):
        return self.metric.score(images, samples.ids)


def some_regions(random, count):
    corners = np.sort(random.random((count, 2, 2)), 1).reshape(count, 4)
    return Regions(
        features=random.normal(size=(count, FEATURES)).astype(np.float16),
        boxes=corners.astype(np.float32),
        classes=["thing"] * count,
        confidences=np.ones(count, np.float32),
        map=random.normal(size=(4, 4, MAP)).astype(np.float16),
    )


def some_graph(random, regions, edges):
    pairs = [random.choice(regions, 2, replace=False) for _ in range(edges)]
    triples = np.array([(i, random.integers(4), j) for i, j in pairs], np.int32).reshape(-1, 3)
    return Graph(random.integers(5, size=regions).astype(np.int32), triples, np.ones(edges, np.float32))


def some_photos(seed=0, sizes=((4, 3), (1, 0), (6, 2), (3, 0))):
    """Images of unequal size: one with a single region, some with no edge, some with a lone object."""
    random = np.random.default_rng(seed)
    return [some_regions(random, n) for n, _ in sizes], [some_graph(random, n, edges) for n, edges in sizes]


def a_captioner(
    graph=True, convolution=True, tags="I", residual=False, words=11, seed=0, spread=0.4, dropout=0.0
):
    torch.manual_seed(seed)
    model = PhotoCaptioner(
        PhotoConfig(FEATURES, words, 5, 4, graph, convolution, tags, 8, 6, 5, 4, dropout, residual)
    )
    for parameter in model.parameters():  # No weight is left at zero, where a slip would not show.
        torch.nn.init.normal_(parameter, std=spread)
    return model


def nodes(model, regions, graph):
    """Eq. 6-9 → the object nodes, the predicate nodes, and the top LSTM's first state."""
    visual = layer_norm(torch.from_numpy(regions.features).float(), [FEATURES])
    zero = torch.zeros(model.config.width)
    if not model.config.graph:
        return [model.region_encoder(v) for v in visual], [], zero
    encoder, edges = model.graph_encoder, graph.edges.tolist()
    names = encoder.name_embedding.weight[graph.names.tolist()]
    words = [encoder.predicate_embedding.weight[r] for _, r, _ in edges]
    g_o = [encoder.phi_object(torch.cat([t, v])) for t, v in zip(names, visual, strict=True)]
    g_r = [encoder.phi_predicate(t) for t in words]
    first = sum(words) / len(words) if words else zero
    if not model.config.convolution:
        return g_o, g_r, first
    f = encoder.convolution
    x_r = [f.f_predicate(torch.cat([g_o[i], g_o[j], g])) for (i, _, j), g in zip(edges, g_r, strict=True)]
    x_o = []
    for o, own in enumerate(g_o):
        terms = [f.f_out(torch.cat([own, g])) for (i, _, _), g in zip(edges, g_r, strict=True) if i == o]
        terms += [f.f_in(torch.cat([own, g])) for (_, _, j), g in zip(edges, g_r, strict=True) if j == o]
        x_o.append(sum(terms) / len(terms) + model.config.residual * own if terms else own)
    x_r = [x + model.config.residual * g for x, g in zip(x_r, g_r, strict=True)]
    return x_o, x_r, first


def attend(attention, query, among):
    scores = [attention.score(torch.tanh(attention.key(x) + attention.query.weight @ query)) for x in among]
    return torch.cat(scores).softmax(0) @ torch.stack(among)


def torch_lstm(state, inputs, from_state, from_inputs, bias):
    hidden, cell = torch.lstm_cell(
        inputs[None], [s[None] for s in state], from_inputs, from_state, bias, bias * 0
    )
    return hidden[0], cell[0]


def logits(model, regions, graph, caption):
    """Eq. 10-18 → the logits of each word of the caption, and of its tag."""
    shape, head = model.config, model.head
    x_o, x_r, first = nodes(model, regions, graph)
    mean = sum(x_o + x_r) / len(x_o + x_r)
    own, from_top = model.bottom_from_states.weight.split([shape.bottom_width, shape.width], 1)
    from_inputs = torch.cat([from_top, model.bottom_from_mean.weight, model.bottom_from_word.weight], 1)
    bottom, top = (torch.zeros(shape.bottom_width),) * 2, (first, torch.zeros(shape.width))
    words, tags = [], []
    for word in [END, *caption[:-1]]:
        inputs = torch.cat([top[0], mean, model.word_embedding.weight[word]])
        bottom = torch_lstm(bottom, inputs, own, from_inputs, model.bottom_from_mean.bias)
        objects = attend(model.object_attention, bottom[0], x_o)
        predicates = attend(model.predicate_attention, bottom[0], x_r) if x_r else model.empty_node
        inputs = torch.cat([bottom[0], objects, predicates] if shape.graph else [bottom[0], objects])
        weight = model.top.weight
        top = torch_lstm(top, inputs, weight[:, : shape.width], weight[:, shape.width :], model.top_bias)
        hidden = top[0]
        if shape.tags != "none":
            tags.append(head.f_tag(hidden))
        if shape.tags == "II":
            p_none, p_object, p_predicate = tags[-1].softmax(0)
            hidden = hidden * p_none + predicates * p_predicate + objects * p_object
        words.append(head.f_word(hidden))
    return torch.stack(words), torch.stack(tags) if tags else None


def log_probability(model, regions, graph, caption):
    return logits(model, regions, graph, caption)[0].log_softmax(1)[range(len(caption)), caption].sum()


def gradients(model, loss):
    model.zero_grad()
    loss.backward()
    return {n: torch.zeros_like(p) if p.grad is None else p.grad.clone() for n, p in model.named_parameters()}
