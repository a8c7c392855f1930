"""`train-scst`: the cross-entropy model, tuned on a reward by self-critical training."""

from dataclasses import replace

from ...artifacts.dataset import Entry
from ...core.errors import InputError
from ...core.metrics import BleuReward, CiderReward
from ...core.text.tokenizer import Codec
from ...core.training.captioning import SelfCritical
from ...core.training.hybrid import Hybrid
from ...core.training.loop import Objective
from ...core.training.process_group import Crew
from ...core.training.rewards import FactReward, Mix, Reward
from ..engine.context import Job
from ..engine.running import stage
from ..engine.selection import charts_of, trainable
from ..trained.captioning import Feed, load_captioner, validator
from ..training.distributed import by_all
from ..training.fit import fit, save_model, summary_of


@stage("train-scst")
def train_scst(job: Job) -> list[str]:
    return by_all(_train, job)


def _train(job: Job, crew: Crew) -> list[str]:
    settings, start = job.settings.scst, job.workspace.captioner("xe")
    if not settings.epochs:
        raise InputError("scst.epochs is 0, which turns this stage off. Give --epochs.")
    entries, codec = trainable(job.workspace, "train"), start.card.codec
    hardware = crew.hardware(job.settings.device, job.settings.precision)
    model = load_captioner(job, start, hardware)
    self_critical = SelfCritical(
        model=model,
        load_images=Feed.of(job, entries, codec, model.shape),
        validate=validator(job, crew, model, codec, hardware, _validation_reward(job, codec)),
        reward=_reward(job, entries, codec),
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
    history = fit(job, crew, "scst", objective, hardware, start="wins ties")
    save_model(job, crew, replace(start.card, history=history), model)
    return [summary_of(history)]


def _validation_reward(job: Job, codec: Codec) -> Reward | None:
    """The best epoch is the best at what was asked for. Validation measures CIDEr in any case."""
    settings = job.settings.scst
    only_cider = not (settings.bleu or settings.claims or settings.labels)
    return None if only_cider else _reward(job, trainable(job.workspace, "val"), codec)


def _reward(job: Job, entries: list[Entry], codec: Codec) -> Reward:
    settings = job.settings.scst
    references = codec.encode_references(entry.captions for entry in entries)
    parts: list[tuple[float, Reward]] = []
    if settings.cider:
        parts.append((settings.cider, CiderReward(references)))
    if settings.bleu:
        parts.append((settings.bleu, BleuReward(references)))
    if settings.claims or settings.labels:
        charts = charts_of(job.workspace, entries, "A reward for claims or labels")
        parts.append((1.0, FactReward(charts, codec, settings.claims, settings.labels)))
    return Mix(parts)
