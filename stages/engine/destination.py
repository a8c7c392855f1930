"""What a stage is about to write, checked before its work begins."""

from contextlib import suppress
from pathlib import Path

from ...artifacts.checkpoints import STATE, state_path
from ...artifacts.storage.guard import check_output, previous
from ...core.errors import InputError
from .. import pipeline
from ..workspace import Workspace
from .stage import Stage


def check_destination(workspace: Workspace, stage: Stage) -> None:
    path, format = stage.path(workspace), stage.output.format
    if path.is_symlink() and any(each.per_image for each in stage.inputs(workspace)):
        raise InputError(
            f"{path} is a link, and its parts belong to {path.resolve()}. Remove the link first."
        )
    if workspace.given(stage.output.name) and not names_output(workspace, stage):
        raise InputError(
            f"This run reads {path}, which was made elsewhere. To write it, name it with --out; "
            "to make the run's own, --unset its [files] setting."
        )
    inputs = _inputs(workspace, stage)
    check_output(path, format, *inputs)
    # Parts and training states are named after the file without its suffix.
    if ".h5" in format.suffixes and path.suffix != ".h5":
        raise InputError(f"{path} must end in .h5. Give another name.")
    if stage.kind == "training":
        check_output(previous(path), format, *inputs)
        check_output(state_path(path), STATE, *inputs)
    for companion, its_format in stage.output.companions(workspace):
        check_output(companion, its_format, path, *inputs)


def names_output(workspace: Workspace, stage: Stage) -> bool:
    """Whether this very command says where the stage is to write."""
    return stage.output.name in workspace.outputs or f"files.{stage.output.name}" in workspace.newly_set


def _inputs(workspace: Workspace, stage: Stage) -> list[Path]:
    """Every file that the settings name, and the run's other artifacts."""
    own = stage.path(workspace).resolve() == (workspace.run_dir / f"{stage.output.name}.h5").resolve()
    # A run copies its start to init.h5 before it replaces its own models.
    unread = {f"files.{stage.output.name}", "score.per_image", *["files.init_from"] * own}
    named = [path for key, paths in workspace.settings.paths().items() if key not in unread for path in paths]
    files, models = workspace.settings.files, []
    for run in [*files.model, *([] if own or not files.init_from else [files.init_from])]:
        with suppress(InputError):
            models += workspace.models_at(run)
    stored = [name for name, artifact in pipeline.artifacts().items() if not artifact.view_of]
    others = [workspace.path(name) for name in (*stored, "init") if name != stage.output.name]
    return [*named, *models, *others]
