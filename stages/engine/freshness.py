"""Whether an artifact is what its stage would make now, and if not, why."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from ...artifacts.checkpoints import read_state_head, state_path
from ...artifacts.dataset import SPLITS
from ...artifacts.storage.files import read_json, write_json
from ...artifacts.storage.parts import begun, has_parts
from ...artifacts.storage.record import NewerFormat, Provenance, Record, digest_of
from ...artifacts.storage.shards import ShardSet
from ...core.errors import CaptError, InputError, listing
from .. import pipeline
from ..settings.recorded import setting_differences
from ..workspace import Workspace
from .stage import Change, Revision, Stage, describe

State = Literal["fresh", "unverified", "outdated", "given", "missing", "stale"]


@dataclass(frozen=True)
class StageStatus:
    stage: Stage
    state: State
    reasons: list[str] = field(default_factory=list)
    changes: frozenset[str] = frozenset()
    """The splits whose share of the artifact is known to be about to change."""
    destroys: bool = False
    """Running the stage would replace a checkpoint or extracted features."""
    obstacle: str = ""
    """Why it would be refused, if no stage of this run can mend that."""
    revised: bool = False
    """It is due since its stage now computes otherwise, so none of it can be used again."""
    foreseen: bool = False
    """Planning has done its work in memory, so later stages' states are exact."""

    @property
    def name(self) -> str:
        return self.stage.name

    @property
    def due(self) -> bool:
        return self.state in ("missing", "stale")

    def due_for(self, reasons: list[str]) -> "StageStatus":
        return replace(self, state="missing" if self.state == "missing" else "stale", reasons=reasons)


def assess(workspace: Workspace, stage: Stage) -> StageStatus:
    status = _assess_artifact(workspace, stage)
    if (shards := open_shards(workspace, stage)) is None:
        return status
    unlike: list[str] = []
    with suppress(InputError):
        unlike = differences(shards.terms.provenance, stage.shared_provenance(workspace))
    status = status.due_for([str(shards), *([f"since they began, {listing(unlike)}"] if unlike else [])])
    return replace(status, destroys=status.destroys and bool(unlike))  # To begin them, it took --force.


def open_shards(workspace: Workspace, stage: Stage) -> ShardSet | None:
    """Those that have begun on the stage's artifact, and are not yet joined."""
    shards = ShardSet.read(stage.path(workspace))
    return shards if shards and shards.count > 1 and shards.terms.stage == stage.name else None


def _assess_artifact(workspace: Workspace, stage: Stage) -> StageStatus:
    wanted, path = stage.provenance(workspace), stage.path(workspace)
    if not path.exists():
        saved = _saved_work(path, stage, wanted)
        destroys = bool(saved) and _would_destroy(path, stage, wanted)
        return StageStatus(stage, "missing", saved, frozenset(SPLITS if destroys else ()), destroys)
    try:
        record = stage.output.record(workspace)
    except NewerFormat:
        raise
    except InputError as error:
        return StageStatus(stage, "stale", [cause_of(error)], destroys=_would_destroy(path, stage, wanted))
    if reasons := differences(record.provenance, wanted):
        if stage.kind == "training" and read_state_head(state_path(path)) is None:
            reasons.append(f"{state_path(path)} is missing or damaged, so training would start over")
        return StageStatus(stage, "stale", reasons, frozenset(SPLITS), _would_destroy(path, stage, wanted))

    changes, vanished = _compare_rows(workspace, stage)
    if changes := [*stage.changes(workspace), *changes]:
        splits = frozenset(split for change in changes for split in change.splits)
        return StageStatus(stage, "stale", [change.reason for change in changes], splits)
    unread = [describe(name) for name, digest in wanted.inputs.items() if digest is None]
    if vanished := [*unread, *stage.vanished(workspace), *vanished]:
        return StageStatus(stage, "unverified", [f"cannot read {listing(vanished)}"])
    return _assess_revisions(workspace, stage, record)


