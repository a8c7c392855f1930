"""SmolVLM-256M, beside transformers and peft as their own guides use them. Each picture is one tile."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from capt.core.pretrained.chat import chat_of
from capt.core.pretrained.config import PretrainedConfig
from capt.core.pretrained.files import folder_of
from capt.core.pretrained.model import PretrainedCaptioner, TokenBatch, lora_config
from capt.core.pretrained.names import DEFAULT_MODEL
from capt.core.pretrained.tokenizer import PretrainedTokenizer
from capt.core.pretrained.vision import ImageEncoder
from capt.core.training.captioning import CrossEntropy
from capt.core.vision.hub import quiet_transformers
from capt.stages.caption import CaptionModel
from capt.stages.families.pretrained import DEFAULT_PROMPT, UNTUNED_LENGTH, UNTUNED_SEARCH

from .extraction import jpegs
from .loop import train, train_plainly
from .turns import Setup, Watch
from .work import CAPTIONS, coco_captions

CONFIG = PretrainedConfig(DEFAULT_MODEL, DEFAULT_PROMPT, lora_rank=16, lora_alpha=32)
PICTURES, RATE = 4, 1e-5
"""So many are about as many as a pass of training takes on a CPU."""


def _pictures(folder: Path) -> list[Image.Image]:
    return [Image.open(path).convert("RGB") for path in sorted(folder.iterdir())]


def epoch(is_first: bool, setup: Setup, watch: Watch) -> None:
    """The first epoch is charged with making the pictures' tokens, which the later ones read from a cache."""
    hardware, tokenizer = setup.hardware(), PretrainedTokenizer(DEFAULT_MODEL, UNTUNED_LENGTH)
    encoder, model = (
        ImageEncoder(DEFAULT_MODEL, hardware),
        PretrainedCaptioner.load(CONFIG).to_hardware(hardware),
    )
    captions = [list(map(tokenizer.encode, own)) for own in coco_captions(PICTURES)]
    with jpegs(PICTURES) as (folder, _):

        @torch.no_grad()
        def extract() -> TokenBatch:
            return TokenBatch(encoder(list(map(encoder.preprocess, _pictures(folder)))).half().cpu())

        def lap() -> bool:
            if is_first:
                extract()
            return watch.lap(PICTURES * CAPTIONS)

        tokens, execution = extract(), setup.execution()
        objective = CrossEntropy(
            model, tokenizer, lambda _: tokens, dict, captions, None, 0, 0, 0, 0, 0, execution
        )
        train(objective, RATE, hardware, watch, lap, execution)


def _whole_model(setup: Setup) -> tuple[Any, Callable[..., Any]]:
    from transformers import AutoModelForImageTextToText

    hardware, chat = setup.hardware(), chat_of(DEFAULT_MODEL)
    with quiet_transformers():
        model = AutoModelForImageTextToText.from_pretrained(folder_of(DEFAULT_MODEL), dtype=hardware.dtype)

    def inputs(picture: Image.Image, replies: list[str | None]) -> Any:
        texts = [chat.text(DEFAULT_PROMPT, reply) for reply in replies]
        batch = chat.processor(
            text=texts, images=[[picture]] * len(texts), padding=True, **chat.options(texts[0])
        )
        return batch.to(hardware.device, hardware.dtype)

    return model.to(hardware.device), inputs


def plain_epoch(setup: Setup, watch: Watch) -> None:
    """One caption on a row, each with its own copy of the picture's pixels. The vision tower is frozen."""
    from peft import get_peft_model

    (model, inputs), (captions,) = _whole_model(setup), coco_captions(1)
    model = get_peft_model(model, lora_config(CONFIG, r".*text_model.*_proj")).train()
    with jpegs(1) as (folder, _):

        def loss() -> torch.Tensor:
            batch = inputs(_pictures(folder)[0], captions)
            is_word = batch.attention_mask.bool() & (batch.input_ids != model.config.image_token_id)
            return model(**batch, labels=batch.input_ids.masked_fill(~is_word, -100)).loss

        train_plainly(model, loss, RATE, setup.hardware(), lambda: watch.lap(len(captions)))


def caption(setup: Setup, watch: Watch) -> None:
    chosen = {"device": setup.device, "precision": setup.precision, "compile": setup.compile}
    model = CaptionModel.open(DEFAULT_MODEL, overrides=chosen)
    with jpegs(2 * PICTURES) as (folder, _):
        while watch.lap(len(list(model.caption(folder)))):
            pass


def plain_caption(setup: Setup, watch: Watch) -> None:
    """`generate`, a picture at a time, with the beam that capt has."""
    model, inputs = _whole_model(setup)
    search = {
        "num_beams": UNTUNED_SEARCH["decode.beam"],
        "length_penalty": UNTUNED_SEARCH["decode.length_penalty"],
    }
    with jpegs(2 * PICTURES) as (folder, _):
        while True:
            for picture in _pictures(folder):
                model.generate(**inputs(picture, [None]), max_new_tokens=UNTUNED_LENGTH, **search)
            if not watch.lap(2 * PICTURES):
                return
