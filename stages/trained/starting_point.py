"""The model that fine-tuning starts from.

A run keeps a copy of it, `init.h5`. So the source may vanish, or be the very file that training replaces.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...artifacts.checkpoints import (
    Checkpoint,
    DetectorMetadata,
    ExportMetadata,
    write_export,
)
from ...core.errors import InputError
from ...core.pretrained.names import is_pretrained
from ..engine.context import StageContext
from ..engine.stage import Input
from ..families.saved import SavedModel, open_model
from ..workspace import Workspace
from .inheritance import detector_of, probes_of
from .learned import with_prints

STARTING_MODEL = "the starting model"


class Start(NamedTuple):
    captioner: SavedModel
    detector: Checkpoint[DetectorMetadata] | None


def starting_point(workspace: Workspace) -> Start | None:
    """None for a run that trains from scratch, or from a pretrained model, which its features name."""
    if (named := workspace.settings.files.init_from) is None or is_pretrained(named):
        return None
    kept = None
    with suppress(InputError):
        kept = workspace.captioner("init")
    try:
        model = workspace.load(workspace.models_at(named)[0], open_model)
    except InputError:
        if kept is None:
            raise
        model = kept
    if kept and (kept.record.digest == model.record.digest or _is_own_result(workspace, named, kept)):
        same = kept.card.learned is None and kept.record.digest == model.record.digest
        model = replace(kept, card=with_prints(model).card) if same else kept
    return Start(model, detector_of(model, filter(None, [workspace.settings.files.mil])))


def _is_own_result(workspace: Workspace, named: Path, kept: SavedModel) -> bool:
    """Whether the named file has become what tuning `kept` gave. Only new data makes that a new start."""
    name = _own_name(workspace, named)
    if name is None or kept.exported is None or kept.exported.settings.get("files.init_from") != name:
        return False
    try:
        read = workspace.load(workspace.run_dir / "xe.h5", open_model).record.inputs
    except InputError:
        return False
    if read.get(STARTING_MODEL) != kept.record.digest:
        return False
    with suppress(InputError):
        data = [
            Input(key.partition(".")[0], key.partition(".")[2])
            for key in read
            if key.startswith(("dataset.", "features."))
        ]
        return all(read[each.key] == each.digest(workspace) for each in data)
    return True


def _own_name(workspace: Workspace, path: Path) -> str | None:
    path, run_dir = path.resolve(), workspace.run_dir.resolve()
    return str(path.relative_to(run_dir)) if path.is_relative_to(run_dir) else None


def starting_digest(workspace: Workspace, artifact: str) -> dict[str, str | None]:
    """What `mil` or `xe` records of its start."""
    try:
        start = starting_point(workspace)
    except InputError:
        return {STARTING_MODEL: None}
    model = start and (start.detector if artifact == "mil" else start.captioner)
    return {STARTING_MODEL: model.record.digest} if model else {}


def keep_starting_point(context: StageContext) -> None:
    """Makes the start safe from what this run is about to write."""
    workspace, named = context.workspace, context.settings.files.init_from
    if named is None or (start := starting_point(workspace)) is None:
        return
    if context.out.resolve() not in [(workspace.run_dir / name).resolve() for name in ("mil.h5", "xe.h5")]:
        return
    wrapping = start.captioner.exported or ExportMetadata({}, probes_of(start.captioner))
    settings = wrapping.settings | {"files.init_from": _own_name(workspace, named)}
    path = workspace.path("init")
    if start.captioner.path != path or settings != wrapping.settings:
        is_new = start.captioner.path != path
        write_export(
            path,
            with_prints(start.captioner),
            start.detector,
            ExportMetadata(settings, wrapping.probes),
            keep_previous=is_new,
        )
        if is_new:
            context.progress.note(f"{start.captioner.path} is copied to {path}, where fine-tuning starts.")


def reused_models(workspace: Workspace) -> list[SavedModel]:
    """Those made elsewhere or earlier. One that cannot be read is reported by what needs it."""
    with suppress(InputError):
        if workspace.settings.files.model:
            return workspace.captioners()
        if start := starting_point(workspace):
            return [start.captioner]
        if named := workspace.settings.files.init_from:
            return [open_model(named)]
    return []
