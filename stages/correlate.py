"""Which metric to trust: how well each agrees with people's ratings of captions."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np

from ..artifacts.caption_formats.columns import USUAL, ColumnOptions
from ..artifacts.ratings import RatedCaption, read_ratings
from ..artifacts.scores import defined
from ..core.errors import InputError, counted, listing
from ..core.metrics.bootstrap import Interval, draws_of_images, interval_of
from ..core.metrics.kendall import kendall_taus
from ..core.metrics.ngrams import Floats, Integers
from ..core.progress import QUIET, Progress
from .evaluation import scorer_for, signature_of
from .evaluation.pairing import ReferenceSet, as_words
from .settings import ScoreSettings

RESAMPLES = 1000
"""The default here, where each resample takes a thousand times as long as a score's."""


@dataclass(frozen=True)
class Agreement:
    """NaN where the metric gives all captions one score, or none."""

    tau_b: float
    tau_c: float
    tau_b_interval: Interval
    tau_c_interval: Interval

    def document(self) -> dict[str, Any]:
        bounds = {"tau_b": self.tau_b_interval, "tau_c": self.tau_c_interval}
        intervals = {name: asdict(each) for name, each in bounds.items() if defined(each.low) is not None}
        return {"tau_c": defined(self.tau_c), "tau_b": defined(self.tau_b), "intervals": intervals}


@dataclass(frozen=True)
class Correlation:
    metrics: dict[str, Agreement]
    images: int
    captions: int
    ratings: int
    confidence: float
    signature: str

    def document(self) -> dict[str, Any]:
        """As `capt correlate --json` prints it."""
        return asdict(self) | {"metrics": {name: each.document() for name, each in self.metrics.items()}}


def correlate(
    ratings: Path,
    references: Path | Sequence[Path] = (),
    settings: ScoreSettings | None = None,
    *,
    rating_columns: Sequence[str] = (),
    options: ColumnOptions = USUAL,
    images: Path | None = None,
    device: str = "auto",
    progress: Progress = QUIET,
) -> Correlation:
    """As in papers, each rating is an observation, and the rated captions are scored as one corpus."""
    settings = settings or ScoreSettings()
    if "resamples" not in settings.model_fields_set:
        settings = settings.model_copy(update={"resamples": RESAMPLES})
    rated = read_ratings(ratings, rating_columns, options.encoding)
    names = [list(dict.fromkeys(each.image for each in rated))]
    reference_set = ReferenceSet.open(references, ratings, names, settings, options, images, progress)
    placed = _placed(rated, ratings, reference_set, progress)
    places = [place for place, _ in placed]
    scorer = scorer_for(reference_set, places, settings, device, progress)
    scores = scorer.score(
        as_words([each.caption for _, each in placed], ratings, reference_set, progress)
    ).per_image

    caption_of = np.repeat(np.arange(len(placed)), [len(each.ratings) for _, each in placed])
    image_of = np.unique(places, return_inverse=True)[1][caption_of]
    given = np.array([rating for _, each in placed for rating in each.ratings])
    return Correlation(
        metrics={
            name: _agreement(own[caption_of], given, image_of, settings) for name, own in scores.items()
        },
        images=len(set(places)),
        captions=len(placed),
        ratings=len(given),
        confidence=settings.confidence,
        signature=signature_of(scorer, settings, resampled=True),
    )


def _placed(
    rated: Sequence[RatedCaption], path: Path, references: ReferenceSet, progress: Progress
) -> list[tuple[int, RatedCaption]]:
    """Each with its image's place, and in an order that does not depend on the file's."""
    places = cast(list[int], references.places([each.image for each in rated], path))
    placed = sorted(zip(places, rated, strict=True), key=lambda pair: (pair[0], pair[1].caption))
    if bare := [each.image for place, each in placed if not references.can_score(place)]:
        raise InputError(
            f"{references.name} has no caption of {listing(dict.fromkeys(bare))}, which {path} rates. "
            "Remove those rows, or give other references."
        )
    if own := sum(each.caption in references.images[place].captions for place, each in placed):
        progress.warn(
            f"{path} rates {counted(own, 'caption')} that the image's references have too, which flatters "
            "the metrics that read them. Papers leave such rows out."
        )
    return placed


def _agreement(scores: Floats, ratings: Floats, image_of: Integers, settings: ScoreSettings) -> Agreement:
    """Whole images are resampled, since the ratings of one go together. Undefined scores are left out."""
    images, counts = image_of.max() + 1, ~np.isnan(scores)
    taus = np.ravel(kendall_taus(scores, ratings, counts[None].astype(float)))
    draws = draws_of_images(images, settings.resamples, settings.seed, width=len(scores))
    resampled = np.hstack([kendall_taus(scores, ratings, each[:, image_of] * counts) for each in draws])
    tau_b, tau_c = taus.tolist()
    return Agreement(tau_b, tau_c, *(interval_of(each, settings.confidence) for each in resampled))
