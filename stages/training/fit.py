"""Joins the training loop to a stage: its schedule, its log, and the state file from which it goes on."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import fields, replace
from functools import partial
from itertools import dropwhile
from pathlib import Path

from ...artifacts.checkpoints import (
    CaptionerMetadata,
    DetectorMetadata,
    open_captioner,
    open_detector,
    read_state,
    read_state_head,
    state_path,
    write_model,
    write_state,
)
from ...artifacts.trackers import TRACKERS, TrackedRun, Tracker
from ...artifacts.training_log import Row, log_path
from ...core.errors import CaptError, InputError, counted
from ...core.hardware import Hardware, one_thread
from ...core.models.execution import PACKED, Execution
from ...core.training.loop import Contest, Diverged, Objective, Schedule, Trainer
from ...core.training.process_group import ProcessGroup
from ...core.training.state import Epoch, TrainState, Weights, best_epoch, epochs_in
from ..engine.context import StageContext
from ..engine.freshness import continues, differences, without_epochs
from ..engine.selection import trainable
from ..families.saved import SavedModel
from ..settings import TrainingSettings
from ..trained.learned import with_learned
from ..trained.starting_point import reused_models
from .log import TrainingLog

_SMALL_STEP = 15_000_000
"""Weights times images. The demo has about half as many."""


def fit(
    context: StageContext,
    group: ProcessGroup,
    section: str,
    objective: Objective,
    hardware: Hardware,
    *,
    phase: str = "",
    earlier: Mapping[str, int] | None = None,
    start: Contest = "stays out",
    at_once: int | None = None,
    execution: Execution = PACKED,
) -> list[Epoch]:
    """Trains by the settings in `section`. Each `earlier` phase has its own epochs and state file.

    Unless the settings give a micro-batch size, a pass takes at most `at_once` images.
    """
    settings: TrainingSettings = getattr(context.settings, section)
    epochs = {**(earlier or {}), "": settings.epochs}
    trainer = Trainer(
        title=phase or section,
        objective=objective,
        schedule=replace(schedule_of(settings), epochs=epochs[phase]),
        seed=context.settings.seed,
        hardware=hardware,
        workers=context.settings.workers,
        save=lambda train_state: None,
        progress=context.progress,
        group=group,
        micro_batch_size=settings.micro_batch_size or (at_once and _evenly(settings.batch_size, at_once)),
        save_minutes=settings.save_minutes,
        start=start,
        execution=execution,
    )
    if (laps := trainer.schedule.laps(len(objective))) > 1:
        context.progress.note(
            f"{trainer.title}: an epoch goes {laps} times through the {counted(len(objective), 'image')}, "
            f"since {section}.min_epoch_steps is {settings.min_epoch_steps}."
        )
    models = {name: context.out.with_suffix(f".{name}.h5") if name else context.out for name in epochs}
    # A forced run that was stopped in this phase, or in a later one, goes on like any other.
    from_here = dropwhile(lambda name: name != phase, epochs)
    redoing = context.afresh and all(
        _finished(models[name], replace(trainer.schedule, epochs=epochs[name])) for name in from_here
    )
    try:
        with (
            _on_disk(context, trainer, models[phase], redoing) if group.is_main else nullcontext(),
            one_thread() if _is_small(objective, settings.batch_size) else nullcontext(),
        ):
            return trainer.train()
    except Diverged as place:
        raise CaptError(
            f"The loss or its gradient became NaN or infinite {place}, so training ended, and what was "
            f"saved before is intact. Lower {section}.learning_rate."
        ) from None


def _is_small(objective: Objective, batch_size: int) -> bool:
    """Such a step's threads would spend as long waiting for one another as working."""
    weights = sum(parameter.numel() for parameter in objective.model.parameters())
    return getattr(objective.model, "cost_follows_weights", False) and weights * batch_size < _SMALL_STEP


def schedule_of(settings: TrainingSettings) -> Schedule:
    return Schedule(**{field.name: getattr(settings, field.name) for field in fields(Schedule)})


