"""What --force means to a job: leave to replace the very work that was there when it was submitted.

A job may start many times, and long after. However early it is stopped, it keeps that leave until it has
used it, and it never has leave to replace what came later, such as its own work.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict

from ...artifacts.checkpoints import read_state_head, state_path
from ...artifacts.storage.record import digest_of
from ...artifacts.submission import Frozen
from ...core.errors import InputError
from ..engine.freshness import open_shards
from ..engine.stage import Stage
from ..workspace import Workspace


def consent(cell: str | None, workspace: Workspace, stages: Iterable[Stage]) -> dict[str, list[str]]:
    """Entries of `Frozen.replaceable`."""
    return {_name(cell, stage): _work_held(workspace, stage) for stage in stages}


def has_consent(frozen: Frozen, cell: str | None, workspace: Workspace, stage: Stage) -> bool:
    given_up = frozen.replaceable.get(_name(cell, stage))
    return given_up is not None and set(_work_held(workspace, stage)) <= set(given_up)


def _name(cell: str | None, stage: Stage) -> str:
    return f"{cell}/{stage.name}" if cell else stage.name


def _work_held(workspace: Workspace, stage: Stage) -> list[str]:
    """Fingerprints of the artifact, and of any work that has begun on the next."""
    found = []
    with suppress(InputError):
        found.append(asdict(stage.output.record(workspace)))
    if stage.kind == "training" and (head := read_state_head(state_path(stage.path(workspace)))):
        found.append(asdict(head[0]))
    if shards := open_shards(workspace, stage):
        found.append(asdict(shards.terms))
    return list(map(digest_of, found))
