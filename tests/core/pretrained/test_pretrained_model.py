"""The pretrained captioner, held to what transformers' own model makes of pixels."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file, save_file
from tiny_models import save_tiny_model
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from capt.core.errors import InputError
from capt.core.hardware import Hardware
from capt.core.models.layers.layout import PackedCaptions
from capt.core.models.search import BeamSearch
from capt.core.models.weights import trainable_parameters
from capt.core.pretrained.chat import chat_of
from capt.core.pretrained.config import PretrainedConfig
from capt.core.pretrained.files import weights_digest
from capt.core.pretrained.model import PretrainedCaptioner, TokenBatch
from capt.core.pretrained.tokenizer import PretrainedTokenizer
from capt.core.pretrained.vision import ImageEncoder

CPU = Hardware(torch.device("cpu"), False)
PROMPT = "What is it?"
CAPTIONS = [["A dog runs.", "Two Cats, asleep!", "x"], ["a red circle above a blue square"]]
TILING = {"smolvlm": "do_image_splitting", "internvl": "crop_to_patches"}
SIZES = [(40, 56, 3), (90, 30, 3)]
PICTURES = [Image.fromarray(np.random.default_rng(0).integers(256, size=s, dtype=np.uint8)) for s in SIZES]


@pytest.fixture(scope="module", params=["smolvlm", "llava", "paligemma", "gemma", "internvl"])
def base(request, tiny_model):
    return str(tiny_model(request.param))


def cached(base):
    encoder = ImageEncoder(base, CPU)
    with torch.no_grad():
        return TokenBatch(encoder(list(map(encoder.preprocess, PICTURES))))


def own_inputs(base, picture, caption=None):
    """As each model's card has it."""
    processor = transformers.AutoProcessor.from_pretrained(base)
    if "paligemma" in base:
        return processor(text=f"<image>{PROMPT}", images=picture, suffix=caption, return_tensors="pt")
    text = f"<s>User: <image>{PROMPT}<end_of_utterance>\nAssistant:"
    text += f" {caption}<end_of_utterance>" if caption else ""
    one_tile = {key: False for kind, key in TILING.items() if kind in base}
    text = text.replace("<image>", "<boi>") if "gemma" in base else text
    return processor(text=text, images=picture, return_tensors="pt", **one_tile)


def packed(base, captions):
    tokenizer = PretrainedTokenizer(base, 50)
    return PackedCaptions.of([list(map(tokenizer.encode, own)) for own in captions], tokenizer.bos)


@torch.no_grad()
def test_logits_from_cached_tokens_equal_the_models_own_from_pixels(base):
    captions, whole = packed(base, CAPTIONS), transformers.AutoModelForImageTextToText.from_pretrained(base)
    logits = PretrainedCaptioner.load(PretrainedConfig(base, PROMPT))(cached(base), captions).words
    pairs = [(picture, text) for picture, texts in zip(PICTURES, CAPTIONS, strict=True) for text in texts]
    for owner, (picture, text) in enumerate(pairs):
        inputs, own = own_inputs(base, picture, text), captions.owners == owner
        length = int(own.sum())
        assert captions.targets[own].tolist() == inputs["input_ids"][0, -length:].tolist()
        assert_close(logits[own], whole(**inputs).logits[0, -length - 1 : -1], atol=1e-4, rtol=1e-4)


def test_the_shared_pass_equals_one_caption_at_a_time_in_loss_and_gradients(base):
    config = PretrainedConfig(base, PROMPT, lora_rank=2, lora_alpha=4, tune_projection=True)
    model, tokens = PretrainedCaptioner.load(config), cached(base).tokens
    weights = list(trainable_parameters(model).values())
    torch.manual_seed(0)
    for weight in weights:
        torch.nn.init.normal_(weight, std=0.1)

    def loss(tokens, texts):
        captions = packed(base, texts)
        return cross_entropy(model(TokenBatch(tokens), captions).words, captions.targets, reduction="sum")

    shared = loss(tokens, CAPTIONS)
    singly = sum(loss(own[None], [[t]]) for own, texts in zip(tokens, CAPTIONS, strict=True) for t in texts)
    assert_close(shared, singly)
    gradients = torch.autograd.grad(shared, weights)
    assert all(gradient.any() for gradient in gradients)
    assert_close(gradients, torch.autograd.grad(singly, weights), atol=1e-3, rtol=1e-3)


