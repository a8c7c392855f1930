import plain
import pytest
import torch
from torch.testing import assert_close

from capt.core.models.explain import explain
from capt.core.models.photographs.graph_encoder import PhotoBatch
from capt.core.text.tokenizer import END

CAPTIONS = [[3, 4, 0], [9, 0], [10, 3, 3, 5, 2], [7, 8, 6, 0]]


@pytest.mark.parametrize(("graph", "tags"), [(True, "I"), (True, "II"), (False, "none")])
def test_probabilities_tags_and_attention_are_those_of_the_plain_equations(graph, tags, monkeypatch):
    model, (images, graphs) = plain.a_captioner(graph, graph, tags).eval(), plain.some_photos()
    names = {module: name for name, module in model.named_modules()}
    attend, seen = plain.attend, {}

    def spy(attention, query, among):
        scores = [attention.score((attention.key(x) + attention.query.weight @ query).tanh()) for x in among]
        seen.setdefault(names[attention], []).append(torch.cat(scores).softmax(0))
        return attend(attention, query, among)

    monkeypatch.setattr(plain, "attend", spy)
    explanations = explain(model, PhotoBatch.of(images, graphs), CAPTIONS, END)

    for explanation, regions, own_graph, caption in zip(explanations, images, graphs, CAPTIONS, strict=True):
        seen.clear()
        words, tag_logits = plain.logits(model, regions, own_graph, caption)
        expected = words.log_softmax(1)[range(len(caption)), caption]
        assert_close(torch.tensor(explanation.log_probabilities), expected)
        assert explanation.tags == (None if tags == "none" else tag_logits.argmax(1).tolist())
        assert set(explanation.attention) == {"object_attention", *["predicate_attention"] * graph}
        for name, steps in seen.items():
            assert_close(torch.tensor(explanation.attention[name][:, : len(steps[0])]), torch.stack(steps))
    assert not model.object_attention.weigh._forward_hooks
