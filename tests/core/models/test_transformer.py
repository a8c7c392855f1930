import math

import numpy as np
import plain
import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy, layer_norm, pad
from torch.testing import assert_close

from capt.core.models.explain import explain
from capt.core.models.layers.layout import PackedCaptions, Rows
from capt.core.models.replay import Recorded
from capt.core.models.search import BeamSearch, sample, scheduled_sampling
from capt.core.models.transformer.config import TransformerConfig
from capt.core.models.transformer.model import RegionBatch, TransformerCaptioner
from capt.core.text.tokenizer import END, WordTokenizer

WIDTH, HEADS, INNER, WORDS = 12, 3, 10, 11
TOKENIZER = WordTokenizer(list("abcdefghijk"), max_length=4)
IMAGES = plain.some_photos()[0]  # of 4, 1, 6 and 3 regions
BATCH = RegionBatch.of(IMAGES)
CAPTIONS = [[[3, 4, 0], [5, 6, 7, 8, 0]], [[9, 0]], [[2, 2, 1, 0], [4, 0], [10, 3, 3, 3, 3, 3]], [[7, 8, 0]]]
PACKED = PackedCaptions.of(CAPTIONS, END)


def a_transformer(encoder_layers=2):
    torch.manual_seed(0)
    config = TransformerConfig(plain.FEATURES, WORDS, WIDTH, 2, encoder_layers, HEADS, INNER, dropout=0.0)
    model = TransformerCaptioner(config)
    for name, parameter in model.named_parameters():  # No weight is left at 0 or 1, where a slip would hide.
        nn.init.normal_(parameter, mean=name.endswith("norm.weight"), std=0.3)
    return model


def through_torchs_layer(layer, *inputs, heard=None, **options):
    """Runs the like layer of torch.nn on our layer's weights, so that gradients reach those."""
    attentions = {"self_attn": layer.self_attention}
    norms = [layer.self_attention_norm, layer.feed_forward_norm]
    kind = nn.TransformerEncoderLayer
    if hasattr(layer, "cross_attention"):
        attentions["multihead_attn"], kind = layer.cross_attention, nn.TransformerDecoderLayer
        norms.insert(1, layer.cross_attention_norm)
    modules = {"linear1": layer.feed_forward[0], "linear2": layer.feed_forward[2]}
    modules |= {f"norm{number}": norm for number, norm in enumerate(norms, 1)}
    modules |= {f"{name}.out_proj": attention.output for name, attention in attentions.items()}
    weights = {}
    for part in ("weight", "bias"):
        weights |= {f"{name}.{part}": getattr(module, part) for name, module in modules.items()}
        for name, attention in attentions.items():
            both = [getattr(attention.query, part), getattr(attention.key_value, part)]
            weights[f"{name}.in_proj_{part}"] = torch.cat(both)
    theirs = kind(WIDTH, HEADS, INNER, dropout=0.0, norm_first=True)
    if heard is not None:
        theirs.multihead_attn.register_forward_hook(
            lambda module, arguments, _: heard.append(module.forward(*arguments)[1])
        )
    return torch.func.functional_call(theirs, weights, inputs, options, strict=True)


