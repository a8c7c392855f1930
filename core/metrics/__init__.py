"""Caption metrics."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from .cider import CiderReward, cider_scores
from .ngrams import References, Texts, match
from .tokenizer import tokenize

__all__ = ["CiderReward", "cider_d", "tokenize"]


def cider_d(candidates: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    """The CIDEr-D of raw captions, each against its image's references."""
    numbers: dict[str, int] = defaultdict(count().__next__)

    def ids(text: str) -> list[int]:
        return [numbers[word] for word in tokenize(text).split()]

    ours = Texts.of([ids(text) for text in candidates])
    theirs = References.of([[ids(text) for text in texts] for texts in references])
    return float(cider_scores(match(ours, np.arange(len(ours)), theirs)).mean())
