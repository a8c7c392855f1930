"""A model such as CLIP or SigLIP, which embeds pictures and texts in one space."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL.Image import Image
from torch import Tensor
from torch.nn.functional import normalize

from ..errors import InputError
from .hub import cache_first, load_whole, loading, quiet_transformers


class ContrastiveModel:
    """Its embeddings are (pictures or texts, width), and have unit length."""

    def __init__(self, network: Any, processor: Any) -> None:
        self.network, self.processor = network.eval(), processor

    @property
    def scale(self) -> float:
        """A cosine times this is the model's logit, but for a bias."""
        return float(self.network.logit_scale.detach().exp())

    @torch.inference_mode()
    def embed_pictures(self, pictures: Iterable[Image]) -> NDArray[np.float32]:
        """Each is resized and cropped as in the model's training, before the next is asked for."""
        small = [self.processor.image_processor(picture, return_tensors="pt") for picture in pictures]
        pixels = {key: torch.cat([each[key] for each in small]).to(self.network.device) for key in small[0]}
        return _unit(self.network.get_image_features(**pixels).pooler_output)

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """In lower case, as these models have learned them, and cut to the length that they take."""
        config = self.network.config
        # SigLIP reads a text from its last position, so it must be padded as in training.
        ids = self.processor.tokenizer(
            [text.lower() for text in texts],
            padding="longest" if config.model_type == "clip" else "max_length",
            truncation=True,
            max_length=config.text_config.max_position_embeddings,
            split_special_tokens=True,
            return_tensors="pt",
        ).input_ids
        return _unit(self.network.get_text_features(input_ids=ids.to(self.network.device)).pooler_output)


def _unit(embeddings: Tensor) -> NDArray[np.float32]:
    return normalize(embeddings.float()).cpu().numpy()


@cache_first
def load_contrastive(name: str, setting: str) -> ContrastiveModel:
    """`setting` is the one that names it, for messages."""
    from transformers import AutoProcessor

    with loading(name, setting), quiet_transformers():
        network, processor = load_whole(name), AutoProcessor.from_pretrained(name)
    if not all(hasattr(network, part) for part in ("vision_model", "text_model", "logit_scale")):
        raise InputError(f"{setting} names a {type(network).__name__}. Choose a CLIP or a SigLIP.")
    return ContrastiveModel(network, processor)
