"""How a caption fits its picture: CLIPScore and RefCLIPScore (Hessel et al. 2021), and SigLIP's cosine."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..download import Download
from ..progress import QUIET, Progress
from ..vision.hub import from_hub
from .corpus import Corpus, encodable
from .measure import Measure, harmonic_mean
from .metric import Metric
from .ngrams import Floats

if TYPE_CHECKING:
    from .embedder import Embedder


class Similarity(Metric):
    """A function of the cosine between a caption's embedding and its picture's. It needs no references."""

    needs: ClassVar[tuple[str, ...]] = ("image",)
    model_option: ClassVar[str]
    prefix: ClassVar[str] = ""

    @abstractmethod
    def from_cosines(self, cosines: Floats) -> Floats: ...

    def measure(self, captions: Sequence[str], corpus: Corpus) -> list[Measure]:
        pictures = self.embedder.pictures(corpus.files, corpus.progress)
        return [Measure.mean(self.names[0], self.scores(captions, pictures, corpus.progress))]

    def scores(
        self, captions: Sequence[str], pictures: NDArray[np.float32], progress: Progress = QUIET
    ) -> Floats:
        """Of each caption, against the embedding at the same place."""
        texts = self.embedder.captions(self._prompted(captions), progress)
        return self.from_cosines(np.einsum("nd,nd->n", texts, pictures, dtype=np.float64))

    def _prompted(self, texts: Sequence[str]) -> list[str]:
        return [self.prefix + " ".join(encodable(text).split()) for text in texts]

    @cached_property
    def embedder(self) -> "Embedder":
        from .embedder import shared_embedder

        return shared_embedder(self._model, f"score.{self.model_option}", self.options.device)

    @property
    def _model(self) -> str:
        return str(getattr(self.options, self.model_option))

    def downloads(self) -> list[Download]:
        def load() -> object:
            from ..vision.contrastive import load_contrastive

            return load_contrastive(self._model, f"score.{self.model_option}")

        return [from_hub(self._model, load)]

    def signature(self, corpus: Corpus) -> Mapping[str, str]:
        return {
            self.model_option.removesuffix("_model"): f"{Path(self._model).name}@{self.embedder.digest[:8]}"
        }


class SigLip(Similarity):
    """The cosine as it is. SigLIP's are often negative, and clamping would make all those captions tie."""

    names = ("SigLIP",)
    model_option = "siglip_model"

    def from_cosines(self, cosines: Floats) -> Floats:
        return cosines


class ClipScore(Similarity):
    names: ClassVar[Sequence[str]] = ("CLIPScore",)
    model_option = "clip_model"
    prefix = "A photo depicts "

    def from_cosines(self, cosines: Floats) -> Floats:
        return 2.5 * np.maximum(cosines, 0)


class RefClipScore(ClipScore):
    """The harmonic mean of CLIPScore and the cosine to the nearest reference."""

    names = ("RefCLIPScore",)
    needs = ("image", "references")

    def measure(self, captions: Sequence[str], corpus: Corpus) -> list[Measure]:
        embedder, progress = self.embedder, corpus.progress
        visual = self.scores(captions, embedder.pictures(corpus.files, progress), progress)
        references = embedder.references(
            self._prompted(list(chain.from_iterable(corpus.references))), progress
        )
        by_image = np.split(references, np.cumsum([len(texts) for texts in corpus.references])[:-1])
        pairs = zip(by_image, embedder.captions(self._prompted(captions)), strict=True)
        textual = np.array([(theirs @ ours).max(initial=0) for theirs, ours in pairs], np.float64)
        return [Measure.mean("RefCLIPScore", harmonic_mean(visual, textual))]