def _evenly(batch_size: int, most: int) -> int:
    return math.ceil(batch_size / math.ceil(batch_size / most))


def _finished(model: Path, schedule: Schedule) -> bool:
    head = read_state_head(state_path(model))
    return head is not None and head[1].epochs_done <= schedule.epochs and schedule.is_over(head[1].history)


@contextmanager
def _on_disk(context: StageContext, trainer: Trainer, model: Path, redoing: bool) -> Iterator[None]:
    """Gives the trainer its state file and its log, and has it go on from them if it can."""
    state, schedule = state_path(model), trainer.schedule
    resuming = continues(state, context.provenance, schedule.epochs) and not redoing
    replacing = not resuming and read_state_head(state) is not None
    steps = schedule.steps_per_epoch(len(trainer.objective))
    log = TrainingLog(log_path(model), steps, context.progress, _tracker(context, model))
    trainer.save, trainer.log = _Saver(state, context, log, replacing), log
    if resuming:
        train_state = read_state(state)
        trainer.resume(train_state)
        context.progress.note(f"Going on from {state}, after {train_state.position}.")
        log.resume(train_state.position)
        del train_state  # Three copies of the weights would stay for as long as this generator does.
    elif not replacing:
        log.open(keep_previous=True)
    finished = False
    try:
        yield
        finished = True
    finally:
        log.close(finished)


def _tracker(context: StageContext, model: Path) -> Callable[[list[Row]], Tracker] | None:
    if not (tracking := context.settings.tracking).service:
        return None
    folder = context.workspace.run_dir.resolve()
    runs = next((each for each in folder.parents if each.name == "runs"), folder.parent)
    run = TrackedRun(
        tracking.project, folder.relative_to(runs).as_posix(), model.stem, context.provenance.settings
    )
    return partial(TRACKERS[tracking.service], run)


class _Saver:
    """The first save of a new training run keeps the state and the log of the run that it replaces.

    Until then that run can still be continued, so its log is not touched either.
    """

    def __init__(self, path: Path, context: StageContext, log: TrainingLog, replacing: bool) -> None:
        self._path, self._provenance, self._replacing = path, without_epochs(context.provenance), replacing
        self._log = log

    def __call__(self, train_state: TrainState) -> None:
        self._log.open(keep_previous=True)
        self._log.sync()
        write_state(self._path, train_state, self._provenance, keep_previous=self._replacing)
        self._replacing = False


def save_model(
    context: StageContext, group: ProcessGroup, card: DetectorMetadata | CaptionerMetadata, weights: Weights
) -> None:
    """The model that was there is kept beside it, unless this one is its continuation."""
    if not group.is_main:
        return
    card = _with_past(context, card) if isinstance(card, CaptionerMetadata) else card
    continued = False
    with suppress(InputError):
        old = (open_detector if isinstance(card, DetectorMetadata) else open_captioner)(context.out)
        same_run = not differences(without_epochs(old.record.provenance), without_epochs(context.provenance))
        continued = same_run and epochs_in(old.card.history) < epochs_in(card.history)
    write_model(context.out, card, weights, context.provenance, keep_previous=not continued)


def _with_past(context: StageContext, card: CaptionerMetadata) -> CaptionerMetadata:
    workspace, succeeds = context.workspace, None
    if "xe" in context.provenance.inputs:
        earlier: SavedModel | None = workspace.captioner("xe")
        with suppress(InputError):
            succeeds = (
                open_captioner(workspace.run_dir / "xe.h5").record.digest if workspace.given("xe") else None
            )
    else:
        earlier = next(iter(reused_models(workspace)), None)
    return with_learned(replace(card, succeeds=succeeds), workspace, trainable(workspace, "train"), earlier)


def described(hardware: Hardware, group: ProcessGroup) -> str:
    return f"{hardware}, {group.size} processes" if group.size > 1 else str(hardware)


def summary_of(history: list[Epoch]) -> str:
    best = best_epoch(history)
    return f"best at epoch {best.number} of {epochs_in(history)}: {best}"