def test_greedy_captions_equal_those_of_generate(base):
    tokenizer, whole = (
        PretrainedTokenizer(base, 8),
        transformers.AutoModelForImageTextToText.from_pretrained(base),
    )
    found = BeamSearch(1, tokenizer)(PretrainedCaptioner.load(PretrainedConfig(base, PROMPT)), cached(base))
    rules = {"eos_token_id": tokenizer.eos, "suppress_tokens": tokenizer.banned, "min_new_tokens": 1}
    for picture, (best,) in zip(PICTURES, found, strict=True):
        inputs = {key: value for key, value in own_inputs(base, picture).items() if key != "labels"}
        ids = whole.generate(**inputs, max_new_tokens=8, **rules)[0, inputs["input_ids"].shape[1] :]
        assert best.words == tokenizer.until_end(ids.tolist())


def test_the_vision_tower_is_never_read_for_training_or_decoding(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model(), tmp_path / "blind")
    weights = load_file(folder / "model.safetensors")
    kept = {name: each for name, each in weights.items() if "vision" not in name and "connector" not in name}
    save_file(kept, folder / "model.safetensors")
    model = PretrainedCaptioner.load(PretrainedConfig(str(folder), PROMPT))
    assert sum(each.numel() for each in model.parameters()) == sum(each.numel() for each in kept.values())
    with pytest.raises(InputError, match="lack the weights"):
        ImageEncoder(str(folder), CPU)


@pytest.mark.parametrize(
    ("kind", "reason"), [("tiled", "depends on the picture"), ("recurrent", "recurrent")]
)
def test_a_model_that_does_not_fit_is_refused_with_the_reason(tiny_model, kind, reason):
    with pytest.raises(InputError, match=reason):
        ImageEncoder(str(tiny_model(kind)), CPU)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"model_type": "theirs"}, "never runs"),
        ({"model_type": "gpt2"}, "no image-text-to-text model"),
        ({"quantization_config": {"bits": 4}}, "quantised"),
        ({}, None),
    ],
)
def test_remote_code_is_never_run(tiny_model, tmp_path, change, reason):
    folder, ran = shutil.copytree(tiny_model(), tmp_path / "remote"), tmp_path / "ran"
    (folder / "theirs.py").write_text(f"open({str(ran)!r}, 'w').close()")
    classes = dict.fromkeys(["AutoConfig", "AutoProcessor", "AutoModelForImageTextToText"], "theirs.Model")
    for name, more in [("config.json", change), ("processor_config.json", {})]:
        (folder / name).write_text(
            json.dumps(json.loads((folder / name).read_text()) | {"auto_map": classes} | more)
        )
    if reason:
        with pytest.raises(InputError, match=reason):
            ImageEncoder(str(folder), CPU)
    else:
        ImageEncoder(str(folder), CPU)
    assert not ran.exists()


def test_a_tuned_model_refuses_other_base_weights_however_they_are_sharded(tiny_model, tmp_path):
    base, sharded = str(tiny_model()), shutil.copytree(tiny_model(), tmp_path / "sharded")
    (sharded / "model.safetensors").unlink()
    whole = transformers.AutoModelForImageTextToText.from_pretrained(base)
    whole.save_pretrained(sharded, max_shard_size="30KB")
    config = PretrainedConfig(base, PROMPT, weights_digest(base), "abc123")
    PretrainedCaptioner.load(replace(config, base=str(sharded)))
    with pytest.raises(InputError, match=r"other weights.*abc123"):
        PretrainedCaptioner.load(replace(config, base=str(save_tiny_model(tmp_path / "other", seed=1))))


@pytest.mark.parametrize("text", ["A Dog, running!", "Собака бежит 🐕", "an <image> tag <end_of_utterance>"])
def test_a_caption_comes_back_as_it_was_written(base, text):
    tokenizer = PretrainedTokenizer(base, 99)
    ids = tokenizer.ids(text.replace(" ", " \r\n", 1))
    assert tokenizer.decode([*ids, tokenizer.eos]) == text
    assert not {*ids} & {tokenizer.eos, *tokenizer.banned}


@pytest.mark.parametrize(
    ("text", "room", "said"),
    [("A dog on", 0, "A dog on…"), ("A dog on", 1, "A dog on"), ('It says "Go."', 0, 'It says "Go."')],
)
def test_a_caption_that_is_cut_in_mid_sentence_shows_it(tiny_model, text, room, said):
    tokenizer = PretrainedTokenizer(str(tiny_model()), 0)
    ids = tokenizer.ids(text)
    assert replace(tokenizer, max_length=len(ids) + room).decode(ids) == said


def test_a_prompt_may_not_hold_a_special_token(tiny_model):
    with pytest.raises(InputError, match="<image>"):
        chat_of(str(tiny_model())).prompt("Describe <image>")


def test_a_caption_past_a_sliding_window_is_refused(tiny_model):
    base = str(tiny_model("gemma"))
    model, tokens = PretrainedCaptioner.load(PretrainedConfig(base, PROMPT)), cached(base)
    with pytest.raises(InputError, match="64 tokens"):
        model(tokens, packed(base, [["zq" * 24]] * 2))
