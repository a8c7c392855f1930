"""The work of `train-scst`."""

from dataclasses import replace

from ...artifacts.dataset import Entry
from ...core.errors import InputError
from ...core.metrics import BleuReward, CiderReward
from ...core.text.tokenizer import Codec
from ...core.training.captioning import SelfCritical
from ...core.training.hybrid import Hybrid
from ...core.training.loop import Objective
from ...core.training.process_group import ProcessGroup
from ...core.training.rewards import FactReward, Mix, Reward
from ..engine.context import StageContext
from ..engine.selection import charts_of, trainable
from ..trained.captioning import BatchLoader, load_captioner, validator
from ..training.distributed import on_all_ranks
from ..training.fit import fit, save_model, summary_of


def run(context: StageContext) -> list[str]:
    return on_all_ranks(_train, context)


def _train(context: StageContext, group: ProcessGroup) -> list[str]:
    settings, start = context.settings.scst, context.workspace.captioner("xe")
    if not settings.epochs:
        raise InputError("scst.epochs is 0, which turns this stage off. Give --epochs.")
    entries, codec = trainable(context.workspace, "train"), start.card.codec
    hardware = group.hardware(context.settings.device, context.settings.precision)
    model = load_captioner(context, start, hardware)
    self_critical = SelfCritical(
        model=model,
        load_images=BatchLoader.of(context, entries, codec, model.shape),
        validate=validator(context, group, model, codec, hardware, _validation_reward(context, codec)),
        reward=_reward(context, entries, codec),
        images=len(entries),
        samples=settings.samples,
        baseline=settings.baseline,
        max_length=codec.max_length,
    )
    objective: Objective = self_critical
    if settings.xe_fade or settings.xe_floor:
        captions = [[codec.encode(caption) for caption in entry.captions] for entry in entries]
        objective = Hybrid(self_critical, captions, settings.references, settings.xe_fade, settings.xe_floor)
    # Its one aim is the measure of validation, so a tie shows nothing gained.
    history = fit(context, group, "scst", objective, hardware, start="wins ties")
    save_model(context, group, replace(start.card, history=history), model)
    return [summary_of(history)]


def _validation_reward(context: StageContext, codec: Codec) -> Reward | None:
    """The best epoch is the best at what was asked for. Validation measures CIDEr in any case."""
    settings = context.settings.scst
    only_cider = not (settings.bleu or settings.claims or settings.labels)
    return None if only_cider else _reward(context, trainable(context.workspace, "val"), codec)


def _reward(context: StageContext, entries: list[Entry], codec: Codec) -> Reward:
    settings = context.settings.scst
    references = codec.encode_references(entry.captions for entry in entries)
    parts: list[tuple[float, Reward]] = []
    if settings.cider:
        parts.append((settings.cider, CiderReward(references)))
    if settings.bleu:
        parts.append((settings.bleu, BleuReward(references)))
    if settings.claims or settings.labels:
        charts = charts_of(context.workspace, entries, "A reward for claims or labels")
        parts.append((1.0, FactReward(charts, codec, settings.claims, settings.labels)))
    return Mix(parts)
