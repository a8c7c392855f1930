"""The work of `train-xe`."""

import math
from dataclasses import replace
from typing import Any, cast

import torch

from ...artifacts.checkpoints import CaptionerMetadata
from ...artifacts.dataset import Entry
from ...artifacts.triples import read_triples
from ...core.errors import InputError, counted
from ...core.models.layers.layout import PerImage
from ...core.models.weights import trainable_parameters, weights_of
from ...core.text.id_lists import IdLists
from ...core.text.tokenizer import Tokenizer
from ...core.text.triples import Tag
from ...core.training.captioning import CrossEntropy, Validate
from ...core.training.process_group import ProcessGroup
from ...core.training.sizing import max_length_for
from ..engine.context import StageContext
from ..engine.selection import trainable, validated_on
from ..families.base import ModelSpec, TrainingData, of_images
from ..families.saved import stored
from ..trained.captioning import BatchLoader, validation_loss, validator
from ..trained.predictor import Predictor, execution_of
from ..trained.starting_point import Start, keep_starting_point, starting_point
from ..training.distributed import on_all_ranks
from ..training.fine_tuning import contest, continue_captioner, grown_tokenizer
from ..training.fit import described, fit, save_model, summary_of

_SAMPLE = 256
"""How many images a model may take its first weights from, such as the features' mean and spread."""


def run(context: StageContext) -> list[str]:
    keep_starting_point(context)
    return on_all_ranks(_train, context)


def _train(context: StageContext, group: ProcessGroup) -> list[str]:
    settings, entries = context.settings, trainable(context.workspace, "train")
    start = starting_point(context.workspace)
    spec = _specify(context, entries, start)
    tokenizer, hardware = spec.tokenizer, group.hardware(settings.device, settings.precision)
    torch.manual_seed(settings.seed)
    model = spec.build().to_hardware(hardware)
    execution = execution_of([model], hardware, settings)
    predictor = Predictor([spec], [model], hardware, execution=execution)
    loader = BatchLoader.of(context, entries, predictor)
    captions = loader.references()
    tokens = torch.frombuffer(captions.ids, dtype=torch.int32)
    model.start_from_data(tokens.long(), lambda: loader(range(min(len(entries), _SAMPLE))))
    whole = start is not None and continue_captioner(context, model, tokenizer, loader.graphs, start)
    at_once = model.images_at_once(execution.most_tokens(captions))
    objective = CrossEntropy(
        model=model,
        tokenizer=tokenizer,
        load_images=loader.resident(context, predictor),
        validate=_validator(context, group, predictor, at_once),
        captions=captions,
        tags=_tags(context, entries, captions) if "tags" in spec.needs else None,
        gamma=settings.xe.gamma,
        label_smoothing=settings.xe.label_smoothing,
        scheduled_sampling=settings.xe.scheduled_sampling,
        scheduled_sampling_limit=settings.xe.scheduled_sampling_limit,
        references=settings.xe.references,
        execution=execution,
    )
    way = f", {execution}" * execution.static
    size = sum(parameter.numel() for parameter in trainable_parameters(model).values())
    context.progress.note(
        f"{counted(sum(map(len, captions)), 'caption')}, a vocabulary of {tokenizer.size:,}, "
        f"{size:,} weights to train ({described(hardware, group)}{way})."
    )
    history = fit(
        context,
        group,
        "xe",
        objective,
        hardware,
        start=contest(context, group, whole),
        at_once=at_once,
        execution=execution,
    )
    card = CaptionerMetadata(
        *stored(spec), loader.features.source, loader.graphs.source if loader.graphs else {}, history
    )
    save_model(context, group, card, weights_of(model))
    return [summary_of(history)]


def _validator(
    context: StageContext, group: ProcessGroup, predictor: Predictor, at_once: int | None
) -> Validate:
    settings = context.settings.xe
    entries = validated_on(context.workspace, settings.val_images)
    by_captions = validator(context, group, predictor, entries)
    few = sum(len(entry.captions) for entry in entries) < settings.min_val_captions
    size = settings.micro_batch_size or at_once or settings.batch_size

    def with_loss() -> dict[str, float]:
        loss = validation_loss(context, group, predictor, entries, size)
        return ({"likelihood": math.exp(-loss)} if few else {}) | by_captions() | {"loss": loss}

    return with_loss


def _specify(context: StageContext, entries: list[Entry], start: Start | None) -> ModelSpec:
    workspace, family = context.workspace, context.workspace.family
    graphs = workspace.graphs() if "graphs" in workspace.needs else None
    data = TrainingData(context.settings.model, entries, workspace.features(), graphs, context.progress)
    tokenizer = family.learn_tokenizer(data)
    if start:
        tokenizer = grown_tokenizer(context, start.captioner.spec.tokenizer, tokenizer, data)
    if tokenizer.size <= len({tokenizer.eos, *tokenizer.banned}):
        raise InputError(
            f"No word comes {data.min_count} times in the training captions of "
            f"{workspace.path('dataset')}. Add captions, or lower model.min_count."
        )
    tokenizer = replace(cast(Any, tokenizer), max_length=_max_length(context, entries, tokenizer, start))
    return ModelSpec(family, family.configure(data, tokenizer), tokenizer)


def _max_length(
    context: StageContext, entries: list[Entry], tokenizer: Tokenizer, start: Start | None
) -> int:
    """Unless it is set, a fine-tuned model can still write all that its start could."""
    images = zip(of_images(tokenizer, context.workspace.features(), entries), entries, strict=True)
    lengths = IdLists([[len(own.ids(caption)) for caption in entry.captions]] for own, entry in images)
    most = context.settings.model.max_length or max(
        max_length_for(lengths.ids) + tokenizer.headroom,
        start.captioner.spec.tokenizer.max_length if start else 1,
    )
    if cut := [length for length in lengths.ids if length > most]:
        longest, image = max((max(own), entry.name) for (own,), entry in zip(lengths, entries, strict=True))
        context.progress.warn(
            f"Training cuts {counted(len(cut), 'caption')} to {most} {tokenizer.unit}s. The longest, of "
            f"image {image}, has {longest}. To learn them whole, set model.max_length to that."
        )
    return most


def _tags(context: StageContext, entries: list[Entry], captions: PerImage) -> PerImage:
    """A tag for each token. The end token's is "none"."""
    parses = read_triples(context.workspace.path("triples")).images
    return IdLists(
        [
            [*parse.tags, Tag.NONE][: len(tokens)]
            for parse, tokens in zip(parses[entry.name], image, strict=True)
        ]
        for entry, image in zip(entries, captions, strict=True)
    )
