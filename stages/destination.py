"""A stage never writes over a file that is something else, or somebody else's."""

from pathlib import Path

from ..artifacts.files import check_output
from ..artifacts.identify import format_of
from ..core.errors import InputError
from .catalog import FORMATS, Stage
from .workspace import Workspace


def check_destination(workspace: Workspace, stage: Stage) -> None:
    path = workspace.path(stage.output)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of the file to write.")
    if path.is_symlink() and stage.output in ("features", "graphs"):
        raise InputError(
            f"{path} is a link, and its parts belong to {path.resolve()}. Remove the link first."
        )
    named_now = stage.output in workspace.outputs or f"files.{stage.output}" in workspace.newly_set
    if named_now:
        _check_named(workspace, stage, path)
    elif workspace.given(stage.output):
        raise InputError(
            f"This run reads {path}, which was made elsewhere. To write it, name it with --out; "
            "to make the run's own, --unset its [files] setting."
        )


def _check_named(workspace: Workspace, stage: Stage, path: Path) -> None:
    # Parts and training states are named after the file without its suffix.
    if stage.output not in ("dataset", "triples", "captions", "scores") and path.suffix != ".h5":
        raise InputError(f"{path} must end in .h5. Give another name.")
    check_output(path, *(value for _, value in workspace.settings.data if isinstance(value, Path)))
    try:
        found = format_of(path)
    except InputError:
        return  # There is nothing there, or nothing whole.
    if found not in (None, FORMATS[stage.output].name):
        raise InputError(f"{path} is a {found} file, which {stage.name} would destroy. Give another name.")
