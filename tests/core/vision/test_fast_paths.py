"""Extraction's tricks for speed, each against the library's own way."""

from copy import deepcopy

import pytest
import timm
import torch
from torch.testing import assert_close
from torchvision.ops import roi_align
from torchvision.transforms.functional import normalize

from capt.core.vision.encoders import FeatureMaps, TimmEncoder
from capt.core.vision.view import View


@pytest.mark.parametrize("cells", [1, 3])
@pytest.mark.parametrize("bfloat16", [False, True])
def test_pooling_is_torchvisions_roi_align_in_float32(cells, bfloat16):
    torch.manual_seed(0)
    grid = torch.randn(2, 4, 5, 9)
    awkward = torch.tensor([[0, 0, 1, 1], [0.5, 0.2, 0.5, 0.9], [0.99, 0.99, 1, 1], [-0.4, 0.1, 1.5, 0.2]])
    boxes = [torch.rand(20, 2, 2).sort(1).values.flatten(1), awkward]
    expected = roi_align(grid, [own * torch.tensor([9, 5, 9, 5]) for own in boxes], cells, aligned=True)
    with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
        assert_close(FeatureMaps(grid).pool(boxes, cells), expected.flatten(1))


def test_pixels_are_normalised_as_torchvision_does_and_stay_channels_last():
    pixels, view = torch.randint(256, (2, 4, 5, 3), dtype=torch.uint8), View(4, square=False)
    assert_close(view.normalise(pixels), normalize(pixels.permute(0, 3, 1, 2) / 255, view.mean, view.std))
    assert view.normalise(pixels).is_contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize("name", ["resnet50", "resnet18d", "seresnet50t", "resnetaa50"])
@torch.no_grad()
def test_folding_batch_norms_leaves_a_timm_resnet_as_it_was(name):
    torch.manual_seed(0)
    network, pixels = (
        timm.create_model(name, layers=[1] * 4, channels=[16] * 4).eval(),
        torch.randn(2, 3, 64, 64),
    )

    def norms(model):
        return [module for module in model.modules() if isinstance(module, torch.nn.BatchNorm2d)]

    for norm in norms(network):
        for values in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
            values.uniform_(0.5, 1.5)
    folded = TimmEncoder(deepcopy(network), 64)
    assert len(norms(folded)) <= 1  # the one after a stem of several convolutions
    assert_close(folded(pixels).grid, network.forward_features(pixels), atol=1e-4, rtol=1e-4)
