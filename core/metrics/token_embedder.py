"""The embeddings of a text's tokens, at one layer of an encoder such as BERT."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import normalize

from ..errors import InputError
from ..hardware import choose_hardware, true_float32
from ..prefetch import batched
from ..vision.hub import cache_first, load_whole, loading, network_digest, quiet_transformers
from .corpus import encodable

_BATCH = 32
_TOKENS_KEPT = 100_000
"""For texts that come again, as references do for the next system. RoBERTa-large's take 400 MB."""


class TokenEmbeddings(NamedTuple):
    rows: NDArray[np.float32]
    """(tokens, width), of unit length."""
    own: NDArray[np.bool_]
    """False for the marks that the tokenizer puts around the text."""


class TokenEmbedder:
    def __init__(self, network: Any, tokenizer: Any, device: torch.device) -> None:
        self.digest = network_digest(network, tokenizer)
        self._network, self._tokenizer, self._device = network.eval().to(device), tokenizer, device
        self._known: dict[str, TokenEmbeddings] = {}

    def __call__(self, texts: Collection[str]) -> Mapping[str, TokenEmbeddings]:
        if sum(len(each.own) for each in self._known.values()) > _TOKENS_KEPT:
            self._known = {text: self._known[text] for text in texts if text in self._known}
        new = sorted(set(texts) - self._known.keys(), key=lambda text: (len(text), text))
        for batch in batched(new, _BATCH):
            self._known |= zip(batch, self._embed(batch), strict=True)
        return self._known

    @torch.inference_mode()
    def _embed(self, texts: Sequence[str]) -> Iterator[TokenEmbeddings]:
        tokens = self._tokenizer(
            [encodable(text).strip() for text in texts],
            padding=True,
            truncation=True,
            # RoBERTa's first two positions are not for tokens.
            max_length=min(self._tokenizer.model_max_length, self._network.config.max_position_embeddings),
            split_special_tokens=True,
            return_special_tokens_mask=True,
            return_tensors="pt",
        )
        ids, mask = tokens.input_ids.to(self._device), tokens.attention_mask.to(self._device)
        with true_float32(self._device):
            states = normalize(
                self._network(input_ids=ids, attention_mask=mask).last_hidden_state, dim=2
            ).cpu()
        for rows, there, marks in zip(
            states, tokens.attention_mask == 1, tokens.special_tokens_mask, strict=True
        ):
            yield TokenEmbeddings(rows[there].numpy(), (marks[there] == 0).numpy())


@cache_first
def load_token_embedder(name: str, layer: int, device: str) -> TokenEmbedder:
    """The layers above `layer` are not loaded."""
    from transformers import AutoConfig, AutoTokenizer

    with quiet_transformers():
        with loading(name, "score.bert_model"):
            config = AutoConfig.from_pretrained(name)
        if config.is_encoder_decoder or not hasattr(config, "max_position_embeddings"):
            raise InputError(f"score.bert_model names a {config.model_type}. Choose an encoder such as BERT.")
        if layer > config.num_hidden_layers:
            raise InputError(
                f"{name} has {config.num_hidden_layers} layers. Set score.bert_layer to one of them."
            )
        config.num_hidden_layers = layer
        with loading(name, "score.bert_model"):
            network = load_whole(name, config=config)
            # As in the authors' code, RoBERTa's first word is spelled like any other.
            tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
    return TokenEmbedder(network, tokenizer, choose_hardware(device, "float32").device)
