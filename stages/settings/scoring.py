"""The settings of scoring."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field
from pydantic import NonNegativeInt as Natural

from .section import TYPED_NAMES, Location, Section, setting


def _installed(name: str) -> str:
    from ...core.metrics.metric import METRICS  # It brings NumPy, which `--help` does without.

    if name not in METRICS.names():
        raise ValueError(f"choose from {', '.join(METRICS.names())}, or install the package that adds it")
    return name


class ScoreSettings(Section):
    """`capt score` and `capt compare`: how good the captions are."""

    metrics: Annotated[list[Annotated[str, AfterValidator(_installed)]], TYPED_NAMES] = setting(
        ["bleu", "rouge", "cider"],
        'Any of "bleu", "rouge" and "cider", with Java "meteor" and "spice", and those of plug-ins.',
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
    instances: Location | None = setting(None, "A COCO instances file, which adds hallucination (CHAIR).")
    per_image: Location | None = setting(None, "A .csv, .tsv, .json or .jsonl file for each image's scores.")
    intervals: bool = setting(False, "Add a bootstrap interval to every score.")
    resamples: Annotated[int, Field(ge=1, le=1_000_000)] = setting(10_000, "How often images are resampled.")
    confidence: Annotated[float, Field(gt=0, lt=1)] = setting(0.95, "The share of resamples in an interval.")
    seed: Natural = setting(0, "Decides the resamples, and nothing else.")
    intersect: bool = setting(False, "Compare systems on the images that all have, instead of refusing.")
    corenlp_dir: Location | None = setting(None, "CoreNLP 3.6.0, for SPICE. Unset: the user's cache.")
    time_limit: Annotated[float, Field(gt=0, le=1e6)] = setting(3600.0, "Seconds for each run of Java.")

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
        return {f"score.{key}": getattr(self, key) for key in keys}
