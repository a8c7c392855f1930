"""The work of `train-xe`."""

from dataclasses import replace

import torch

from ...artifacts.checkpoints import CaptionerMetadata
from ...artifacts.dataset import Entry
from ...artifacts.triples import read_triples
from ...core.errors import InputError, counted
from ...core.models.charts.model import ChartModel
from ...core.models.configs import ChartConfig, PhotoConfig
from ...core.text.tokenizer import Codec
from ...core.text.triples import Tag
from ...core.training.captioning import CrossEntropy, PerImage
from ...core.training.process_group import ProcessGroup
from ...core.training.sizing import LIMIT, max_length_for, min_count_for
from ..engine.context import StageContext
from ..engine.selection import trainable
from ..trained.captioning import BatchLoader, build_captioner, validator
from ..trained.starting_point import Start, keep_starting_point, starting_point
from ..training.distributed import on_all_ranks
from ..training.fine_tuning import contest, continue_captioner, grown_codec
from ..training.fit import described, fit, save_model, summary_of

_SAMPLE = 256
"""The charts from which the features' mean and spread are taken."""


def run(context: StageContext) -> list[str]:
    keep_starting_point(context)
    return on_all_ranks(_train, context)


def _train(context: StageContext, group: ProcessGroup) -> list[str]:
    settings, entries = context.settings, trainable(context.workspace, "train")
    start = starting_point(context.workspace)
    codec = _learn_codec(context, entries, start)
    shape = _shape(context, entries[0], codec)
    feed = BatchLoader.of(context, entries, codec, shape)
    hardware = group.hardware(settings.device, settings.precision)
    torch.manual_seed(settings.seed)
    model = build_captioner(shape).to(hardware.device)
    if isinstance(model, ChartModel) and not model.shape.blind:
        model.feature_map.standardise_by(feed(range(min(len(entries), _SAMPLE))).features)
    captions = [[codec.encode(caption) for caption in entry.captions] for entry in entries]
    model.start_at_frequencies(torch.tensor([token for image in captions for c in image for token in c]))
    whole = start is not None and continue_captioner(context, model, codec, feed.graphs, start)
    objective = CrossEntropy(
        model=model,
        load_images=feed,
        validate=validator(context, group, model, codec, hardware),
        captions=captions,
        tags=_tags(context, entries, captions) if shape.tags != "none" else None,
        gamma=settings.xe.gamma,
        label_smoothing=settings.xe.label_smoothing,
        scheduled_sampling=settings.xe.scheduled_sampling,
        scheduled_sampling_limit=settings.xe.scheduled_sampling_limit,
        references=settings.xe.references,
    )
    size = sum(parameter.numel() for parameter in model.parameters())
    context.progress.note(
        f"{sum(map(len, captions)):,} captions, {shape.words:,} words, "
        f"{size:,} weights ({described(hardware, group)})."
    )
    history = fit(context, group, "xe", objective, hardware, start=contest(context, group, whole))
    card = CaptionerMetadata(
        shape, codec, feed.features.source, feed.graphs.source if feed.graphs else {}, history
    )
    save_model(context, group, card, model)
    return [summary_of(history)]


def _learn_codec(context: StageContext, entries: list[Entry], start: Start | None) -> Codec:
    settings, texts = context.settings.model, [caption for entry in entries for caption in entry.captions]
    min_count = min_count_for(len(texts)) if settings.min_count == "auto" else settings.min_count
    if settings.family == "charts":
        # Labels that OCR read join only if a caption bears them out, or its slips would become words.
        features = context.workspace.features()
        labels = [
            label
            for entry in entries
            for label in entry.labels
            or [read for read in features[entry.name].labels if any(read in c for c in entry.captions)]
        ]
        codec = Codec.learn_with_labels(texts, labels, min_count, LIMIT)
    else:
        codec = Codec.learn(texts, min_count, LIMIT)
    if start:
        codec = grown_codec(context, start.captioner.card.codec, codec, texts, min_count)
    if not codec.has_words:
        raise InputError(
            f"No word comes {min_count} times in the training captions of "
            f"{context.workspace.path('dataset')}. Add captions, or lower model.min_count."
        )
    return replace(codec, max_length=_max_length(context, entries, codec, start))


def _max_length(context: StageContext, entries: list[Entry], codec: Codec, start: Start | None) -> int:
    """Unless it is set, a fine-tuned model can still write all that its start could."""
    lengths = [(len(codec.tokens(caption)), entry.name) for entry in entries for caption in entry.captions]
    most = context.settings.model.max_length or max(
        max_length_for([length for length, _ in lengths]),
        start.captioner.card.codec.max_length if start else 1,
    )
    if cut := [length for length, _ in lengths if length > most]:
        longest, image = max(lengths)
        context.progress.warn(
            f"Training cuts {counted(len(cut), 'caption')} to {most} words. The longest, of image {image}, "
            f"has {longest}. To learn them whole, set model.max_length to that."
        )
    return most


def _shape(context: StageContext, entry: Entry, codec: Codec) -> PhotoConfig | ChartConfig:
    settings, features = context.settings.model, context.workspace.features()
    chosen = settings.model_dump(exclude={"family", "train_on", "min_count", "max_length", *settings.unused})
    chosen |= {"feature_width": features[entry.name].features.shape[1], "words": len(codec.vocabulary)}
    if settings.family == "charts":
        if features.source["features.boxes"] != "grid" or features.source["features.whole_image"]:
            raise InputError(
                f"The model for charts reads a grid, and {features.path} holds other regions. "
                'Extract them with features.boxes = "grid" and features.whole_image = false.'
            )
        return ChartConfig(**chosen)
    graphs = context.workspace.graphs() if settings.graph else None
    return PhotoConfig(
        names=len(graphs.names) if graphs else 0, predicates=len(graphs.predicates) if graphs else 0, **chosen
    )


def _tags(context: StageContext, entries: list[Entry], captions: PerImage) -> PerImage:
    """A tag for each token. The end token's is "none"."""
    parses = read_triples(context.workspace.path("triples")).images
    return [
        [
            [*parse.tags, Tag.NONE][: len(tokens)]
            for parse, tokens in zip(parses[entry.name], image, strict=True)
        ]
        for entry, image in zip(entries, captions, strict=True)
    ]
