"""The grid model with an encoder of its own."""

import numpy as np
import torch
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from capt.core.models.charts.model import ChartBatch, ChartModel
from capt.core.models.configs import ChartConfig
from capt.core.models.layers.layout import PackedCaptions
from capt.core.text.tokenizer import END
from capt.core.vision.encoders import FeatureMaps
from capt.core.vision.extractor import grid_boxes
from capt.core.vision.regions import Regions

GRID, SIDE = 4, 8


def a_captioner():
    torch.manual_seed(0)
    attention = ["features", "relations", "labels"]
    return ChartModel(ChartConfig(3 * SIDE**2, 6, attention, False, 0, 4, 2, 16, 16, 8, 0.0, encoder_width=8))


def batch_of(pictures, labels):
    """Through the pooling that extraction does."""
    boxes = torch.tensor([box[:4] for box in grid_boxes(GRID)])
    patches = FeatureMaps(pictures).pool([boxes] * len(pictures), SIDE).unflatten(0, (len(pictures), -1))
    return ChartBatch.of(
        [Regions(own.numpy().astype(np.float16), *[None] * 4) for own in patches], labels, None
    )


def test_the_encoder_sees_the_picture_that_was_cut_into_cells():
    model, pictures = a_captioner(), torch.full((2, 3, GRID * SIDE, GRID * SIDE), 0.25)
    pictures[1, 2, 4:10, 20:] = 0.75
    ink, cells = model.encoder(batch_of(pictures, [[2], [3]]).features)
    expected = torch.zeros(2, 1, 16, 16)
    expected[1, 0, 2:5, 10:] = 0.5
    assert_close(ink.strength, expected)
    assert cells.shape == (2, 4, 8)


def test_a_chart_is_not_changed_by_the_labels_that_pad_its_batch():
    model, pictures = a_captioner(), torch.rand(2, 3, GRID * SIDE, GRID * SIDE)
    alone = model(batch_of(pictures[:1], [[2, 3]]), PackedCaptions.of([[[2, END]]], END)).words
    packed = PackedCaptions.of([[[2, END]], [[3, END]]], END)
    together = model(batch_of(pictures, [[2, 3], [2, 3, 4, 5]]), packed).words
    assert_close(together[packed.owners == 0], alone)


def test_it_learns_from_pixels_which_colour_has_the_taller_bar():
    def charts(count):
        heights, sides = torch.rand(count, 2).argsort() * 12 + 4, torch.rand(count, 2).argsort()
        heights += torch.randint(8, (count, 2))
        pictures = torch.zeros(count, 3, GRID * SIDE, GRID * SIDE)
        for chart, colour in np.ndindex(count, 2):
            left = 4 + 14 * sides[chart, colour]
            pictures[chart, colour, -heights[chart, colour] :, left : left + 10] = 1
        captions = [[[2 + taller]] for taller in heights.argmax(1).tolist()]
        return batch_of(pictures, [[2, 3]] * count), PackedCaptions.of(captions, END)

    model = a_captioner()
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(40):
        batch, captions = charts(16)
        optimiser.zero_grad()
        cross_entropy(model(batch, captions).words, captions.targets).backward()
        optimiser.step()
    batch, captions = charts(40)
    assert model(batch, captions).words.argmax(1).equal(captions.targets)


def test_bfloat16_stays_near_float32():
    model, packed = a_captioner(), PackedCaptions.of([[[2, 3, END]]], END)
    batch = batch_of(torch.rand(1, 3, GRID * SIDE, GRID * SIDE), [[2, 3]])
    with torch.autocast("cpu", torch.bfloat16):
        logits = model(batch, packed).words
    logits.sum().backward()
    assert_close(logits.float(), model(batch, packed).words, atol=0.05, rtol=0)
