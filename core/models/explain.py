"""Why a model wrote what it wrote: each word's probability, its tag, and where the model looked."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..text.triples import Tag
from .captioner import Captioner, Images
from .layers.layout import PackedCaptions, to_device


class Explanation(NamedTuple):
    """Of one caption. Each array has a row for each token given, the end token too if it was."""

    log_probabilities: NDArray[np.float32]
    """(tokens,)"""
    tag_probabilities: NDArray[np.float32] | None
    """(tokens, tags), or None for a model with no tag head."""
    attention: dict[str, NDArray[np.float32]]
    """(tokens, nodes) for each attention map's name. Nodes that only pad the batch weigh 0."""

    @property
    def tags(self) -> list[Tag] | None:
        return None if self.tag_probabilities is None else list(map(Tag, self.tag_probabilities.argmax(1)))

    def by_word(self, starts: list[int]) -> "Explanation":
        """A word has the probability of all its tokens, and the tags and attention of its first.

        The end token, which must be the last, belongs to no word.
        """
        return Explanation(
            np.add.reduceat(self.log_probabilities, [*starts, len(self.log_probabilities) - 1])[:-1],
            None if self.tag_probabilities is None else self.tag_probabilities[starts],
            {name: weights[starts] for name, weights in self.attention.items()},
        )


@torch.no_grad()
def explain(
    model: Captioner, images: Images, captions: Sequence[Sequence[int]], bos: int
) -> list[Explanation]:
    """Replays one caption for each image, as token ids, through a model in evaluation mode."""
    packed = PackedCaptions.of([[caption] for caption in captions], bos)
    on_device = to_device(packed, images.device)
    (words, tags), maps = model.with_attention(images, on_device)

    def by_caption(values: Tensor) -> list[NDArray[np.float32]]:
        """Tokens are packed step after step, so each caption's own are already in order."""
        on_host = values.float().cpu()
        return [on_host[packed.owners == owner].numpy() for owner in range(len(captions))]

    chosen = by_caption(words.float().log_softmax(1).gather(1, on_device.targets[:, None])[:, 0])
    tagged = None if tags is None else by_caption(tags.float().softmax(1))
    attended = {name: by_caption(weights) for name, weights in maps.items()}
    return [
        Explanation(
            chosen[owner],
            None if tagged is None else tagged[owner],
            {name: weights[owner] for name, weights in attended.items()},
        )
        for owner in range(len(captions))
    ]
