"""The model of a chart's marks, against a plain version that takes one chart and one word at a time."""

import numpy as np
import plain
import plain_charts
import pytest
import torch
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from capt.core.models.charts.marks import MarkBatch, MarkModel
from capt.core.models.configs import MarkConfig
from capt.core.models.layers.layout import PackedCaptions
from capt.core.models.search import sample
from capt.core.text.copying import MARKS, CopyTokenizer
from capt.core.text.tokenizer import END

LABELS = [["a", "b", "c", "d"], ["e"], ["f", "", "g"], [""]]
A, B, C, WORD = MARKS.start, MARKS.start + 1, MARKS.start + 2, MARKS.stop
CAPTIONS = [[[WORD, B, WORD, A, B, C, END], [A, END]], [[A, A, END]], [[C, WORD, A, WORD]], [[WORD, END]]]
TOKENIZER = CopyTokenizer.learn([("one two", [])], 1, 5)


def some_charts():
    random = np.random.default_rng(0)
    return [plain.some_regions(random, len(own))._replace(classes=own) for own in LABELS]


def a_captioner(attention=("features", "relations", "labels")):
    torch.manual_seed(0)
    return MarkModel(MarkConfig(plain.FEATURES, TOKENIZER.size, list(attention), 4, 6, 5, 4, 0.0))


def plain_logits(model, chart, caption):
    count, attention, maps = len(chart.classes), model.config.attention, []
    turns = [torch.tensor([(place + 0.5) / count, 1 / count]) for place in range(count)]
    rows = zip(torch.from_numpy(chart.features).float(), turns, strict=True)
    labels = marks = [model.feature_map(4 * torch.cat(row)) for row in rows]
    if "features" in attention:
        maps.append((model.feature_attention, marks))
    if "relations" in attention:
        pairs, labels = plain_charts.relation_map(model.relation_map, marks), []
        maps.append((model.relation_attention, pairs))
        for i, mark in enumerate(marks):
            own = torch.stack([pairs[i * count + j] for j in range(count) if j != i] or [0 * pairs[0]])
            labels.append(mark + model.own_relations(torch.cat([own.mean(0), own.amax(0)])))

    (h, c), named, logits = model.initial(sum(marks) / count).sigmoid().chunk(2), [], []
    for token in [END, *caption[:-1]]:
        if token in range(MARKS.start, MARKS.stop):
            named.append(token - A)
            e = model.word_embedding.weight[A] + labels[token - A]
        else:
            e = model.word_embedding(torch.tensor(token))
        left = [place for place, label in enumerate(chart.classes) if label and place not in named]
        e = e + model.left_embedding.weight[min(len(left), 3)]
        d = torch.cat([torch.zeros(0), *(plain.attend(each, h, among) for each, among in maps)])
        gates = model.gates_from_word(e) + model.gates_from_state_and_context(torch.cat([h, d]))
        i, f, o, *pieces = gates.chunk(5)
        c = i.sigmoid() * torch.stack(pieces).amax(0) + f.sigmoid() * c
        h = o.sigmoid() * c.tanh()
        words, (query, by_flag) = (
            model.output(torch.cat([h, d])),
            model.label_query(torch.cat([h, d])).split(5),
        )
        copies = [torch.tensor(-1e4)] * (MARKS.stop - A)
        for place in (place for place, label in enumerate(chart.classes) if label):
            flags = [place in named, named.count(place) > 1, named[-1:] == [place], left[:1] == [place]]
            fit = model.label_score(1 + torch.tanh(model.label_key(labels[place]) + query))[0]
            copies[place] = words[A] + fit + by_flag @ torch.tensor(flags).float()
        logits.append(torch.cat([words[:A], torch.stack(copies), words[WORD:]]))
    return torch.stack(logits)


@pytest.mark.parametrize("others", [(), ("features",), ("relations",), ("features", "relations")])
def test_loss_and_gradients_are_the_plain_ones(others):
    model, packed = a_captioner([*others, "labels"]), PackedCaptions.of(CAPTIONS, END)
    expected = sum(
        cross_entropy(plain_logits(model, chart, caption), torch.tensor(caption), reduction="sum")
        for chart, captions in zip(some_charts(), CAPTIONS, strict=True)
        for caption in captions
    )
    loss = cross_entropy(model(MarkBatch.of(some_charts()), packed).words, packed.targets, reduction="sum")
    assert_close(loss, expected)
    assert_close(plain.gradients(model, loss), plain.gradients(model, expected), atol=1e-5, rtol=1e-4)


def test_samples_name_every_labelled_mark_and_no_other():
    uniforms = torch.rand(len(LABELS), 50, 6, generator=torch.manual_seed(0))
    drawn = sample(a_captioner(), MarkBatch.of(some_charts()), uniforms, TOKENIZER)
    places = [{id - A for id in own.flatten().tolist() if A <= id < WORD} for own in drawn]
    assert places == [{0, 1, 2, 3}, {0}, {0, 2}, set()]
