"""transformers' and timm's encoders, as tiny networks with random weights, and three real ones."""

import pytest
import timm
import torch
import transformers
from torch.testing import assert_close

from capt.core.errors import InputError
from capt.core.vision.encoders import TimmEncoder, load_encoder

VIT = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
VIT |= {"image_size": 32, "patch_size": 8}
TWO_TOWERS = {"vision_config": VIT, "text_config": VIT | {"vocab_size": 8}}
CONFIGS = {
    "vit": VIT,
    "deit": VIT,
    "clip": TWO_TOWERS,
    "siglip": TWO_TOWERS,
    "dinov2": VIT,
    "dinov2_with_registers": VIT | {"num_register_tokens": 4},
    "swin": {"embed_dim": 8, "depths": [1, 1], "num_heads": [1, 1], "window_size": 2, "image_size": 32},
    "convnext": {"num_stages": 2, "hidden_sizes": [8, 16], "depths": [1, 1]},
    "vit_mae": VIT | {"image_size": 64},
    "yolos": VIT | {"image_size": [32, 32], "num_detection_tokens": 8},
    "groupvit": TWO_TOWERS
    | {
        "vision_config": VIT
        | {"num_hidden_layers": 2, "depths": [1, 1], "num_group_tokens": [4, 0], "num_output_groups": [4, 4]}
    },
}
"""All that have a grid have 16 numbers for each 8 × 8 pixels."""


@pytest.fixture
def stored(tmp_path):
    def store(kind, dtype=torch.float32, **changes):
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(kind, **CONFIGS[kind] | changes)
        transformers.AutoModel.from_config(config).to(dtype).save_pretrained(tmp_path)
        transformers.ViTImageProcessor().save_pretrained(tmp_path)
        return f"transformers:{tmp_path}"

    return store


def changed_most(encoder, top, left, side):
    """The cell of the grid that changes most when this square of the picture does."""
    pixels = torch.randn(1, 3, encoder.view.size, encoder.view.size).repeat(2, 1, 1, 1)
    pixels[1, :, top : top + side, left : left + side] *= -1
    with torch.no_grad():
        before, after = encoder(pixels).grid
    return divmod(int((after - before).norm(dim=0).argmax()), before.shape[2])


@pytest.mark.parametrize(
    ("kind", "has_class_token"),
    [
        *((kind, True) for kind in ("vit", "deit", "clip", "dinov2", "dinov2_with_registers")),
        *((kind, False) for kind in ("siglip", "swin", "convnext")),
    ],
)
def test_at_any_size_each_cell_describes_its_own_patch(stored, kind, has_class_token):
    name = stored(kind)
    for size in (16, 32, 48):  # At 16, four patches with registers are nine tokens.
        encoder, side = load_encoder(name, size), size // 8
        maps = encoder(torch.zeros(1, 3, size, size))
        assert (maps.grid.shape, maps.class_token is not None) == ((1, 16, side, side), has_class_token)
        assert changed_most(encoder, top=size - 8, left=0, side=8) == (side - 1, 0)


@pytest.mark.parametrize("kind", ["vit", "convnext"])
def test_a_checkpoint_in_bfloat16_computes_in_float32(stored, kind):
    name, pixels = stored(kind, torch.bfloat16), torch.randn(1, 3, 32, 32)
    network = transformers.AutoModel.from_pretrained(name.removeprefix("transformers:")).float()
    expected = network(pixel_values=pixels).last_hidden_state
    grid = load_encoder(name, 32)(pixels).grid
    assert_close(grid, expected if kind == "convnext" else expected[:, 1:].mT.unflatten(2, (4, 4)))


@pytest.mark.parametrize(
    ("kind", "size", "changes", "cause"),
    [
        ("vit_mae", 64, {}, "masks or shuffles"),  # 17 tokens, as from a class token and 4 × 4 patches
        ("vit_mae", 64, {"mask_ratio": 0.0}, "masks or shuffles"),
        ("groupvit", 32, {}, "4 in all"),  # pooled into groups
        ("yolos", 32, {}, "25 in all"),  # with detection tokens after the patches
        ("vit", 4, {}, "picture of 4 pixels"),
    ],
)
def test_tokens_that_are_no_grid_are_refused_and_not_for_want_of_a_download(
    stored, kind, size, changes, cause
):
    with pytest.raises(InputError, match=cause) as caught:
        load_encoder(stored(kind, **changes), size)
    assert "capt fetch" not in str(caught.value)


def test_timms_register_tokens_are_no_patches():
    torch.manual_seed(0)
    encoder = TimmEncoder(timm.create_model("test_vit", img_size=32, reg_tokens=4, depth=1), 32)
    assert encoder(torch.zeros(1, 3, 32, 32)).grid.shape[2:] == (2, 2)
    assert changed_most(encoder, top=16, left=0, side=16) == (1, 0)


def test_a_timm_network_that_gives_only_its_class_token_is_refused():
    with pytest.raises(InputError, match="1 in all"):
        TimmEncoder(timm.create_model("pit_ti_224", depth=[1, 1, 1]), 224)


def test_a_map_with_its_channels_last_is_turned():
    network = timm.create_model("swin_tiny_patch4_window7_224", img_size=64, embed_dim=24, depths=[1] * 4)
    assert TimmEncoder(network, 64)(torch.zeros(1, 3, 64, 64)).grid.shape == (1, 192, 2, 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "patch"),
    [
        ("google/vit-base-patch16-224", 16),
        ("google/siglip-base-patch16-224", 16),
        ("facebook/dinov2-small", 14),
    ],
)
def test_pretrained_encoders_take_another_size(name, patch):
    grid = load_encoder(f"transformers:{name}", 112)(torch.zeros(1, 3, 112, 112)).grid
    assert grid.shape[2:] == (112 // patch, 112 // patch) and grid.isfinite().all()


def test_a_model_with_no_text_tower_is_no_contrastive_encoder(stored):
    with pytest.raises(InputError, match="ViTModel, which has no text tower"):
        load_encoder(stored("vit").replace("transformers:", "contrastive:"), 32)
