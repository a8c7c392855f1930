"""What a metric is, and the metrics that are installed."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, get_args

from ..download import Download
from ..errors import InputError, listing
from ..plugins import Registry
from ..pretrained.names import CLIP, ROBERTA, SIGLIP
from .corpus import Corpus
from .java import TIME_LIMIT, find_java
from .measure import Measure

Engine = Literal["capt", "pycocoevalcap"]


class MetricOptions(NamedTuple):
    engine: Engine = "capt"
    corenlp_dir: Path | None = None
    time_limit: float = TIME_LIMIT
    device: str = "auto"
    clip_model: str = CLIP
    """This and the next two are names on the Hugging Face hub, or folders."""
    siglip_model: str = SIGLIP
    bert_model: str = ROBERTA
    bert_layer: int | None = None


class Metric(ABC):
    """Name a subclass in the entry-point group `capt.metrics`, in lower case.

    One instance scores every system on one corpus, so it may keep a model or the images' embeddings.
    `capt status` loads the class too, so import heavy libraries inside its methods.
    """

    names: ClassVar[Sequence[str]]
    """Of the scores that it gives. Tables show them × 100."""
    needs: ClassVar[Collection[str]] = ("references",)
    """Any of "references", "image", "chart" and "objects"."""
    version: ClassVar[str] = ""
    """Change it when the scores change. It is in the signature, and a run's old scores become stale."""

    def __init__(self, name: str, options: MetricOptions) -> None:
        self.name, self.options = name, options

    @abstractmethod
    def measure(self, captions: Sequence[str], corpus: Corpus) -> list[Measure]:
        """From a raw caption for each image of the corpus, to measures with a row for each."""

    def preflight(self) -> None:  # noqa: B027
        """Before any work: raises an InputError that says what to install."""

    def downloads(self) -> list[Download]:
        """What `capt fetch` gets for it, and `capt doctor` looks for."""
        return []

    def signature(self, corpus: Corpus) -> Mapping[str, str]:
        """Its parts of the signature: whatever must be equal for two scores to be compared."""
        return {self.name: self.version}


METRICS: Registry[type[Metric]] = Registry(
    "capt.metrics",
    {
        "bleu": "capt.core.metrics.bleu:Bleu",
        "meteor": "capt.core.metrics.meteor:Meteor",
        "rouge": "capt.core.metrics.rouge:Rouge",
        "cider": "capt.core.metrics.cider:Cider",
        "spice": "capt.core.metrics.spice:Spice",
        "bertscore": "capt.core.metrics.bertscore:BertScore",
        "clipscore": "capt.core.metrics.clipscore:ClipScore",
        "refclipscore": "capt.core.metrics.clipscore:RefClipScore",
        "siglip": "capt.core.metrics.clipscore:SigLip",
        "facts": "capt.core.metrics.truth:FactScores",
        "hallucination": "capt.core.metrics.hallucination:Hallucination",
    },
)


def load_metrics(names: Collection[str], options: MetricOptions) -> list[Metric]:
    """In the order in which their scores are shown."""
    installed = METRICS.names()
    if not names or not set(names) <= set(installed):
        raise InputError(f"The metrics must be some of {listing(installed, 20)}, and not [{listing(names)}].")
    metrics = [METRICS.load(name)(name, options) for name in installed if name in names]
    scores = [score for metric in metrics for score in metric.names]
    if twice := {score for score in scores if scores.count(score) > 1}:
        raise InputError(f"Two of {listing(names, 20)} give {listing(sorted(twice))}. Leave one out.")
    return metrics


def preflight(metrics: Sequence[Metric], engine: Engine) -> None:
    """Says what to install now, and not after the other metrics have taken their minutes."""
    if engine not in get_args(Engine):
        raise InputError(f"The engine must be one of {listing(get_args(Engine))}, and not {engine!r}.")
    if engine == "pycocoevalcap":
        find_java("The pycocoevalcap engine")
    for metric in metrics:
        metric.preflight()


def needs_images(names: Collection[str]) -> bool:
    return any("image" in METRICS.load(name).needs for name in names)


def needs_references(names: Collection[str]) -> bool:
    return any("references" in METRICS.load(name).needs for name in names)


def with_implied(names: Collection[str], charts: object, objects: object) -> list[str]:
    """Charts with their data add the fact scores unasked, and annotated objects add hallucination."""
    return [*names, *["facts"] * bool(charts), *["hallucination"] * bool(objects)]


def score_names(metrics: Collection[str], objects: bool = True) -> list[str]:
    """The names that scoring can give with these metrics."""
    loaded = load_metrics(with_implied(metrics, True, objects), MetricOptions())
    return [name for metric in loaded for name in metric.names]
