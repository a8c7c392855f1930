"""A picture's tokens, taken where they enter the language model.

The model's own `forward` makes them, so nothing here depends on how its tower and projection are called.
"""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from ..errors import CaptError, first_line
from ..hardware import Hardware
from ..models.layers.layout import PackedCaptions, to_device
from ..vision.hub import quiet_transformers
from ..vision.regions import rings
from .chat import Chat, chat_of
from .files import Unfit
from .loading import keep_only, load_model
from .model import PretrainedCaptioner, TokenBatch

Inputs = dict[str, Tensor]

_PROMPT = "Describe it."
"""Any will do: an image's tokens are made before the language model reads a word."""
_TOLERANCE = {torch.float32: 0.001, torch.bfloat16: 0.1}
"""Of the logits' spread. The two ways differ in their kernels, and so in their rounding."""


class ImageEncoder:
    """The vision tower and the projection."""

    def __init__(self, name: str, hardware: Hardware) -> None:
        self._chat, self._model = chat_of(name), load_model(name)
        for weight in self._model.parameters():
            weight.data = weight.data.to(hardware.dtype)
        self._model.to(hardware.device)
        with torch.inference_mode(), quiet_transformers():
            check_fit(self._model, self._chat)
        keep_only(self._model.get_decoder(), [self._model.get_input_embeddings()])
        self._model.set_output_embeddings(None)

    def preprocess(self, image: Image.Image) -> Inputs:
        return self._chat.inputs(_PROMPT, image)

    def __call__(self, pictures: Sequence[Inputs]) -> Tensor:
        return image_tokens(
            self._model, {key: torch.cat([each[key] for each in pictures]) for key in pictures[0]}
        )

    def fingerprint(self) -> Tensor:
        """In float32, from weights rounded to bfloat16, which is how some machines hold them."""
        return image_tokens(deepcopy(self._model).bfloat16().float(), probe_inputs(self._chat))[0].mean(0)


def probe_inputs(chat: Chat) -> Inputs:
    return chat.inputs(_PROMPT, Image.fromarray(rings(224)))


class _Entered(Exception):
    pass


def image_tokens(model: Any, inputs: Inputs) -> Tensor:
    """→ (images, tokens, width)"""
    heard = []

    def stop(_: object, arguments: object, named: Inputs) -> None:
        heard.append(named["inputs_embeds"])
        raise _Entered

    inputs = _for_model(model, inputs)
    with model.get_decoder().register_forward_pre_hook(stop, with_kwargs=True), suppress(_Entered):
        model(**inputs, use_cache=False)
    tokens: Tensor = heard[0][inputs["input_ids"] == model.config.image_token_id]
    return tokens.view(len(heard[0]), -1, tokens.shape[1])


def _for_model(model: Any, inputs: Inputs) -> Inputs:
    weight = model.get_input_embeddings().weight
    return {
        key: value.to(weight.device, weight.dtype if value.is_floating_point() else None)
        for key, value in inputs.items()
    }


def check_fit(model: Any, chat: Chat) -> None:
    """Refuses a model unless cached tokens, in a sequence that captions share, give its own logits."""
    prompt, inputs = chat.prompt(_PROMPT), _for_model(model, probe_inputs(chat))
    other, caption = (
        [*chat.encode(text), chat.answer.eos] for text in ("Nothing at all", "Rings of colour.")
    )
    more = inputs["input_ids"].new_tensor([caption[:-1]])
    # Whatever else has a value for each token, such as its type, gives a caption's 1 if it gives a word's 1.
    ones = {"attention_mask": 1, "token_type_ids": int(bool(prompt.both_ways.all()))}
    whole = inputs | {
        key: torch.cat([value, more if key == "input_ids" else torch.full_like(more, ones.get(key, 0))], 1)
        for key, value in inputs.items()
        if value.shape == inputs["input_ids"].shape
    }
    heard: list[Tensor] = []
    try:
        with model.get_decoder().register_forward_pre_hook(
            lambda _, arguments, named: heard.append(named["inputs_embeds"]), with_kwargs=True
        ):
            own = model(**whole, use_cache=False).logits[0, -len(caption) :].float()
        tokens = TokenBatch(heard[0][:, : len(prompt.ids)][:, prompt.is_image.to(own.device)])
        packed = to_device(PackedCaptions.of([[other, caption]], 0), own.device)
        ours = PretrainedCaptioner(model, prompt).to(own.device)(tokens, packed).words[packed.owners == 1]
    except (CaptError, MemoryError, torch.OutOfMemoryError):
        raise
    except Exception as error:
        reason = f"its language model does not run on image tokens alone ({first_line(error)})"
        raise Unfit(chat.name, reason) from error
    if not (ours.float() - own).square().mean().sqrt() <= _TOLERANCE[ours.dtype] * own.std():
        raise Unfit(
            chat.name,
            "its language model gives other logits from cached image tokens than from pixels, as those do "
            "that have 2D positions, cross-attention or recurrent layers",
        )
