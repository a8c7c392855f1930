"""From raw captions to scores. The references are prepared once, for any number of systems."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from ..errors import InputError, listing
from ..progress import QUIET, Progress
from .bleu import NAMES as BLEU_NAMES
from .bleu import bleu
from .cider import DocumentFrequencies, cider_scores
from .java import TIME_LIMIT, find_java
from .measure import Measure, Scores
from .meteor import meteor, meteor_jar
from .ngrams import Matches, References, Texts, lay_out, match
from .original import original_bleu, original_cider, original_rouge, tokenize_in_java
from .rouge import rouge
from .tokenizer import tokenize

Metric = Literal["bleu", "meteor", "rouge", "cider", "spice"]
Engine = Literal["capt", "pycocoevalcap"]

METRICS: tuple[Metric, ...] = get_args(Metric)
WITHOUT_JAVA: tuple[Metric, ...] = ("bleu", "rouge", "cider")


def names_of(metric: Metric) -> list[str]:
    """The scores that it gives."""
    if metric == "spice":
        from .spice import PARTS

        return list(PARTS)
    return {"bleu": BLEU_NAMES, "meteor": ["METEOR"], "rouge": ["ROUGE_L"], "cider": ["CIDEr"]}[metric]


def check_can_run(metrics: Collection[str], engine: Engine = "capt", corenlp_dir: Path | None = None) -> None:
    """Says what to install now, and not after the other metrics have taken their minutes."""
    if not metrics or not set(metrics) <= set(METRICS):
        raise InputError(f"The metrics must be some of {listing(METRICS)}, and not [{listing(metrics)}].")
    if engine == "pycocoevalcap":
        find_java("The pycocoevalcap engine")
    if "meteor" in metrics:
        find_java("METEOR")
        meteor_jar()
    if "spice" in metrics:
        from .spice import spice_class_path

        find_java("SPICE")
        spice_class_path(corenlp_dir)


class Scorer:
    """Scores captions against `references`, which has the raw captions of each image.

    CIDEr weighs n-grams by how rare they are in the references, or else in `corpus`, of the same shape.
    """

    def __init__(
        self,
        references: Sequence[Sequence[str]],
        metrics: Collection[Metric] = WITHOUT_JAVA,
        *,
        corpus: Sequence[Sequence[str]] | None = None,
        engine: Engine = "capt",
        corenlp_dir: Path | None = None,
        time_limit: float = TIME_LIMIT,
        progress: Progress = QUIET,
    ) -> None:
        check_can_run(metrics, engine, corenlp_dir)
        _check_images(references, "references")
        if corpus is not None:
            _check_images(corpus, "corpus")
            if engine == "pycocoevalcap":
                raise InputError("pycocoevalcap cannot take frequencies from a corpus. Use --engine capt.")
        self._metrics, self._corpus, self._original = metrics, corpus, engine == "pycocoevalcap"
        self._corenlp_dir, self._time_limit, self._progress = corenlp_dir, time_limit, progress
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        self._references = self._tokenize(references)

    def score(self, captions: Sequence[str]) -> Scores:
        """Takes a raw caption for each image, in the order of the references."""
        if len(captions) != len(self._references):
            raise InputError(f"{len(captions):,} captions do not pair with {len(self._references):,} images.")
        (texts,) = self._tokenize([captions])
        needs_ngrams = not self._original and ("bleu" in self._metrics or "cider" in self._metrics)
        matches = (
            match(self._ids(texts), np.arange(len(texts)), self._reference_ids) if needs_ngrams else None
        )
        asked = (metric for metric in METRICS if metric in self._metrics)
        return Scores([measure for metric in asked for measure in self._measure(metric, texts, matches)])

    def _measure(self, metric: Metric, texts: list[str], matches: Matches | None) -> list[Measure]:
        references = self._references
        match metric:
            case "bleu":
                return [bleu(matches) if matches else original_bleu(texts, references)]
            case "rouge":
                return [(original_rouge if self._original else rouge)(texts, references)]
            case "cider" if matches:
                return [Measure.mean("CIDEr", cider_scores(matches, self._frequencies))]
            case "cider":
                return [original_cider(texts, references)]
            case "meteor":
                self._progress.note(f"Running METEOR on {len(texts):,} images.")
                return [meteor(texts, references, self._time_limit)]
            case "spice":
                return self._spice(texts)

    def _spice(self, texts: list[str]) -> list[Measure]:
        from .spice import SLOW_LENGTH, spice, spice_class_path  # It brings urllib, which is slow to import.

        self._progress.note(f"Running SPICE on {len(texts):,} images, which parses every caption.")
        longest = max(text.count(" ") + 1 for text in chain(texts, *self._references))
        if longest > SLOW_LENGTH:
            self._progress.warn(
                f"A caption has {longest:,} words. SPICE can take minutes over each such one."
            )
        return spice(texts, self._references, spice_class_path(self._corenlp_dir), self._time_limit)

    def _tokenize(self, images: Sequence[Sequence[str]]) -> list[list[str]]:
        if self._original:
            return tokenize_in_java(images, self._time_limit)
        return [list(map(tokenize, captions)) for captions in images]

    def _ids(self, texts: Sequence[str]) -> Texts:
        words = map(self._numbers.__getitem__, chain.from_iterable(map(str.split, texts)))
        return Texts(np.fromiter(words, np.int32), lay_out([len(text.split()) for text in texts]))

    def _image_ids(self, images: list[list[str]]) -> References:
        return References(self._ids(list(chain.from_iterable(images))), lay_out(list(map(len, images))))

    @cached_property
    def _reference_ids(self) -> References:
        return self._image_ids(self._references)

    @cached_property
    def _frequencies(self) -> DocumentFrequencies | None:
        return DocumentFrequencies(self._image_ids(self._tokenize(self._corpus))) if self._corpus else None


def _check_images(images: Sequence[Sequence[str]], name: str) -> None:
    if not len(images) or any(isinstance(texts, str) or not len(texts) for texts in images):
        raise InputError(f"`{name}` must hold a list of one or more captions for each of one or more images.")


def cider_d(candidates: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    """The CIDEr-D of raw captions, each against its image's references."""
    return Scorer(references, ["cider"]).score(candidates).metrics["CIDEr"]
