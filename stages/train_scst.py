"""`train-scst`: the cross-entropy model, tuned on CIDEr-D by self-critical training."""

from dataclasses import replace

from ..core.errors import InputError
from ..core.hardware import choose_hardware
from ..core.metrics import CiderReward
from ..core.training.captioning import SelfCritical
from ..core.training.snapshot import best_epoch
from .captioning import Feed, load_captioner, validator
from .job import Job
from .selection import trainable
from .stage import stage
from .training import fit, save_model, summary_of


@stage("train-scst")
def train_scst(job: Job) -> list[str]:
    settings, start = job.settings.scst, job.workspace.captioner("xe")
    if not settings.epochs:
        raise InputError("scst.epochs is 0, which turns this stage off. Give --epochs.")
    entries, codec = trainable(job.workspace, "train"), start.card.codec
    hardware = choose_hardware(job.settings.device, job.settings.precision)
    model = load_captioner(job, start, hardware)
    objective = SelfCritical(
        model=model,
        load_images=Feed.of(job, entries, model.shape.graph),
        validate=validator(job, model, codec, hardware),
        reward=CiderReward(codec.encode_references(entry.captions for entry in entries)),
        images=len(entries),
        samples=settings.samples,
        baseline=settings.baseline,
        max_length=codec.max_length,
    )
    history = fit(job, "scst", objective, hardware)
    save_model(job, replace(start.card, history=history), model)
    before, after = best_epoch(start.card.history).merit, best_epoch(history).merit
    if after < before:
        job.progress.warn(
            f"Validation CIDEr fell from {before:.3f} to {after:.3f}. Lower scst.learning_rate, "
            f"or decode with --model {start.path}."
        )
    return [summary_of(history)]
