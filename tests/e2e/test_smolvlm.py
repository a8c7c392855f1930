"""The default model, with its real weights."""

import pytest
import torch
import transformers
from PIL import Image
from torch.testing import assert_close

from capt.core.hardware import Hardware
from capt.core.models.layers.layout import PackedCaptions
from capt.core.pretrained.config import PretrainedConfig
from capt.core.pretrained.files import folder_of
from capt.core.pretrained.model import PretrainedCaptioner, TokenBatch
from capt.core.pretrained.names import DEFAULT_MODEL
from capt.core.pretrained.tokenizer import PretrainedTokenizer
from capt.core.pretrained.vision import ImageEncoder

pytestmark = pytest.mark.slow

CPU = Hardware(torch.device("cpu"), False)


@pytest.fixture
def stop_sign(shared):
    return shared / "data/coco-full-size/images/000000122745.jpg"


@torch.no_grad()
def test_logits_from_cached_tokens_equal_its_own_from_pixels(stop_sign):
    picture, folder, caption = Image.open(stop_sign), folder_of(DEFAULT_MODEL), "A stop sign, at night."
    inputs = transformers.AutoProcessor.from_pretrained(folder)(
        text=f"<|im_start|>User:<image>Describe it.<end_of_utterance>\nAssistant: {caption}",
        images=picture,
        do_image_splitting=False,
        return_tensors="pt",
    )
    own = transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype="float32")(**inputs).logits[
        0
    ]
    encoder, tokenizer = ImageEncoder(DEFAULT_MODEL, CPU), PretrainedTokenizer(DEFAULT_MODEL, 20)
    stored = TokenBatch(encoder([encoder.preprocess(picture)]).half())
    captions = PackedCaptions.of([[tokenizer.encode("Something else."), tokenizer.encode(caption)]], 0)
    model = PretrainedCaptioner.load(PretrainedConfig(DEFAULT_MODEL, "Describe it.")).to_hardware(CPU)
    ours = model(stored, captions).words[captions.owners == 1]
    assert_close(ours, own[-len(ours) :], atol=0.01, rtol=0)


def test_a_photograph_gets_a_sentence_with_no_model_named(run_capt, stop_sign):
    row = run_capt(["caption", stop_sign, "--json"]).json
    assert (row["status"], row["model"]) == ("ok", DEFAULT_MODEL)
    assert (
        "stop sign" in row["caption"].lower() and row["caption"][0].isupper() and row["caption"].endswith(".")
    )
