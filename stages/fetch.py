"""What a pipeline needs from the network: whether it is here, and fetching it if not.

Each function imports what it needs only when called.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..core.download import Download
from ..core.errors import InputError
from ..core.pretrained.files import folder_of, is_here
from ..core.pretrained.names import DEFAULT_MODEL, base_of
from ..core.progress import QUIET, Progress
from ..core.vision.hub import absent
from .engine.plan import used_stages
from .engine.stage import Stage
from .settings import ScoreSettings, TripleSettings
from .workspace import Workspace


def fetch(workspace: Workspace, *, progress: Progress = QUIET) -> list[Path]:
    """Fetches all that the pipeline needs, and returns the folders that hold it."""
    if workspace.settings.files.model:
        workspace.captioners()  # What is needed depends on the model, so it has to be readable.
    return list(dict.fromkeys(download.fetch(progress) for download in needed(workspace)))


def needed(workspace: Workspace, only: Iterable[Stage] | None = None) -> list[Download]:
    """For `only` these stages, or all that the settings have a use for, whether or not they have run."""
    stages = used_stages(workspace) if only is None else only
    found = (each for stage in stages if not stage.given(workspace) for each in stage.downloads(workspace))
    return list({download.name: download for download in found}.values())


def base_downloads(workspace: Workspace) -> list[Download]:
    """The pretrained model that reads the features, which is needed even where they are there already."""
    encoder = workspace.settings.features.encoder
    if workspace.given("features") and not workspace.settings.files.model:
        with suppress(InputError):
            encoder = workspace.features().source.get("features.encoder", "")
    return [pretrained(base)] if (base := base_of(encoder)) else []


def fetch_base(workspace: Workspace, progress: Progress) -> bool:
    """→ whether the run has one"""
    return any(download.fetch(progress) for download in base_downloads(workspace))


def stanza(settings: TripleSettings) -> Download:
    from ..core.text.stanza_models import fetch_models, model_folder, whole_files

    def find() -> Path:
        whole_files(settings.model_dir, settings.package)
        return model_folder(settings.model_dir)

    def get(progress: Progress) -> Path:
        progress.note(f"Fetching stanza's English package {settings.package}.")
        return fetch_models(settings.model_dir, settings.package)

    return Download(f"stanza {settings.package}", find, get)


def spice(settings: ScoreSettings) -> Download:
    from ..core.metrics.corenlp import jars_download

    return jars_download(settings.corenlp_dir, settings.time_limit)


def pretrained(name: str) -> Download:
    """An image-text-to-text model. Its files are found without loading it."""
    from huggingface_hub.constants import HF_HUB_CACHE, HF_HUB_OFFLINE

    def find() -> Path:
        if not (is_here(name) or Path(name).is_absolute()):
            raise absent(name, Path(HF_HUB_CACHE))
        return folder_of(name)

    def get(progress: Progress) -> Path:
        if not (Path(name).is_absolute() or HF_HUB_OFFLINE):
            size = " (about 0.5 GB)" if name == DEFAULT_MODEL else ""
            progress.note(f"Downloading {name}{size} to {HF_HUB_CACHE}, once.")
        return folder_of(name)

    return Download(name, find, get)
