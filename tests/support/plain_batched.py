"""The models as ordinary PyTorch would batch them: oracles for the tests, and the benchmark's baseline.

Captions are padded, each has its own copy of its image, and every layer runs at every step. As in most
published code, attention keys are computed once. The weights are those of capt's model.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch.nn.functional import cross_entropy, layer_norm, linear
from torch.nn.utils.rnn import pad_sequence

from capt.core.models.detector.model import cell_shares, pair_geometry, region_shares, union_boxes
from capt.core.text.tokenizer import END, UNKNOWN


class Decoder(NamedTuple):
    state: tuple
    step: Callable
    """(state, last words) → the logits of words, those of tags or None, and the next state"""


def _attention(layers, values, mask, copies):
    keys, values, mask = (each.repeat_interleave(copies, 0) for each in (layers.key(values), values, mask))

    def attend(query):
        scores = layers.score(torch.tanh(keys + linear(query, layers.query.weight)[:, None])).squeeze(2)
        return (scores.masked_fill(~mask, -torch.inf).softmax(1)[:, None] @ values).squeeze(1)

    return attend


def _lstm(gates, cell):
    i, f, g, o = gates.chunk(4, 1)
    cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
    return o.sigmoid() * cell.tanh(), cell


def _through(layers, values):
    for layer in layers:
        values = linear(values, layer.weight, layer.bias) if hasattr(layer, "weight") else layer(values)
    return values


def photo_decoder(model, images, copies):
    """Up-Down, or the graph model with MT-I or no tags."""
    features = layer_norm(images.features.float(), images.features.shape[1:])
    top = features.new_zeros(images.size, model.config.width)
    if model.config.graph:
        objects, predicates = model.graph_encoder(features, images.graphs)
        kinds, top = [(objects, images.regions)], model.graph_encoder.mean_predicate(images.graphs)
        kinds.append((predicates, images.graphs.edges))
    else:
        kinds = [(model.region_encoder(features), images.regions)]
    kinds = [(layout.pad(model.dropout(nodes)), layout.mask) for nodes, layout in kinds]
    mean = sum(nodes.sum(1) for nodes, _ in kinds) / sum(mask.sum(1, keepdim=True) for _, mask in kinds)
    attentions = [_attention(model.object_attention, *kinds[0], copies)]
    if model.config.graph:
        nodes, mask = kinds[1]
        nodes = torch.cat([nodes, model.empty_node.expand(len(nodes), 1, -1)], 1)
        mask = torch.cat([mask, ~mask.any(1, keepdim=True)], 1)
        attentions.append(_attention(model.predicate_attention, nodes, mask, copies))
    mean, top = mean.repeat_interleave(copies, 0), top.repeat_interleave(copies, 0)

    def step(state, words):
        bottom, bottom_cell, top, top_cell = state
        gates = linear(model.dropout(model.word_embedding(words)), model.bottom_from_word.weight)
        gates = gates + linear(torch.cat([bottom, top], 1), model.bottom_from_states.weight)
        bottom, bottom_cell = _lstm(gates + model.bottom_from_mean(mean), bottom_cell)
        inputs = torch.cat([top, bottom, *(attend(bottom) for attend in attentions)], 1)
        top, top_cell = _lstm(linear(inputs, model.top.weight, model.top_bias), top_cell)
        tags = _through(model.head.f_tag, top) if model.config.tags == "I" else None
        return _through(model.head.f_word, top), tags, (bottom, bottom_cell, top, top_cell)

    bottom = top.new_zeros(len(top), model.config.bottom_width)
    return Decoder((bottom, bottom, top, torch.zeros_like(top)), step)


def chart_decoder(model, charts, copies):
    """With Att_F, Att_R and Att_L. Eq. 2 is an MLP on every pair of cells, concatenated."""
    cells, mlp = model.feature_map(charts.features), model.relation_map
    count = cells.shape[1]
    pairs = torch.cat([cells.repeat_interleave(count, 1), cells.repeat(1, count, 1)], 2)
    hidden = linear(pairs, torch.cat([mlp.first.weight, mlp.second.weight], 1), mlp.first.bias)
    relations = mlp.output(hidden.relu()).relu()
    every = [each.new_ones(each.shape[:2], dtype=torch.bool) for each in (cells, relations)]
    attentions = [
        _attention(model.feature_attention, cells, every[0], copies),
        _attention(model.relation_attention, relations, every[1], copies),
        _attention(model.label_attention, model.word_embedding(charts.labels), charts.label_mask, copies),
    ]

    def step(state, words):
        h, c = state
        d = torch.cat([attend(h) for attend in attentions], 1)
        gates = _through([model.word_embedding.forward, model.dropout, model.gates_from_word], words)
        gates = gates + linear(torch.cat([h, d], 1), model.gates_from_state_and_context.weight)
        i, f, o, one, other = gates.chunk(5, 1)
        c = f.sigmoid() * c + i.sigmoid() * torch.maximum(one, other)
        h = o.sigmoid() * c.tanh()
        return _through([model.dropout, model.output], torch.cat([h, d], 1)), None, (h, c)

    return Decoder(model.initial(cells.mean(1)).sigmoid().repeat_interleave(copies, 0).chunk(2, 1), step)


def teaching_loss(decoder, captions, tags=None, gamma=0.0):
    """The mean over tokens. `captions` and `tags` have a list for each row of the decoder."""
    state, padding = decoder.state, -100

    def padded(lists):
        return pad_sequence(list(map(torch.tensor, lists)), padding_value=padding).to(state[0].device)

    targets, tags, total = padded(captions), tags and padded(tags), 0
    words = torch.full_like(targets[0], END)
    for t, wanted in enumerate(targets):
        logits, tag_logits, state = decoder.step(state, words)
        total = total + cross_entropy(logits.float(), wanted, reduction="sum")
        if tag_logits is not None:
            total = total + gamma * cross_entropy(tag_logits.float(), tags[t], reduction="sum")
        words = wanted.clamp(min=0)
    return total / sum(map(len, captions))


def _forbidden(logits, step):
    return logits.index_fill(1, logits.new_tensor([UNKNOWN, END][: 1 + (step == 0)]).long(), -torch.inf)


def _write(decoder, choose, max_length):
    """→ captions, each with its end token unless it was cut, and their log-probabilities"""
    state, written, total = decoder.state, [], 0
    words = torch.full((len(state[0]),), END, device=state[0].device)
    going = torch.ones_like(words, dtype=torch.bool)
    for step in range(max_length + 1):
        logits, _, state = decoder.step(state, words)
        log_chances = _forbidden(logits.float(), step).log_softmax(1)
        words = choose(log_chances.detach(), step)
        counted = going & ((words == END) | (step < max_length))
        total = total + log_chances.gather(1, words[:, None])[:, 0].masked_fill(~counted, 0)
        written.append(words.masked_fill(~counted, -1))
        going = going & (words != END)
        if not going.any():
            break
    return [[word for word in row if word >= 0] for row in torch.stack(written, 1).tolist()], total


def reinforce_loss(decoder_with, uniforms, reward, max_length):
    """Against the greedy caption. `decoder_with` takes the copies. `uniforms`: (images, samples, steps)."""
    images, samples, _ = uniforms.shape

    def draw(log_chances, step):
        cumulative = log_chances.exp().cumsum(1)
        return torch.searchsorted(cumulative, uniforms[:, :, step].reshape(-1, 1) * cumulative[:, -1:])[:, 0]

    with torch.no_grad():
        greedy, _ = _write(decoder_with(1), lambda log_chances, _: log_chances.argmax(1), max_length)
    drawn, log_probabilities = _write(decoder_with(samples), draw, max_length)
    rewards = reward.score([row // samples for row in range(len(drawn))], drawn)
    gains = rewards - reward.score(range(images), greedy).repeat(samples)
    return -(log_probabilities * log_probabilities.new_tensor(gains)).mean()


def beam_search(decoder, width, max_length):
    """The decoder has `width` copies. It stops once no image's best caption can be beaten."""
    state, device = decoder.state, decoder.state[0].device
    images = len(state[0]) // width
    scores = torch.full((images, width), -torch.inf, device=device)
    scores[:, 0] = 0
    history = torch.full((images * width, 1), END, device=device)
    best = [(-torch.inf, [])] * images
    for step in range(max_length + 1):
        logits, _, state = decoder.step(state, history[:, -1])
        gains = _forbidden(logits.float().log_softmax(1), step)
        if step == max_length:
            gains[:, END + 1 :] = -torch.inf
        scores, chosen = (scores.view(-1, 1) + gains).view(images, -1).topk(width)
        parents = (chosen // gains.shape[1] + torch.arange(images, device=device)[:, None] * width).flatten()
        words = chosen % gains.shape[1]
        state = tuple(each[parents] for each in state)
        history = torch.cat([history[parents], words.view(-1, 1)], 1)
        for image, beam in (words == END).nonzero().tolist():
            ended = scores[image, beam].item(), history[image * width + beam, 1:-1].tolist()
            best[image] = max(best[image], ended)
        scores = scores.masked_fill(words == END, -torch.inf)
        if all(going <= found for going, (found, _) in zip(scores.amax(1).tolist(), best, strict=True)):
            break
    return [words for _, words in best]


def pair_logits(network, batch):
    """Figure 3b on [subject; object; union box; geometry], concatenated for every pair."""
    features = network.dropout(layer_norm(batch.features.float(), batch.features.shape[1:]))
    subjects, objects = batch.boxes[batch.subjects], batch.boxes[batch.objects]
    unions = union_boxes(subjects, objects).split(batch.pair_counts)
    if side := batch.maps.shape[1]:
        parts = network.dropout(layer_norm(batch.maps.float(), batch.maps.shape[1:])).flatten(1, 2)
        shares = [cell_shares(boxes, side) for boxes in unions]
    else:
        parts = features.split(batch.region_counts)
        shares = map(region_shares, unions, batch.boxes.split(batch.region_counts))
    pooled = torch.cat([share @ part for share, part in zip(shares, parts, strict=True)])
    pairs = [features[batch.subjects], features[batch.objects], pooled, pair_geometry(subjects, objects)]
    first = [layer.weight for layer in (network.subject, network.object, network.union, network.geometry)]
    return network.output(linear(torch.cat(pairs, 1), torch.cat(first, 1), network.geometry.bias).relu())
