"""What shapes the trained models, and the captions and scores that come from them."""

from contextlib import suppress
from typing import Any

from ...artifacts.captions import read_captions_record, read_learned
from ...artifacts.scores import read_scores
from ...artifacts.storage.files import check_sizes
from ...artifacts.storage.record import Provenance, digest_of
from ...core.errors import InputError
from ...core.models.configs import ChartConfig
from ..trained.starting_point import starting_digest
from ..workspace import Workspace
from .origins import facet_digest, file_digests, learning_from_validation


def _training(workspace: Workspace, section: str) -> dict[str, Any]:
    settings = workspace.settings
    own = settings.flat(section, "micro_batch_size", "save_minutes")
    return {"seed": settings.seed} | own | learning_from_validation(workspace)


def mil_provenance(workspace: Workspace) -> Provenance:
    return Provenance(_training(workspace, "mil"), starting_digest(workspace, "mil"))


def graphs_provenance(workspace: Workspace) -> Provenance:
    """A control's graph depends on which other images there are."""
    others: dict[str, str | None] = {}
    if workspace.settings.graphs.control:
        others["the features"] = None
        with suppress(InputError):
            others["the features"] = workspace.features().record.digest
    return Provenance(workspace.settings.flat("graphs"), others)


def xe_provenance(workspace: Workspace) -> Provenance:
    settings = workspace.settings
    shaping = settings.flat("model", "train_on", *settings.model.unused)  # The inputs tell the splits.
    return Provenance(_training(workspace, "xe") | shaping, starting_digest(workspace, "xe"))


def scst_provenance(workspace: Workspace) -> Provenance:
    return Provenance(_training(workspace, "scst"))


def decode_provenance(workspace: Workspace) -> Provenance:
    """Captions of charts also tell where their labels came from."""
    settings = workspace.settings
    charts, by_ocr = settings.model.family == "charts", settings.features.splits_by_ocr
    with suppress(InputError):
        charts = isinstance(workspace.captioners()[0].card.shape, ChartConfig)
    if not charts:
        return Provenance(settings.flat("decode", "split", "ids", "batch_size"))
    splits = {settings.decode.split}
    with suppress(InputError):
        by_ocr = workspace.features().splits_by_ocr
        splits = {entry.split for entry in workspace.entries(workspace.selection)}
    sources = " and ".join(sorted({"ocr" if split in by_ocr else "dataset" for split in splits}))
    return Provenance(settings.flat("decode", "split", "ids", "batch_size") | {"features.labels": sources})


def score_provenance(workspace: Workspace) -> Provenance:
    """Scores also tell how their captions were decoded."""
    score, decoding, captions = workspace.settings.score, {}, workspace.path("captions")
    with suppress(InputError):
        decoding = read_captions_record(captions).settings
    check_sizes(score.files.values())
    inputs = file_digests(workspace, score.files)
    if inputs and (encoding := workspace.settings.data.encoding):
        decoding = decoding | {"data.encoding": encoding}
    if learned := read_learned(captions):
        inputs["the images that were trained on"] = digest_of(learned)
    return Provenance(decoding | score.shaping | {"score.metrics": _with_held_metrics(workspace)}, inputs)


def _with_held_metrics(workspace: Workspace) -> list[str]:
    """The run's scores of these captions gain a metric that is asked for, and lose none."""
    asked: list[str] = [*workspace.settings.score.metrics]
    with suppress(InputError):
        record = read_scores(workspace.path("scores"))[1]
        if not workspace.outputs and record.inputs.get("captions") == facet_digest(workspace, "captions"):
            return list(dict.fromkeys([*record.settings["score.metrics"], *asked]))
    return asked
