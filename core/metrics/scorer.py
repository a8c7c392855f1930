"""From raw captions to scores. The references are prepared once, for any number of systems."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import chain, count, islice
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from ..errors import InputError, listing
from ..progress import QUIET, Progress
from .arguments import Captions, Images, as_images, ids_of, in_order
from .bleu import NAMES as BLEU_NAMES
from .bleu import bleu
from .cider import DocumentFrequencies, cider_scores
from .java import TIME_LIMIT, find_java
from .language import Characters, ScoringTokenizer, in_python
from .measure import Measure, Scores
from .meteor import meteor, meteor_jar
from .ngrams import Matches, References, Texts, lay_out, match
from .original import original_bleu, original_cider, original_rouge, tokenize_in_java
from .rouge import rouge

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
    if engine not in get_args(Engine):
        raise InputError(f"The engine must be one of {listing(get_args(Engine))}, and not {engine!r}.")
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
    """Scores captions against `references`, which has the raw captions of each image, in order or by id.

    CIDEr weighs n-grams by how rare they are in the references, or else in `corpus`, of the same shape.
    The references choose the `tokenizer`, unless `characters` is True or False.
    """

    def __init__(
        self,
        references: Images,
        metrics: Metric | Collection[Metric] = WITHOUT_JAVA,
        *,
        corpus: Images | None = None,
        characters: Characters = "auto",
        engine: Engine = "capt",
        corenlp_dir: Path | None = None,
        time_limit: float = TIME_LIMIT,
        progress: Progress = QUIET,
    ) -> None:
        self._metrics = [metrics] if isinstance(metrics, str) else list(metrics)
        check_can_run(self._metrics, engine, corenlp_dir)
        images, self._image_names = as_images(references, "references"), ids_of(references, "references")
        self._corpus = None if corpus is None else as_images(corpus, "corpus")
        self._original = engine == "pycocoevalcap"
        if self._corpus and self._original:
            raise InputError("pycocoevalcap cannot take frequencies from a corpus. Use --engine capt.")
        if self._corpus and "cider" not in self._metrics:
            progress.warn("The corpus of frequencies is not used: only CIDEr takes one, and it is left out.")
        self.tokenizer = ScoringTokenizer.suited_to(chain.from_iterable(images), characters)
        self._corenlp_dir, self._time_limit, self._progress = corenlp_dir, time_limit, progress
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        self._references = self._tokenize(images)

    def score(self, captions: Captions) -> Scores:
        """Takes a raw caption for each image, in the order of the references or by their ids."""
        captions = in_order(captions, self._image_names)
        if len(captions) != len(self._references):
            raise InputError(f"{len(captions):,} captions do not pair with {len(self._references):,} images.")
        (texts,) = self._tokenize([captions])
        needs_ngrams = not self._original and ("bleu" in self._metrics or "cider" in self._metrics)
        matches = (
            match(self._ids(texts), np.arange(len(texts)), self._reference_ids) if needs_ngrams else None
        )
        asked = (metric for metric in METRICS if metric in self._metrics)
        measures = [measure for metric in asked for measure in self._measure(metric, texts, matches)]
        return Scores(measures, self._image_names)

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
                return [self._meteor(texts)]
            case "spice":
                return self._spice(texts)

    def _meteor(self, texts: list[str]) -> Measure:
        self._progress.note(f"Running METEOR on {len(texts):,} images.")
        references = self._references
        if self.tokenizer.characters:  # The jar would match each letter of a Hindi word by itself.
            from .scripts import in_ascii

            texts, *references = (list(map(in_ascii, captions)) for captions in (texts, *references))
        return meteor(texts, references, self._time_limit)

    def _spice(self, texts: list[str]) -> list[Measure]:
        from .spice import SLOW_LENGTH, spice, spice_class_path  # It brings urllib, which is slow to import.

        self._progress.note(f"Running SPICE on {len(texts):,} images, which parses every caption.")
        if ScoringTokenizer.suited_to(chain.from_iterable(self._references)).characters:
            self._progress.warn("SPICE parses English only, and the references are in another script.")
        longest = max(text.count(" ") + 1 for text in chain(texts, *self._references))
        if longest > SLOW_LENGTH:
            self._progress.warn(
                f"A caption has {longest:,} words. SPICE can take minutes over each such one."
            )
        return spice(texts, self._references, spice_class_path(self._corenlp_dir), self._time_limit)

    def _tokenize(self, images: Sequence[Sequence[str]]) -> list[list[str]]:
        treebank = self._in_java if self._original else in_python
        texts = iter(self.tokenizer(list(chain.from_iterable(images)), treebank))
        return [list(islice(texts, len(captions))) for captions in images]

    def _in_java(self, texts: Sequence[str]) -> list[str]:
        return tokenize_in_java([texts], self._time_limit)[0] if texts else []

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


def cider_d(candidates: Captions, references: Images) -> float:
    """The CIDEr-D of raw captions, each against its image's references."""
    return Scorer(references, ["cider"]).score(candidates).metrics["CIDEr"]
