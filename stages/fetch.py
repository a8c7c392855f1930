"""Downloads that other stages need. Each returns its folder, and imports what it needs only when called."""

from pathlib import Path

from ..core.progress import QUIET, Progress
from .settings import ScoreSettings, TripleSettings


def fetch_spice(settings: ScoreSettings, *, progress: Progress = QUIET) -> Path:
    from ..core.metrics.corenlp import fetch_jars

    return fetch_jars(settings.corenlp_dir, settings.time_limit, progress)


def fetch_stanza(settings: TripleSettings, *, progress: Progress = QUIET) -> Path:
    from ..core.text.stanza_parser import fetch_models

    progress.note(f"Fetching stanza's English package {settings.package}.")
    return fetch_models(settings.model_dir, settings.package)
