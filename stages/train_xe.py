"""`train-xe`: a captioner, by cross-entropy."""

import torch

from ..artifacts.checkpoints import CaptionerCard
from ..artifacts.dataset import Entry
from ..artifacts.triples import read_triples
from ..core.errors import InputError
from ..core.hardware import choose_hardware
from ..core.models.photo_captioner import PhotoCaptioner
from ..core.models.shapes import CaptionerShape
from ..core.text.codec import Codec
from ..core.text.triples import Tag
from ..core.training.captioning import CrossEntropy, PerImage
from .captioning import Feed, validator
from .job import Job
from .selection import trainable
from .stage import stage
from .training import fit, save_model, summary_of


@stage("train-xe")
def train_xe(job: Job) -> list[str]:
    settings, entries = job.settings, trainable(job.workspace, "train")
    texts = [caption for entry in entries for caption in entry.captions]
    codec = Codec.learn(texts, settings.model.min_count, settings.model.max_length)
    if not codec.has_words:
        raise InputError(
            f"No word comes {settings.model.min_count} times in the training captions of "
            f"{job.workspace.path('dataset')}. Add captions, or lower model.min_count."
        )
    feed = Feed.of(job, entries, settings.model.graph)
    shape = CaptionerShape(
        feature_width=feed.features[entries[0].name].features.shape[1],
        words=len(codec.vocabulary),
        names=len(feed.graphs.names) if feed.graphs else 0,
        predicates=len(feed.graphs.predicates) if feed.graphs else 0,
        **settings.model.model_dump(exclude={"min_count", "max_length"}),
    )
    hardware = choose_hardware(settings.device, settings.precision)
    torch.manual_seed(settings.seed)
    model = PhotoCaptioner(shape).to(hardware.device)
    captions = [[codec.encode(caption) for caption in entry.captions] for entry in entries]
    model.start_at_frequencies(torch.tensor([token for image in captions for c in image for token in c]))
    objective = CrossEntropy(
        model=model,
        load_images=feed,
        validate=validator(job, model, codec, hardware),
        captions=captions,
        tags=_tags(job, entries, captions) if shape.tags != "none" else None,
        gamma=settings.xe.gamma,
        label_smoothing=settings.xe.label_smoothing,
        scheduled_sampling=settings.xe.scheduled_sampling,
        scheduled_sampling_limit=settings.xe.scheduled_sampling_limit,
    )
    size = sum(parameter.numel() for parameter in model.parameters())
    job.progress.note(f"{len(texts):,} captions, {shape.words:,} words, {size:,} weights ({hardware}).")
    history = fit(job, "xe", objective, hardware)
    card = CaptionerCard(
        shape, codec, feed.features.source, feed.graphs.source if feed.graphs else {}, history
    )
    save_model(job, card, model)
    return [summary_of(history)]


def _tags(job: Job, entries: list[Entry], captions: PerImage) -> PerImage:
    """A tag for each token. The end token's is "none"."""
    parses = read_triples(job.workspace.path("triples")).images
    return [
        [
            [*parse.tags, Tag.NONE][: len(tokens)]
            for parse, tokens in zip(parses[entry.name], image, strict=True)
        ]
        for entry, image in zip(entries, captions, strict=True)
    ]
