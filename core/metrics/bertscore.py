"""BERTScore (Zhang et al. 2020): each token is matched with the nearest one of the other text."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..download import Download
from ..errors import InputError
from ..prefetch import batched
from ..vision.hub import from_hub
from .corpus import Corpus
from .measure import Measure, harmonic_mean
from .metric import Metric
from .ngrams import Floats

if TYPE_CHECKING:
    from .token_embedder import TokenEmbedder, TokenEmbeddings

LAYERS = {
    "roberta-large": 17,
    "roberta-base": 10,
    "xlm-roberta-large": 17,
    "xlm-roberta-base": 9,
    "bert-base-uncased": 9,
    "bert-base-multilingual-cased": 9,
    "distilbert-base-uncased": 5,
}
"""The layers that its authors found to agree best with people."""

_IMAGES_AT_ONCE = 256


class BertScore(Metric):
    """With no idf weights and no rescaling. Each of the three is the best over the references."""

    names = ("BERTScore", "BERTScore_P", "BERTScore_R")

    def measure(self, captions: Sequence[str], corpus: Corpus) -> list[Measure]:
        rows = []
        with corpus.progress.task("BERTScore", len(captions), "captions") as advance:
            for part in batched(list(zip(captions, corpus.references, strict=True)), _IMAGES_AT_ONCE):
                embedded = self._embedder({text for ours, theirs in part for text in (ours, *theirs)})
                for ours, theirs in part:
                    rows.append(np.max([_matched(embedded[ours], embedded[text]) for text in theirs], 0))
                advance(len(part))
        return list(map(Measure.mean, self.names, np.transpose(rows)))

    @cached_property
    def _embedder(self) -> "TokenEmbedder":
        from .token_embedder import load_token_embedder

        return load_token_embedder(self.options.bert_model, self._layer, self.options.device)

    @property
    def _layer(self) -> int:
        if layer := self.options.bert_layer or LAYERS.get(Path(self.options.bert_model).name):
            return layer
        raise InputError(f"BERTScore has no usual layer for {self.options.bert_model}. Set score.bert_layer.")

    def preflight(self) -> None:
        _ = self._layer

    def downloads(self) -> list[Download]:
        def load() -> object:
            from .token_embedder import load_token_embedder

            return load_token_embedder(self.options.bert_model, self._layer, "cpu")

        return [from_hub(self.options.bert_model, load)]

    def signature(self, corpus: Corpus) -> Mapping[str, str]:
        return {"bert": f"{Path(self.options.bert_model).name}@{self._embedder.digest[:8]},L{self._layer}"}


def _matched(caption: "TokenEmbeddings", reference: "TokenEmbeddings") -> Floats:
    """F1, precision and recall. The marks around a text can be matched with, and are not averaged over."""
    if not (caption.own.any() and reference.own.any()):
        return np.zeros(3)
    cosines = (caption.rows @ reference.rows.T).astype(np.float64)
    precision, recall = cosines.max(1)[caption.own].mean(), cosines.max(0)[reference.own].mean()
    return np.array([harmonic_mean(precision, recall), precision, recall])
