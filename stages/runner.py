"""`capt run` and `capt status`: the state of every stage, and the running of those that are due."""

from collections.abc import Iterator
from contextlib import suppress

from ..core.errors import InputError
from ..core.progress import QUIET, Progress
from . import pipeline
from .engine.consistency import incomplete
from .engine.context import Outcome
from .engine.freshness import StageStatus, assess, open_shards
from .engine.plan import plan
from .engine.stage import Stage
from .fetch import base_downloads
from .workspace import Workspace


def status(workspace: Workspace, until: str | None = None) -> list[StageStatus]:
    """Each stage's state, counting what the stages before it are about to change."""
    return plan(workspace, until).statuses


def run(
    workspace: Workspace, until: str | None = None, *, force: bool = False, progress: Progress = QUIET
) -> list[Outcome]:
    """Runs whatever is out of date. `force` lets it replace checkpoints and features, and redoes nothing."""
    return list(running(workspace, until, force=force, progress=progress))


def running(workspace: Workspace, until: str | None, *, force: bool, progress: Progress) -> Iterator[Outcome]:
    """`run`, telling of each stage as it ends."""
    planned = plan(workspace, until)
    if until and (why := pipeline.stages()[until].unused(workspace)):
        raise InputError(f"These settings have no use for {until}, since {why}. Name another stage, or none.")
    for each in [] if force else planned.due:
        # The others may be waiting in a queue, and their work would be hours on this machine.
        if (shards := open_shards(workspace, each.stage)) and shards.unfinished():
            raise incomplete(shards)
    planned.check_forced(force)
    planned.preflight()
    unannounced = [each.stage for each in planned.due if each.stage.kind != "cpu"]
    for stage in [each.stage for each in planned.statuses if each.state != "given"]:
        # An artifact that was made again may have come out the same, so each stage is judged anew.
        if (now := assess(workspace, stage)).due:
            if stage in unannounced:
                _announce(workspace, unannounced[unannounced.index(stage) :], progress)
                unannounced = []
            progress.note(f"{stage.name}: {'; '.join([now.state, *now.reasons])}")
            yield stage(workspace, force=force, progress=progress)
        else:
            yield Outcome(stage.name, stage.path(workspace), False, now.reasons, state=now.state)
    with suppress(OSError), workspace.remembering():
        pass


def _announce(workspace: Workspace, stages: list[Stage], progress: Progress) -> None:
    """A pretrained model is slow enough to be worth a trial of some seconds. Decoding alone is not."""
    if workspace.settings.model.family != "pretrained" or stages[0].kind == "inference":
        return
    from .forecast import forecast, in_words

    for download in base_downloads(workspace):
        download.fetch(progress)
        if seconds := forecast(workspace, download.name, [stage.name for stage in stages]):
            progress.note(in_words(seconds))
