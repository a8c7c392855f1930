"""`capt run` and `capt status`: the state of every stage, and the running of those that are due."""

from collections.abc import Iterator
from contextlib import suppress

from ..core.errors import InputError
from ..core.metrics.scorer import check_can_run
from ..core.progress import QUIET, Progress
from ..core.text.stanza_models import model_files
from .engine.catalog import read_record
from .engine.consistency import incomplete
from .engine.context import Outcome
from .engine.destination import check_destination
from .engine.freshness import StageStatus, assess, open_shards
from .engine.origins import lexicon_of
from .engine.plan import plan
from .engine.running import refusal, run_stage
from .engine.selection import captioned, listed
from .workspace import Workspace


def status(workspace: Workspace, until: str | None = None) -> list[StageStatus]:
    """Each stage's state, counting what the stages before it are about to change."""
    return plan(workspace, until)[0]


def run(
    workspace: Workspace, until: str | None = None, *, force: bool = False, progress: Progress = QUIET
) -> list[Outcome]:
    """Runs whatever is out of date. `force` lets it replace checkpoints and features, and redoes nothing."""
    return list(running(workspace, until, force=force, progress=progress))


def running(workspace: Workspace, until: str | None, *, force: bool, progress: Progress) -> Iterator[Outcome]:
    """`run`, telling of each stage as it ends."""
    statuses, planned = plan(workspace, until)
    _check_can_go_on(workspace, statuses, force)
    if (destroying := [status for status in statuses if status.destroys]) and not force:
        for status in destroying:
            check_destination(workspace, status.stage)  # Or --force would be advised where it is no help.
        raise refusal(workspace, destroying)
    fail_early(planned, statuses)
    for status in statuses:
        stage = status.stage
        if status.state == "given":
            continue
        # An artifact that was made again may have come out the same, so each stage is judged anew.
        if (status := assess(workspace, stage)).due:
            progress.note(f"{stage.name}: {'; '.join([status.state, *status.reasons])}")
            yield run_stage(stage.name, workspace, force=force, progress=progress)
        else:
            yield Outcome(stage.name, workspace.path(stage.output), False, status.reasons, state=status.state)
    with suppress(OSError), workspace.remembering():
        pass


def _check_can_go_on(workspace: Workspace, statuses: list[StageStatus], force: bool) -> None:
    for status in statuses:
        if status.obstacle:
            raise InputError(status.obstacle)
        # The others may be waiting in a queue, and their work would be hours on this machine.
        shards = open_shards(workspace, status.stage) if status.due and not force else None
        if shards and shards.unfinished():
            raise incomplete(shards)


def fail_early(workspace: Workspace, statuses: list[StageStatus]) -> None:
    """What can be known now should not end a run after an hour of extraction."""
    due = {status.stage.name for status in statuses if status.due}
    for status in statuses:
        if status.due:
            check_destination(workspace, status.stage)
        if status.state == "given" and (due or f"files.{status.stage.output}" in workspace.newly_set):
            read_record(workspace, status.stage.output)
    if workspace.settings.files.model and (due or "files.model" in workspace.newly_set):
        workspace.captioners()
    if "prepare" in due and workspace.expected_dataset is None:
        return  # It fails first, with its own message.
    if "parse-triples" in due:
        lexicon_of(workspace)
        if (triples := workspace.settings.triples).parser == "stanza":
            model_files(triples.model_dir, triples.package)
    if "score" in due:
        score = workspace.settings.score
        check_can_run(score.metrics, score.engine, score.corenlp_dir)
    if "synthesize" not in due:
        for split in ("train", "val") if due & {"train-mil-detector", "train-xe"} else ():
            captioned(workspace, split)
        if "decode" in due:
            listed(workspace, workspace.selection)
