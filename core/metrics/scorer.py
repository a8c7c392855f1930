"""From raw captions to scores. The references are prepared once, for any number of systems."""

from collections.abc import Collection, Sequence, Sized
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from ..charts.chart import Chart, digest_text
from ..errors import InputError, listing
from ..progress import QUIET, Progress
from .arguments import Captions, Images, as_images, ids_of, in_order
from .corpus import Corpus, fingerprint, picture_digests
from .language import Characters, ScoringTokenizer, Tokenization, in_python
from .measure import Measure, Scores
from .metric import Metric, MetricOptions, load_metrics, needs_references, preflight
from .original import tokenize_in_java

_NEEDS = {
    "image": "file. Give `images`",
    "chart": "chart data, as `capt synthesize charts` writes it",
    "objects": "annotated objects. Give --instances",
}


class Scorer:
    """Scores captions against `references`, which has the raw captions of each image, in order or by id.

    CIDEr weighs n-grams by how rare they are in the references, or else in `corpus`, of the same shape.
    The references choose the `tokenizer`, unless `characters` is True or False. "none" splits at spaces.
    For the metrics that need them, `images`, `charts` and `objects` are in the order of the references.
    If no metric reads references, they may be None. `options` are the fields of `MetricOptions`.
    """

    def __init__(
        self,
        references: Images | None,
        metrics: str | Collection[str] = ("bleu", "rouge", "cider"),
        *,
        corpus: Images | None = None,
        images: Sequence[Path] = (),
        charts: Sequence[Chart | None] = (),
        objects: Sequence[Sequence[str]] = (),
        characters: Characters = "auto",
        tokenizer: Tokenization = "ptb",
        progress: Progress = QUIET,
        **options: Any,
    ) -> None:
        names = [metrics] if isinstance(metrics, str) else list(metrics)
        chosen = MetricOptions(**options)
        self._metrics, engine = load_metrics(names, chosen), chosen.engine
        preflight(self._metrics, engine)
        self._reads_references = needs_references(names)
        references = [[]] * len(images) if references is None else references
        texts = as_images(references, "references", least=int(self._reads_references))
        self._image_names = ids_of(references, "references")
        background = [] if corpus is None else as_images(corpus, "corpus")
        if background and engine == "pycocoevalcap":
            raise InputError("pycocoevalcap cannot take frequencies from a corpus. Use --engine capt.")
        if background and "cider" not in names:
            progress.warn("The corpus of frequencies is not used: only CIDEr takes one, and it is left out.")
        given: dict[str, Sized] = {"references": texts, "image": images, "chart": charts, "objects": objects}
        for name, need in [(metric.name, need) for metric in self._metrics for need in metric.needs]:
            if len(given.get(need, ())) != len(texts):
                what = _NEEDS.get(need, f"{need!r}, which is none of {listing(given)}")
                raise InputError(f"The metric {name} needs each image's {what}.")
        self.tokenizer = ScoringTokenizer.suited_to(chain.from_iterable(texts), characters, tokenizer)
        treebank = in_python if engine == "capt" else partial(tokenize_in_java, time_limit=chosen.time_limit)
        files = list(map(Path, images))
        self.corpus = Corpus(texts, files, charts, objects, background, self.tokenizer, treebank, progress)

    def score(self, captions: Captions) -> Scores:
        """Takes a raw caption for each image, in the order of the references or by their ids."""
        captions, images = in_order(captions, self._image_names), len(self.corpus.references)
        if len(captions) != images:
            raise InputError(f"{len(captions):,} captions do not pair with {images:,} images.")
        measures = (_checked(each, each.measure(captions, self.corpus), images) for each in self._metrics)
        return Scores(list(chain.from_iterable(measures)), self._image_names)

    def signature(self) -> dict[str, object]:
        """What the scores depend on, besides the captions and the engine."""
        corpus = self.corpus
        counts = sorted(set(map(len, corpus.references)))
        images = {"images": len(corpus.references)}
        texts = {
            "tokenizer": self.tokenizer.name,
            **images,
            "references": f"{counts[0]}-{counts[-1]}" if len(counts) > 1 else counts[0],
            "digest": fingerprint(corpus.references),
        }
        return {
            **(texts if self._reads_references else images),
            **dict(sorted(part for metric in self._metrics for part in metric.signature(corpus).items())),
            "objects": corpus.objects and fingerprint(corpus.objects),
            "charts": corpus.charts and fingerprint([digest_text(chart)] for chart in corpus.charts),
            "pictures": corpus.files and fingerprint([digest] for digest in picture_digests(corpus.files)),
        }


def _checked(metric: Metric, measures: list[Measure], images: int) -> list[Measure]:
    """Or a plug-in's slip would shift the scores to other images or other names."""
    if Scores(measures).names != list(metric.names) or any(len(m.statistics) != images for m in measures):
        raise InputError(
            f"The metric {metric.name} must give {listing(metric.names)}, with a row for each of the "
            f"{images:,} images, and does not. Mend its `measure`, or leave it out."
        )
    return measures


def cider_d(candidates: Captions, references: Images) -> float:
    """The CIDEr-D of raw captions, each against its image's references."""
    return Scorer(references, ["cider"]).score(candidates).metrics["CIDEr"]
