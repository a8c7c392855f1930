"""The settings for using a model where it lies, outside any run of one's own."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...artifacts.run_file import read_run_file
from ...core.errors import InputError
from ...core.pretrained.names import is_hub_name
from ...core.progress import SILENT
from ..families.saved import is_run, open_model
from ..settings.configuration import NO_RECIPE, resolve
from ..workspace import Workspace, models_of_run
from .inheritance import MODELS, inherited_settings


def workspace_of(
    models: Iterable[str | os.PathLike[str]], overrides: Mapping[str, Any] | None = None
) -> Workspace:
    """For using models where they lie: with their own run's settings, whatever pipeline.toml says."""
    paths = [Path(model) for model in models]
    if not paths:
        raise InputError(f"Name a model: {MODELS}.")
    if lost := [path for path in paths if not (path.exists() or is_hub_name(path))]:
        raise InputError(f"{lost[0]} does not exist. Name {MODELS}.")
    files = [file for path in paths for file in (models_of_run(path) if is_run(path) else [path])]
    first, chosen = paths[0], {**(overrides or {}), "files.model": files}
    folder = first if is_run(first) else first.parent
    if (is_run(first) or not open_model(first).exported) and read_run_file(folder):
        return Workspace.open(run_dir=folder, once=chosen, progress=SILENT)
    bare = Workspace(folder, NO_RECIPE, resolve(NO_RECIPE, chosen), {}, frozenset(), frozenset())
    return replace(bare, settings=inherited_settings(bare, chosen))
