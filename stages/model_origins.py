"""What shapes the trained models, and the captions and scores that come from them."""

from contextlib import suppress
from typing import Any

from ..artifacts.captions import read_captions_record
from ..artifacts.record import Origin
from ..core.errors import InputError
from ..core.models.shapes import ChartShape
from .origins import file_digests, learning_from_validation
from .starting_point import starting_digest
from .workspace import Workspace


def _training(workspace: Workspace, section: str) -> dict[str, Any]:
    settings = workspace.settings
    own = settings.flat(section, "micro_batch_size", "save_minutes")
    return {"seed": settings.seed} | own | learning_from_validation(workspace)


def mil_origin(workspace: Workspace) -> Origin:
    return Origin(_training(workspace, "mil"), starting_digest(workspace, "mil"))


def graphs_origin(workspace: Workspace) -> Origin:
    """A control's graph depends on which other images there are."""
    others: dict[str, str | None] = {}
    if workspace.settings.graphs.control:
        others["the features"] = None
        with suppress(InputError):
            others["the features"] = workspace.features().record.digest
    return Origin(workspace.settings.flat("graphs"), others)


def xe_origin(workspace: Workspace) -> Origin:
    settings = workspace.settings
    shaping = settings.flat("model", "train_on", *settings.model.unused)  # The inputs tell the splits.
    return Origin(_training(workspace, "xe") | shaping, starting_digest(workspace, "xe"))


def scst_origin(workspace: Workspace) -> Origin:
    return Origin(_training(workspace, "scst"))


def decode_origin(workspace: Workspace) -> Origin:
    """Captions of charts also tell where their labels came from."""
    settings = workspace.settings
    charts, by_ocr = settings.model.family == "charts", settings.features.splits_by_ocr
    with suppress(InputError):
        charts = isinstance(workspace.captioners()[0].card.shape, ChartShape)
    if not charts:
        return Origin(settings.flat("decode", "split", "ids", "batch_size"))
    splits = {settings.decode.split}
    with suppress(InputError):
        by_ocr = workspace.features().splits_by_ocr
        splits = {entry.split for entry in workspace.entries(workspace.selection)}
    sources = " and ".join(sorted({"ocr" if split in by_ocr else "dataset" for split in splits}))
    return Origin(settings.flat("decode", "split", "ids", "batch_size") | {"features.labels": sources})


def score_origin(workspace: Workspace) -> Origin:
    """Scores also tell how their captions were decoded."""
    score, decoding = workspace.settings.score, {}
    with suppress(InputError):
        decoding = read_captions_record(workspace.path("captions")).settings
    return Origin(decoding | score.shaping, file_digests(workspace, score.files))
