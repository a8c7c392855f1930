"""How a model wants a picture, a prompt and a caption put into tokens. Its own processor is asked."""

from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import torch
from PIL import Image
from torch import Tensor

from ..errors import InputError, first_line
from ..vision.hub import quiet_transformers
from .files import Unfit
from .loading import load_config, load_processor

_EXAMPLE = "A dog"
_ONE_TILE = {"do_image_splitting": False, "crop_to_patches": False, "do_pan_and_scan": False}
"""How the processors of SmolVLM, InternVL and Gemma 3 are told not to cut a picture up."""


class Prompt(NamedTuple):
    """All the tokens before a caption."""

    ids: Tensor
    is_image: Tensor
    """Where the picture's tokens go."""
    both_ways: Tensor
    """Those that attend to each other whatever their order, as in PaliGemma's prefix."""


class Answer(NamedTuple):
    lead: str
    """The space, if any, that the tokenizer must be given before a caption."""
    eos: int


class Chat:
    def __init__(self, name: str) -> None:
        self.name, self.config, self.processor = name, load_config(name), load_processor(name)
        self.tokenizer, pictures = self.processor.tokenizer, self.processor.image_processor
        self._one_tile = {key: value for key, value in _ONE_TILE.items() if hasattr(pictures, key)}
        vars(pictures).update(self._one_tile)  # for whoever loads an exported processor
        if self.config.is_encoder_decoder or getattr(self.config, "image_token_id", None) is None:
            raise Unfit(name, "it does not take a picture as tokens of its prompt")

    def inputs(self, prompt: str, image: Image.Image) -> dict[str, Tensor]:
        """What the model's own `forward` takes, for a batch of one."""
        text = self.text(prompt)
        inputs = self.processor(text=[text], images=[[image]], **self.options(text))
        return {key: value for key, value in inputs.items() if key != "labels"}

    def options(self, text: str) -> dict[str, Any]:
        """The processor's other arguments. A template that has a start token must not get a second."""
        has_bos = bool(self.tokenizer.bos_token) and text.startswith(self.tokenizer.bos_token)
        return {"return_tensors": "pt"} | self._one_tile | ({"add_special_tokens": False} if has_bos else {})

    def prompt(self, text: str) -> Prompt:
        if marks := [mark for mark in self._special.values() if mark in text]:
            raise InputError(f"The prompt holds {marks[0]}, a special token of {self.name}. Give plain text.")
        try:
            with quiet_transformers():
                square, wide = (self.inputs(text, Image.new("RGB", size)) for size in [(64, 64), (900, 300)])
        except Exception as error:
            raise Unfit(self.name, f"its processor fails on one picture ({first_line(error)})") from error
        if not torch.equal(square["input_ids"], wide["input_ids"]):
            raise Unfit(self.name, "the number of its image tokens depends on the picture")
        ids = square["input_ids"][0]
        is_image = ids == self.config.image_token_id
        if not is_image.any():
            raise Unfit(self.name, "its prompt has no place for a picture")
        if "token_type_ids" not in square:
            return Prompt(ids, is_image, torch.zeros_like(is_image))
        types = square["token_type_ids"][0]
        return Prompt(ids, is_image, types == types[is_image][0])

    @cached_property
    def answer(self) -> Answer:
        """How the chat template frames a caption. With no template, it follows the prompt as it is."""
        if not self.processor.chat_template:
            return Answer("", self.tokenizer.eos_token_id)
        asked, answered = (
            self.tokenizer.encode(self.text("Describe it.", reply), add_special_tokens=False)
            for reply in (None, _EXAMPLE)
        )
        for lead in ("", " "):
            start = asked + self.encode(lead + _EXAMPLE)
            if answered[: len(start)] == start:
                ends = [id for id in answered[len(start) :] if id in self._special]
                return Answer(lead, ends[0] if ends else self.tokenizer.eos_token_id)
        raise Unfit(self.name, "its chat template does not put an answer straight after its prompt")

    @cached_property
    def banned(self) -> list[int]:
        """The special tokens, and the ids that only fill up the model's vocabulary."""
        unused = range(len(self.tokenizer), self.config.get_text_config().vocab_size)
        return sorted(id for id in {*self._special, *unused} - {self.answer.eos} if id < unused.stop)

    def encode(self, text: str) -> list[int]:
        """A caption that spells a special token, such as `<image>`, still gets plain text."""
        return list(self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True))

    @cached_property
    def _special(self) -> dict[int, str]:
        added = self.tokenizer.added_tokens_decoder.items()
        return {id: token.content for id, token in added if token.special or id == self.config.image_token_id}

    def text(self, prompt: str, reply: str | None = None) -> str:
        if not self.processor.chat_template:
            return f"{self.processor.image_token}{prompt}"
        turns: list[Any] = [
            {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": prompt}]}
        ]
        turns += [{"role": "assistant", "content": [{"type": "text", "text": reply}]}] if reply else []
        return str(self.processor.apply_chat_template(turns, add_generation_prompt=not reply))


@lru_cache(4)
def chat_of(name: str) -> Chat:
    return Chat(name)
