"""The text side of a contrastive model such as CLIP or SigLIP."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import normalize

from .hub import cache_first, loading, quiet_transformers


class TextTower:
    def __init__(self, network: Any, tokenizer: Any) -> None:
        self.network, self._tokenizer = network.eval(), tokenizer

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, width), scaled so that the product with a picture's unit embedding is the model's logit."""
        # SigLIP reads a text from its last position, so it must be padded as in training.
        length = self.network.config.text_config.max_position_embeddings
        ids = self._tokenizer(
            list(texts), padding="max_length", truncation=True, max_length=length, return_tensors="pt"
        ).input_ids
        embeddings = self.network.get_text_features(input_ids=ids.to(self.network.device)).pooler_output
        scaled: NDArray[np.float32] = (
            (normalize(embeddings.float()) * self.network.logit_scale.exp()).cpu().numpy()
        )
        return scaled


@cache_first
def load_text_tower(name: str) -> TextTower:
    from transformers import AutoModel, AutoProcessor

    with loading(name, "features.encoder"), quiet_transformers():
        processor = AutoProcessor.from_pretrained(name)
        return TextTower(AutoModel.from_pretrained(name, dtype=torch.float32), processor.tokenizer)
