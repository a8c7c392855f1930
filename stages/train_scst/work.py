"""The work of `train-scst`."""

from dataclasses import replace

from ...artifacts.dataset import Entry
from ...core.errors import InputError
from ...core.hardware import Hardware
from ...core.models.weights import weights_of
from ...core.text.tokenizer import Tokenizer
from ...core.training.captioning import SelfCritical
from ...core.training.hybrid import Hybrid
from ...core.training.loop import Objective
from ...core.training.process_group import ProcessGroup
from ...core.training.rewards import Mix, Reward
from ..engine.context import StageContext
from ..engine.selection import charts_of, trainable, validated_on
from ..rewards import REWARDS, RewardData
from ..settings import DecodeSettings
from ..trained.captioning import BatchLoader, validator
from ..trained.compatibility import warn_of_graphs
from ..trained.predictor import Predictor
from ..training.distributed import on_all_ranks
from ..training.fit import fit, save_model, summary_of


def run(context: StageContext) -> list[str]:
    return on_all_ranks(_train, context)


def _train(context: StageContext, group: ProcessGroup) -> list[str]:
    settings, start = context.settings.scst, context.workspace.captioner("xe")
    if not settings.epochs:
        raise InputError("scst.epochs is 0, which turns this stage off. Give --epochs.")
    entries = trainable(context.workspace, "train")
    validation = validated_on(context.workspace, settings.val_images)
    hardware = group.hardware(context.settings.device, context.settings.precision)
    warn_of_graphs(context, [start])
    # It keeps the prompt and the length that it was trained with, and its weights leave the file's behind.
    as_trained = context.settings.model_copy(update={"decode": DecodeSettings()})
    predictor = replace(Predictor.load([start], hardware, as_trained), files=())
    (model,), tokenizer = predictor.models, predictor.tokenizer
    loader = BatchLoader.of(context, entries, predictor)
    self_critical = SelfCritical(
        model=model,
        tokenizer=tokenizer,
        load_images=loader.resident(context, predictor),
        validate=validator(
            context,
            group,
            predictor,
            validation,
            _validation_reward(context, validation, tokenizer, hardware),
        ),
        reward=_reward(context, entries, tokenizer, hardware),
        images=len(entries),
        samples=settings.samples,
        baseline=settings.baseline,
        tokenizers=loader.tokenizers,
        execution=predictor.execution,
    )
    objective: Objective = self_critical
    if settings.xe_fade or settings.xe_floor:
        captions = loader.references()
        objective = Hybrid(self_critical, captions, settings.references, settings.xe_fade, settings.xe_floor)
    at_once = model.images_at_once(settings.samples * tokenizer.max_length // 2)
    # Its one aim is the measure of validation, so a tie shows nothing gained.
    history = fit(
        context,
        group,
        "scst",
        objective,
        hardware,
        start="wins ties",
        at_once=at_once,
        execution=predictor.execution,
    )
    save_model(context, group, replace(start.card, history=history), weights_of(model))
    return [summary_of(history)]


def _validation_reward(
    context: StageContext, entries: list[Entry], tokenizer: Tokenizer, hardware: Hardware
) -> Reward | None:
    """The best epoch is the best at what was asked for. Validation measures CIDEr in any case."""
    only_cider = context.settings.scst.weights.keys() == {"cider"}
    return None if only_cider else _reward(context, entries, tokenizer, hardware)


def _reward(context: StageContext, entries: list[Entry], tokenizer: Tokenizer, hardware: Hardware) -> Reward:
    weights, options = (
        context.settings.scst.weights,
        context.settings.score.metric_options(str(hardware.device)),
    )
    data = RewardData(entries, context.workspace.dataset().root, tokenizer, options, context.progress)
    if weights.keys() & {"claims", "labels"}:
        charts_of(context.workspace, entries, "A reward for claims or labels")
    return Mix({name: (weight, REWARDS.load(name)(data)) for name, weight in weights.items()})
