"""The settings of scoring."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, Field
from pydantic import NonNegativeInt as Natural
from pydantic import PositiveInt as Count

from ...core.pretrained.names import CLIP, ROBERTA, SIGLIP
from .section import TYPED_NAMES, Location, ModelLocation, Section, setting

if TYPE_CHECKING:
    from ...core.metrics.metric import MetricOptions

_MODEL_OF = {
    "clipscore": "clip_model",
    "refclipscore": "clip_model",
    "siglip": "siglip_model",
    "bertscore": "bert_model",
}


def _installed(name: str) -> str:
    from ...core.metrics.metric import METRICS  # It brings NumPy, which `--help` does without.

    if name not in METRICS.names():
        raise ValueError(f"choose from {', '.join(METRICS.names())}, or install the package that adds it")
    return name


class ScoreSettings(Section):
    """`capt score`, `capt compare` and `capt correlate`: how good the captions are."""

    metrics: Annotated[list[Annotated[str, AfterValidator(_installed)]], TYPED_NAMES] = setting(
        ["bleu", "rouge", "cider"],
        'Any of "bleu", "rouge", "cider", with Java "meteor" and "spice", with a model "bertscore", '
        '"siglip", "clipscore" and "refclipscore", and those of plug-ins.',
    )
    engine: Literal["capt", "pycocoevalcap"] = setting(
        "capt", '"capt", or "pycocoevalcap" to run the original, which needs Java.'
    )
    tokenizer: Literal["ptb", "none"] = setting(
        "ptb", '"ptb", as in pycocoevalcap, or "none" for texts that are tokens already, with spaces between.'
    )
    characters: bool | Literal["auto"] = setting(
        "auto", 'Rules for Chinese, Thai, Hindi and other scripts: true, false, or "auto" by the references.'
    )
    frequencies: Location | None = setting(
        None, "A corpus for CIDEr's document frequencies. Unset: the references of the scored images."
    )
    train: Location | None = setting(
        None, "Training captions, to count those that are copied. Unset: the references' training split."
    )
    instances: Location | None = setting(
        None, "A COCO instances file, which adds the rates of hallucination."
    )
    per_image: Location | None = setting(None, "A .csv, .tsv, .json or .jsonl file for each image's scores.")
    intervals: bool = setting(False, "Add a bootstrap interval to every score.")
    resamples: Annotated[int, Field(ge=1, le=1_000_000)] = setting(10_000, "How often images are resampled.")
    confidence: Annotated[float, Field(gt=0, lt=1)] = setting(0.95, "The share of resamples in an interval.")
    seed: Natural = setting(0, "Decides the resamples, and nothing else.")
    intersect: bool = setting(False, "Compare systems on the images that all have, instead of refusing.")
    corenlp_dir: Location | None = setting(None, "CoreNLP 3.6.0, for SPICE. Unset: the user's cache.")
    time_limit: Annotated[float, Field(gt=0, le=1e6)] = setting(3600.0, "Seconds for each run of Java.")
    clip_model: ModelLocation = setting(Path(CLIP), "For clipscore and refclipscore: any CLIP or SigLIP.")
    siglip_model: ModelLocation = setting(Path(SIGLIP), "For siglip. Each is a name on the Hub, or a folder.")
    bert_model: ModelLocation = setting(Path(ROBERTA), "For bertscore: an encoder such as BERT.")
    bert_layer: Count | None = setting(
        None, "The layer that it reads. Unset: BERTScore's own for that model."
    )

    def metric_options(self, device: str) -> "MetricOptions":
        from ...core.metrics.metric import MetricOptions

        own = {key: getattr(self, key) for key in ("engine", "corenlp_dir", "time_limit", "bert_layer")}
        own |= {key: str(getattr(self, key)) for key in _MODEL_OF.values()}
        return MetricOptions(device=device, **own)

    def models(self, metrics: Iterable[str]) -> dict[str, Any]:
        """The settings that choose the models of these metrics or rewards."""
        chosen = {
            f"score.{_MODEL_OF[name]}": str(getattr(self, _MODEL_OF[name]))
            for name in metrics
            if name in _MODEL_OF
        }
        return chosen | ({"score.bert_layer": self.bert_layer} if "score.bert_model" in chosen else {})

    @property
    def files(self) -> dict[str, Path | None]:
        """The user's files that shape the scores."""
        return {f"score.{key}": getattr(self, key) for key in ("frequencies", "train", "instances")}

    @property
    def shaping(self) -> dict[str, Any]:
        """The other settings that do."""
        bootstrap = ["resamples", "confidence", "seed"] if self.intervals else []
        keys = ["metrics", "engine", "characters", "intervals", *bootstrap]
        keys += ["tokenizer"] if self.tokenizer != "ptb" else []
        return {f"score.{key}": getattr(self, key) for key in keys} | self.models(self.metrics)