def _compare_rows(workspace: Workspace, stage: Stage) -> tuple[list[Change], list[str]]:
    """→ what has changed among an artifact's images, and what has vanished"""
    try:
        outdated, gone = stage.output.outdated(workspace)
    except InputError:
        return [], [f"the {each.artifact}" for each in stage.inputs(workspace) if each.per_image]
    reason = f"{images_are(outdated)} new or changed: {listing(outdated, 3)}"
    changes = [Change(reason, _splits_of(workspace, outdated))] if outdated else []
    return changes, [f"{len(gone):,} of the images"] if gone else []


def _saved_work(path: Path, stage: Stage, wanted: Provenance) -> list[str]:
    if stage.kind == "extraction" and has_parts(path):
        return ["some features are saved" + ", but were made with other settings" * (not begun(path, wanted))]
    if stage.kind == "training" and (head := read_state_head(state_path(path))):
        return [f"training is saved after {head[1]}", *differences(head[0], without_epochs(wanted))]
    return []


def _would_destroy(path: Path, stage: Stage, wanted: Provenance) -> bool:
    if stage.kind == "training":
        return not continues(state_path(path), wanted, wanted.settings[f"{stage.output.name}.epochs"])
    return stage.kind == "extraction" and has_parts(path) and not begun(path, wanted)


def _assess_revisions(workspace: Workspace, stage: Stage, record: Record) -> StageStatus:
    fixes = [
        f"revision {revision.number} of {stage.name}: {revision.change}"
        for revision in stage.revisions
        if revision.number > record.revision and _touches(workspace, revision, record)
    ]
    if not fixes:
        return StageStatus(stage, "fresh")
    later = list(pipeline.stages().values())[pipeline.NAMES.index(stage.name) :]
    models = [workspace.run_dir / f"{each.output.name}.h5" for each in later if each.kind == "training"]
    if any(model.exists() or state_path(model).exists() for model in models):
        way_out = f"it is kept for the models trained on it, until `capt {stage.name} --force`"
        return StageStatus(stage, "outdated", [*fixes, way_out])
    return StageStatus(stage, "stale", fixes, frozenset(SPLITS), revised=True)


def _touches(workspace: Workspace, revision: Revision, record: Record) -> bool:
    """The answer is kept with the run, since finding it may take as long as the stage."""
    path, known = workspace.run_dir / ".revisions.json", {}
    key = digest_of([revision.number, record.format, record.digest, record.inputs])
    with suppress(CaptError, OSError, TypeError, ValueError):
        known = dict(read_json(path))
    if key not in known:
        known[key] = revision.touches(workspace)
        with suppress(CaptError):
            if path.parent.is_dir():
                write_json(path, known)
    return bool(known[key])


def differences(recorded: Provenance, wanted: Provenance) -> list[str]:
    """Changed settings, or else changed inputs. An input that has vanished is not known to differ."""
    if changed := setting_differences(recorded.settings, wanted.settings):
        return changed
    names = sorted(recorded.inputs.keys() | wanted.inputs.keys())
    unequal = [n for n in names if wanted.inputs.get(n, "") not in (None, recorded.inputs.get(n, ""))]
    return [f"{listing(map(describe, unequal))} changed"] if unequal else []


def without_epochs(provenance: Provenance) -> Provenance:
    """What a training state must match in order to be continued."""
    settings = {key: value for key, value in provenance.settings.items() if not key.endswith(".epochs")}
    return Provenance(settings, provenance.inputs)


def continues(state: Path, wanted: Provenance, epochs: int) -> bool:
    """Whether training towards `wanted`, for so many epochs, can go on from this state file."""
    head = read_state_head(state)
    return bool(head and not differences(head[0], without_epochs(wanted)) and head[1].epochs_begun <= epochs)


def _splits_of(workspace: Workspace, ids: Iterable[str]) -> Iterable[str]:
    chosen = set(ids)
    with suppress(InputError):
        return {entry.split for entry in workspace.dataset().entries if entry.name in chosen}
    return SPLITS


def cause_of(error: InputError) -> str:
    """Its first sentence, without the advice that follows."""
    return str(error).split(". ")[0]


def images_are(ids: list[str]) -> str:
    return "1 image is" if len(ids) == 1 else f"{len(ids):,} images are"
