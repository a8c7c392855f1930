"""A stage refuses inputs that do not belong together, naming both and the stage to rerun."""

import shlex

from ...artifacts.storage.shards import ShardSet
from ...core.errors import InputError, listing
from .. import pipeline
from ..workspace import Workspace
from .stage import Stage


def check_inputs(workspace: Workspace, stage: Stage) -> None:
    inputs, artifacts = stage.inputs(workspace), pipeline.artifacts()
    by_image = any(each.split or each.artifact == "dataset" for each in inputs)
    names = list(dict.fromkeys(["dataset"] * by_image + [each.artifact for each in inputs]))
    for name in [name for name in names if not artifacts[name].view_of]:
        _check_joined(workspace, name)
    for each in inputs:  # These fail on a file that is missing or damaged.
        artifacts[each.artifact].record(workspace) if each.per_image else each.digest(workspace)
    for name in names:
        artifacts[name].check(workspace, stage)
    stage.check(workspace)


def _check_joined(workspace: Workspace, artifact: str) -> None:
    shards = ShardSet.read(workspace.path(artifact))
    if shards and shards.count > 1:
        # An earlier artifact is whole, but is not the one that this run has since been asked to make.
        maker = pipeline.stages().get(shards.terms.stage)
        asked = maker and not workspace.given(artifact) and not maker.skipped(workspace)
        if asked or not shards.out.exists():
            raise incomplete(shards)


def incomplete(shards: ShardSet) -> InputError:
    command, unfinished = f"capt {shards.terms.stage}", shards.unfinished()
    way_out = f"Run `{command}`, which joins them."
    if unfinished:
        way_out = (
            f"Wait for {'them' if unfinished[1:] else 'it'}, or run `{command} --shard {unfinished[0]}`"
            f"{' and so on' * (len(unfinished) > 1)}. Without --shard, that command does all that is left."
        )
    return InputError(f"{shards.out} is incomplete: {shards}. {way_out}")


def mismatch(workspace: Workspace, artifact: str, made_from: str, how: str) -> InputError:
    command = f"capt {pipeline.maker_of(artifact).name}"
    way_out = f"Run `{command}` again"
    if given := workspace.given(artifact):
        way_out = (
            f"Run `{command} --run-dir {shlex.quote(str(given.parent))}` again, "
            f"or have this run make its own with --unset files.{artifact}"
        )
    return InputError(
        f"{workspace.path(artifact)} does not belong with {workspace.path(made_from)}: {how}. {way_out}."
    )


def check_rows(workspace: Workspace, reader: Stage, artifact: str, outdated: list[str] | None = None) -> None:
    """Refuses if the stage reads a row of a per-image artifact that is missing or out of date."""
    splits = [each.split for each in reader.inputs(workspace) if each.artifact == artifact and each.split]
    if not splits:
        return
    maker = pipeline.maker_of(artifact)
    if outdated is None:
        maker.output.record(workspace)
        outdated = maker.output.outdated(workspace)[0]
    needed = {entry.name for split in splits for entry in workspace.entries(split)}
    if wrong := [id for id in outdated if id in needed]:
        source = next(each.artifact for each in maker.inputs(workspace) if each.per_image)
        raise mismatch(workspace, artifact, source, f"images are new or changed ({listing(wrong, 3)})")
