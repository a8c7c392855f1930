import numpy as np
import plain
import pytest
import torch
from torch.testing import assert_close

from capt.core.models.captioner import Predictions
from capt.core.models.layers.layout import PackedCaptions, Ragged, Rows
from capt.core.models.photographs.graph_encoder import GraphBatch, GraphConvolution, PhotoBatch
from capt.core.models.photographs.model import PhotoCaptioner
from capt.core.text.tokenizer import END
from capt.core.training.captioning import multi_task_loss

VARIANTS = {
    "MT-I": (True, True, "I"),
    "MT-II": (True, True, "II"),
    "no tags": (True, True, "none"),
    "residual": (True, True, "I", True),
    "no convolution": (True, False, "I"),
    "MT-II without a graph": (False, False, "II"),
    "Up-Down": (False, False, "none"),
}
every_variant = pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)
CAPTIONS = [[[3, 4, 0], [5, 6, 7, 8, 0]], [[9, 0]], [[2, 2, 1, 0], [4, 0], [10, 3, 3, 3, 3, 3]], [[7, 8, 0]]]


@every_variant
def test_loss_and_gradients_are_those_of_equations_6_to_19(variant):
    model, (images, graphs) = plain.a_captioner(*variant), plain.some_photos()
    expected, tokens = 0, 0
    for regions, graph, captions in zip(images, graphs, CAPTIONS, strict=True):
        for caption in captions:
            words, tags = plain.logits(model, regions, graph, caption)
            for t, word in enumerate(caption):
                expected -= words[t].log_softmax(0)[word]
                expected -= 0 if tags is None else 0.15 * tags[t].log_softmax(0)[word % 3]
                tokens += 1

    packed = PackedCaptions.of(CAPTIONS, END)
    tags = packed.alongside([[word % 3 for word in caption] for image in CAPTIONS for caption in image])
    loss = multi_task_loss(model(PhotoBatch.of(images, graphs), packed), packed.targets, tags, 0.15, 0.0)

    assert_close(loss, expected / tokens)
    assert_close(
        plain.gradients(model, loss), plain.gradients(model, expected / tokens), atol=1e-5, rtol=1e-4
    )


@every_variant
def test_stepping_gives_the_plain_logits(variant):
    model, (images, graphs) = plain.a_captioner(*variant), plain.some_photos()
    memory, rows = model.encode(PhotoBatch.of(images, graphs)), Rows.of(torch.tensor([5, 0, 4]), per_image=2)
    state = model.start(memory, rows)
    for t, word in enumerate([0, 3, 4]):
        logits, state = model.step(memory, rows, state, torch.full((3,), word))
        for row, image in enumerate([2, 0, 2]):
            assert_close(logits[row], plain.logits(model, images[image], graphs[image], [3, 4, 0])[0][t])


def test_graph_convolution_on_a_worked_example():
    convolution = GraphConvolution(1)
    for layer, weights in [("f_predicate", [1, 10, 100]), ("f_out", [1, 2]), ("f_in", [3, 1])]:
        getattr(convolution, layer)[0].load_state_dict(
            {"weight": torch.tensor([weights]), "bias": torch.zeros(1)}
        )
    # Objects 1, 2, 3 and 4, with the edges 1 -5→ 2 and 2 -6→ 3.
    graphs = GraphBatch(None, torch.tensor([0, 1]), None, torch.tensor([1, 2]), Ragged.of([2]))
    objects, predicates = convolution(
        torch.tensor([[1.0], [2], [3], [4]]), torch.tensor([[5.0], [6]]), graphs
    )
    assert predicates.flatten().tolist() == [521, 632]
    assert objects.flatten().tolist() == [1 + 10, ((2 + 12) + (6 + 5)) / 2, 9 + 6, 4]


def test_a_batch_in_which_no_image_has_an_edge_is_scored():
    model, (images, graphs) = plain.a_captioner(), plain.some_photos(sizes=[(2, 0)])
    logits = model(PhotoBatch.of(images, graphs), PackedCaptions.of([[[3, 0]]], END)).words
    assert_close(logits, plain.logits(model, images[0], graphs[0], [3, 0])[0])


def test_label_smoothing_spreads_the_target_over_all_words():
    logits = torch.tensor([[0.5, 0.25, 0.125, 0.125]]).log()
    loss = multi_task_loss(Predictions(logits, None), torch.tensor([0]), None, 0.15, label_smoothing=0.2)
    assert loss.item() == pytest.approx(np.log(2) * (0.8 * 1 + 0.2 * (1 + 2 + 3 + 3) / 4))


@every_variant
def test_bfloat16_training_stays_near_float32(variant):
    model, packed = plain.a_captioner(*variant), PackedCaptions.of(CAPTIONS, END)

    def gradient(bfloat16):
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            loss = multi_task_loss(
                model(PhotoBatch.of(*plain.some_photos()), packed), packed.targets, None, 0, 0
            )
        return torch.cat([values.flatten() for values in plain.gradients(model, loss).values()])

    assert torch.cosine_similarity(gradient(True), gradient(False), dim=0) > 0.98


@every_variant
def test_a_new_model_predicts_words_at_about_their_frequencies(variant):
    torch.manual_seed(0)
    model = PhotoCaptioner(plain.a_captioner(*variant).config)
    model.start_from_data(torch.tensor([3] * 9000 + [0] * 1000), None)
    chances = model(PhotoBatch.of(*plain.some_photos()), PackedCaptions.of(CAPTIONS, END)).words.softmax(1)
    assert chances.mean(0)[[3, 0]].tolist() == pytest.approx([0.9, 0.1], abs=0.04)
