"""Scoring any system's captions, inside a pipeline or outside one."""

from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from ...artifacts.caption_formats.captioned import CaptionedImage
from ...artifacts.caption_formats.coco import read_boxes
from ...artifacts.caption_formats.columns import USUAL, ColumnOptions
from ...artifacts.caption_formats.results import read_results
from ...artifacts.caption_formats.sources import read_captions
from ...artifacts.scores import PER_IMAGE, Report, all_defined, check_per_image_name, defined, write_per_image
from ...artifacts.storage.guard import check_output
from ...core.charts.chart import Chart
from ...core.collector import collector_paused
from ...core.errors import InputError, counted, listing
from ...core.metrics import Scorer, Scores, diagnose, intervals
from ...core.metrics.language import ScoringTokenizer
from ...core.metrics.metric import needs_images, with_implied
from ...core.progress import QUIET, Progress
from ..settings import ScoreSettings
from .pairing import ReferenceSet, System, as_paths, captioned_names, note_subset, system_of

FEW_IMAGES = 200
"""Below this, CIDEr's document frequencies get a warning."""


def scorer_for(
    references: ReferenceSet, places: Iterable[int], settings: ScoreSettings, device: str, progress: Progress
) -> Scorer:
    """For these of the references' images, with all that the settings ask for read and prepared."""
    images, options = [references.images[place] for place in places], references.options
    objects = _objects(settings.instances, images, options) if settings.instances else []
    charts = _charts(images, progress)
    corpus = _training_images(settings.frequencies, options) if settings.frequencies else None
    scorer = Scorer(
        [image.captions for image in images],
        with_implied(settings.metrics, charts, objects),
        corpus=corpus,
        images=references.files(images) if needs_images(settings.metrics) else (),
        charts=charts,
        objects=objects,
        characters=settings.characters,
        tokenizer=settings.tokenizer,
        progress=progress,
        **settings.metric_options(device)._asdict(),
    )
    if "cider" in settings.metrics and (documents := len(corpus or images)) < FEW_IMAGES:
        effect = "it is 0" if documents == 1 else "it drifts from larger sets'"
        progress.warn(
            f"CIDEr takes its document frequencies from only {counted(documents, 'image')}, so {effect}. "
            "Name a larger corpus with --frequencies."
        )
    return scorer


def signature_of(scorer: Scorer, settings: ScoreSettings, resampled: bool) -> str:
    """Scores may be compared if their signatures are the same."""
    engine = settings.engine
    parts = {
        "capt": metadata.version("capt"),
        "engine": engine if engine == "capt" else f"{engine}-{metadata.version(engine)}",
        **scorer.signature(),
        "bootstrap": resampled and f"{settings.resamples},{settings.confidence:g},seed={settings.seed}",
    }
    return "|".join(f"{name}:{value}" for name, value in parts.items() if value)


def _training_images(path: Path, options: ColumnOptions) -> list[list[str]]:
    """The captions of a file's training split, or all of them if it has no such split."""
    images = [image for image in read_captions(path, options) if image.captions]
    if not images:
        raise InputError(f"{path} holds no captions. Give the file that has the training captions.")
    return [image.captions for image in [i for i in images if i.split == "train"] or images]


def _objects(path: Path, images: Sequence[CaptionedImage], options: ColumnOptions) -> list[list[str]]:
    if ScoringTokenizer.suited_to(text for image in images for text in image.captions).characters:
        raise InputError(
            "Hallucination is measured in English, and the references are not. Leave out --instances."
        )
    boxes = read_boxes(path, options.encoding)
    if missing := [image.id for image in images if str(image.id) not in boxes]:
        raise InputError(
            f"{path} does not list {len(missing):,} of the images to score: {listing(missing)}. "
            "Give the instances file that has them; for Karpathy's test split, that of val2014."
        )
    return [sorted({box[4] for box in boxes[str(image.id)]}) for image in images]


def _charts(images: Sequence[CaptionedImage], progress: Progress) -> list[Chart | None]:
    """Each image's source data, or an empty list if none has any."""
    if not any(image.chart for image in images):
        return []
    from ...core.charts.facts import defect

    for image in images:
        if image.chart and (cause := defect(image.chart)):
            raise InputError(
                f"The references' chart of image {image.id} cannot be checked: {cause}. "
                'Mend its "chart" in the dataset, or remove it.'
            )
    if bare := [image.id for image in images if not image.chart]:
        progress.warn(
            f"{len(bare):,} of {len(images):,} images have no chart data, and get no fact scores: "
            f"{listing(bare)}."
        )
    return [image.chart for image in images]


class Scored(NamedTuple):
    system: System
    references: ReferenceSet
    scorer: Scorer
    scores: Scores
    """With a row for each of the system's results."""


def scored(
    system: System, references: ReferenceSet, settings: ScoreSettings, device: str, progress: Progress
) -> Scored:
    if settings.per_image:
        check_per_image_name(settings.per_image)
    scorer = scorer_for(references, system.results, settings, device, progress)
    scores = scorer.score([result.caption for result in system.results.values()])
    return Scored(system, references, scorer, scores)


def report_on(found: Scored, settings: ScoreSettings) -> Report:
    """Also writes the per-image file, if the settings name one."""
    system, references, scorer, scores = found
    training = references.training or None
    if settings.train:
        training = [text for texts in _training_images(settings.train, references.options) for text in texts]
    captions = [result.caption for result in system.results.values()]
    if settings.per_image:
        write_per_image(settings.per_image, list(system.results.values()), scores.per_image)
    bootstrap = settings.resamples, settings.seed, settings.confidence
    bounds = intervals(scores, *bootstrap) if settings.intervals else {}
    return Report(
        metrics=all_defined(scores.metrics),
        images=len(captions),
        signature=signature_of(scorer, settings, settings.intervals),
        intervals={name: bound for name, bound in bounds.items() if defined(bound.low) is not None},
        confidence=settings.confidence if settings.intervals else None,
        diagnostics=diagnose(captions, training, scorer.tokenizer),
        uncaptioned=len(references.images) - len(system.captioned),
        unreferenced=len(system.captioned) - len(captions),
        corpus_images=len(scorer.corpus.background) or None,
        trained_on=system.trained_on(system.results),
    )


@collector_paused()
def evaluate(
    results: Path,
    references: Path | Sequence[Path] = (),
    settings: ScoreSettings | None = None,
    *,
    options: ColumnOptions = USUAL,
    images: Path | None = None,
    device: str = "auto",
    progress: Progress = QUIET,
) -> Report:
    """Scores a file of results against a file of references. `images` is the folder of the pictures."""
    settings = settings or ScoreSettings()
    check_output(settings.per_image, PER_IMAGE, results, *as_paths(references), *settings.files.values())
    written = read_results(results, options.encoding)
    names = [captioned_names(written)]
    reference_set = ReferenceSet.open(references, results, names, settings, options, images, progress)
    system = system_of(written, results, reference_set, progress)
    note_subset(list(system.results), reference_set, progress)
    return report_on(scored(system, reference_set, settings, device, progress), settings)
