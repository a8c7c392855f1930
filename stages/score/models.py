"""What a run needs where a metric, or the reward of the same name, has a model or looks at the pictures."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from ...artifacts.dataset import Entry
from ...artifacts.image_folder import is_file
from ...core.download import Download
from ...core.errors import InputError
from ...core.metrics.metric import load_metrics
from ...core.pretrained.files import WEIGHTS_KEY, token_source
from ..workspace import Workspace


def downloads_of(workspace: Workspace, names: Collection[str]) -> list[Download]:
    metrics = load_metrics(names, workspace.settings.score.metric_options("cpu")) if names else []
    return [download for metric in metrics for download in metric.downloads()]


def folder_digests(workspace: Workspace, names: Iterable[str]) -> dict[str, str | None]:
    """Of the models that are folders, since a folder may be saved over."""
    models = workspace.settings.score.models(names)
    folders = {key: model for key, model in models.items() if Path(str(model)).is_absolute()}
    return {f"the model of {key}": token_source(folder)[WEIGHTS_KEY] for key, folder in folders.items()}


def check_has_pictures(workspace: Workspace, entries: Sequence[Entry], what: str) -> None:
    """A run on imported features may have none, and should learn of that before it trains."""
    root = workspace.dataset().root
    if entries and not any(is_file(root / entry.file) for entry in entries):
        raise InputError(
            f"A {what} looks at the pictures, and {root} has none of them. Set --images to their "
            f"folder, or leave that {what} out."
        )