def plain_logits(model, image, caption, heard=None):
    """One image and one caption, with no padding and no cache. → (len(caption), words)"""
    boxes = [
        [x, y, right, bottom, (right - x) * (bottom - y)] for x, y, right, bottom in image.boxes.tolist()
    ]
    features = layer_norm(torch.from_numpy(image.features).float(), [plain.FEATURES])
    regions = model.feature_embedding(features) + model.box_embedding(2 * torch.tensor(boxes) - 1)
    for layer in model.encoder:
        regions = through_torchs_layer(layer, regions)
    regions = model.encoder_norm(regions)

    waves = [
        [(math.cos if i % 2 else math.sin)(t / 10000 ** (i // 2 * 2 / WIDTH)) for i in range(WIDTH)]
        for t in range(len(caption))
    ]
    tokens = model.word_embedding.weight[[END, *caption[:-1]]] * WIDTH**0.5 + torch.tensor(waves)
    causal = nn.Transformer.generate_square_subsequent_mask(len(caption))
    for layer in model.decoder:
        tokens = through_torchs_layer(layer, tokens, regions, tgt_mask=causal, heard=heard)
    return model.word_layer(model.decoder_norm(tokens))


def assert_same_gradients(model, *losses):
    assert_close(*(plain.gradients(model, loss) for loss in losses), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("encoder_layers", [0, 2])
def test_logits_and_gradients_are_those_of_torchs_own_layers(encoder_layers):
    model = a_transformer(encoder_layers)
    pairs = [(image, caption) for image, own in zip(IMAGES, CAPTIONS, strict=True) for caption in own]
    each = [plain_logits(model, *pair) for pair in pairs]
    expected = torch.stack([each[i][t] for i, t in zip(PACKED.owners, PACKED.steps, strict=True)])
    found = model(BATCH, PACKED).words
    assert_close(found, expected)
    assert_same_gradients(model, *(cross_entropy(logits, PACKED.targets) for logits in (found, expected)))


def test_cached_steps_equal_teacher_forcing():
    model = a_transformer()
    memory = model.encode(BATCH)
    cache, stepped = model.start(memory, PACKED.rows), []
    for size, words in zip(PACKED.sizes, PACKED.inputs.split(PACKED.sizes), strict=True):
        cache = model.reorder(cache, torch.arange(size))
        logits, cache = model.step(memory, PACKED.rows.first(size), cache, words)
        stepped.append(logits)
    assert_close(torch.cat(stepped), model(BATCH, PACKED).words)


def test_a_reordered_cache_follows_its_captions():
    model = a_transformer()
    memory, rows = model.encode(BATCH), Rows.of(torch.tensor([0, 4, 5]), per_image=2)
    cache = model.start(memory, rows)
    for words in ([0, 0, 0], [3, 4, 5]):
        _, cache = model.step(memory, rows, cache, torch.tensor(words))
    # The third image's second beam has two children, and the other beams end.
    cache, rows = model.reorder(cache, torch.tensor([2, 2])), Rows.of(torch.tensor([4, 5]), per_image=2)
    logits, _ = model.step(memory, rows, cache, torch.tensor([6, 7]))
    assert_close(logits, torch.stack([plain_logits(model, IMAGES[2], [5, word, 0])[2] for word in (6, 7)]))


def test_padding_and_neighbours_in_a_batch_change_no_caption_and_no_score():
    model, search = a_transformer(), BeamSearch(3, TOKENIZER, length_penalty=1.0)
    for image, (together,) in zip(IMAGES, search(model, BATCH), strict=True):
        ((alone,),) = search(model, RegionBatch.of([image]))
        assert (together.words, together.score) == (alone.words, pytest.approx(alone.score, abs=1e-5))
        caption = [*alone.words, 0]
        expected = plain_logits(model, image, caption).log_softmax(1)[range(len(caption)), caption].mean()
        assert together.score == pytest.approx(expected.item(), abs=1e-5)


def test_where_a_region_lies_matters_and_its_place_in_the_list_does_not():
    model, image, packed = a_transformer(), IMAGES[2], PackedCaptions.of([[[3, 4, 0]]], END)
    moved = image._replace(boxes=np.roll(image.boxes, 1, 0))
    reordered = moved._replace(features=np.roll(image.features, 1, 0))
    logits = [model(RegionBatch.of([each]), packed).words for each in (image, reordered, moved)]
    assert_close(logits[0], logits[1])
    assert not torch.allclose(logits[0], logits[2], atol=1e-3)


def test_the_attention_map_is_the_mean_of_torchs_over_heads_and_layers():
    model, captions = a_transformer(), [own[0] for own in CAPTIONS]
    for image, caption, found in zip(IMAGES, captions, explain(model, BATCH, captions, END), strict=True):
        heard = []
        plain_logits(model, image, caption, heard)
        expected = pad(torch.stack(heard).mean(0), (0, 6 - len(image.boxes)))
        assert_close(torch.from_numpy(found.attention["object_attention"]), expected)


def test_a_replay_of_samples_has_the_logits_and_gradients_of_teacher_forcing():
    model = a_transformer().eval()
    recorded = Recorded(model)
    drawn = sample(recorded, BATCH, torch.rand(4, 3, 5), TOKENIZER).tolist()
    packed = PackedCaptions.of([[TOKENIZER.as_caption(ids) for ids in own[:2]] for own in drawn], END)
    assert packed.sizes[-1] < packed.sizes[0]
    found, expected = recorded.replay(packed).words, model(BATCH, packed).words
    assert_close(found, expected)
    assert_same_gradients(model, *(cross_entropy(logits, packed.targets) for logits in (found, expected)))


def test_bfloat16_training_stays_near_float32():
    model = a_transformer()

    def gradient(bfloat16):
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            inputs = scheduled_sampling(
                model, BATCH, PACKED, torch.ones(len(PACKED.inputs), 2), 0.5, TOKENIZER
            )
            loss = cross_entropy(model(BATCH, PACKED._replace(inputs=inputs)).words.float(), PACKED.targets)
        return torch.cat([values.flatten() for values in plain.gradients(model, loss).values()])

    assert torch.cosine_similarity(gradient(True), gradient(False), dim=0) > 0.98
