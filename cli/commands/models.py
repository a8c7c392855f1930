"""Commands that take a trained model away from its run."""

from pathlib import Path
from typing import Annotated

from ...core.errors import InputError, listing
from ...stages import export as exporting
from ...stages.export_folder import FolderFormat
from ...stages.settings.flags import MIL_FILE, MODEL, SEARCH
from ...stages.trained.in_place import workspace_of
from ...stages.workspace import Workspace
from ..options import Call, Rewrite, option, with_settings
from ..terminal import PROGRESS, tell_outcome


def model_workspace(call: Call) -> Workspace:
    """That of the models that are named, or else that of the run. It remembers nothing."""
    chosen = call.overrides | call.once
    if (models := chosen.pop(MODEL.key, None)) and not (call.run_dir or call.config or call.forget):
        return workspace_of(models if isinstance(models, list) else [models], chosen)
    workspace = call.workspace()
    # A run's own model may be older than its settings, and must have those that it was trained with.
    once = call.once | {MODEL.key: workspace.model_paths()}
    return Call(call.config, workspace.run_dir, call.overrides, once, call.forget).workspace()


@with_settings(*SEARCH, MODEL, MIL_FILE)
def export(
    call: Call,
    out: Annotated[Path | None, option("PATH", "Write here, not in the run directory.")] = None,
    format: Annotated[
        FolderFormat | None,
        option(
            "KIND", 'A tuned pretrained model\'s folder: an "adapter", which is the default, or "merged".'
        ),
    ] = None,
    force: Rewrite = False,
) -> None:
    """Write a model to use or fine-tune elsewhere: one file, or a folder for transformers."""
    workspace = model_workspace(call)
    if not names_a_model(call) and not workspace.model_paths()[0].exists():
        runs = sorted(model.parent for model in Path("runs").glob("*/xe.h5"))
        ending = f", such as {listing(runs, 3)}." if runs else ". `capt run` trains one."
        raise InputError(f"Name a model with --model: a file from `capt export`, or a run directory{ending}")
    tell_outcome(exporting.export(workspace, out=out, force=force, progress=PROGRESS, format=format))


def names_a_model(call: Call) -> bool:
    return bool(MODEL.key in call.once | call.overrides or call.run_dir or call.config)
