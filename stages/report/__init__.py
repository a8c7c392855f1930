"""`report`: a run's captions, scores and models → `report.html`.

It is no stage of the pipeline, since nothing reads it and a fault in it must stop nothing. Like a stage, it
records what it was made from, and finds that it has nothing to do without importing torch.
"""

from contextlib import nullcontext, suppress
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from ...artifacts.captions import read_captions_record
from ...artifacts.report import REPORT, Training, read_report_record, write_report
from ...artifacts.scores import Report, read_scores
from ...artifacts.storage.files import file_lock
from ...artifacts.storage.guard import check_output
from ...artifacts.storage.record import Provenance, digest_of
from ...core.charts.chart import digest_text
from ...core.errors import InputError, counted
from ...core.progress import QUIET, Progress
from ..decode import decode
from ..engine.context import Outcome, StageContext
from ..engine.freshness import assess, differences
from ..engine.plan import why_stale
from ..prepare.dataset import check_prepared
from ..score import score
from ..workspace import Workspace


def report(
    workspace: Workspace, *, out: Path | None = None, force: bool = False, progress: Progress = QUIET
) -> Outcome:
    """Writes the page unless it is up to date."""
    path = out or report_path(workspace)
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out} must end in .html. Give another name.")
    check_output(path, REPORT)
    record = read_report_record(path)
    _check_decoded(workspace)
    check_prepared(workspace, lambda each: each.entries(each.selection))
    scores, trainings = _scores(workspace), _trainings(workspace)
    provenance = _provenance(workspace, scores, trainings)
    # As with a stage, the settings of a page that goes elsewhere are not the run's.
    remembering = (
        nullcontext() if out or not workspace.newly_set | workspace.forgotten else workspace.remembering()
    )
    if record and not force and not differences(record.provenance, provenance):
        with remembering:
            why = why_stale(workspace, score)
            return Outcome("report", path, False, [why] if why else [], state="stale" if why else "fresh")

    from .page import build_page

    with file_lock(path, "capt report"), remembering:
        page = build_page(StageContext(workspace, path, provenance, progress, afresh=True), scores, trainings)
        write_report(path, page, provenance)
    examples = sum(len(gallery.examples) for gallery in page.galleries)
    summary = f"{counted(examples, 'example')} in {path.stat().st_size / 1e3:,.0f} KB"
    return Outcome("report", path, ran=True, summary=[summary])


def _check_decoded(workspace: Workspace) -> None:
    """A run does not remember `--split`, so its only captions may be those of another."""
    decoded = [
        name for name in ("all", "train", "val") if (workspace.run_dir / f"captions-{name}.json").exists()
    ]
    if decoded and not (captions := workspace.path("captions")).exists():
        raise InputError(
            f"{captions} does not exist. Give `--split {decoded[0]}`, or make it with `capt decode`."
        )


def report_path(workspace: Workspace) -> Path:
    """Named like the scores: `report.html` for the test split, and `report-val.html` for validation."""
    return workspace.run_dir / f"report{workspace.path('scores').stem.removeprefix('scores')}.html"


def _scores(workspace: Workspace) -> Report | None:
    try:
        decode.output.check(workspace, score)
    except InputError:
        return None
    return None if assess(workspace, score).due else read_scores(workspace.path("scores"))[0]


def _trainings(workspace: Workspace) -> list[Training]:
    """From the models' own files, which keep each epoch's measures wherever they go."""
    found = []
    if workspace.settings.files.model:
        with suppress(InputError):
            found = [Training(model.path.name, model.card.history) for model in workspace.captioners()]
    else:
        if "graphs" in workspace.needs:
            with suppress(InputError):
                found.append(Training("Relationship detector", workspace.detector().card.history))
        titles = {"xe": "Cross-entropy", "scst": "Self-critical"}
        for artifact, title in titles.items():
            with suppress(InputError):
                if artifact == "xe" or workspace.model_paths() == [workspace.path("scst")]:
                    found.append(Training(title, workspace.captioner(artifact).card.history))
    return [training for training in found if training.history]


def _provenance(workspace: Workspace, scores: Report | None, trainings: list[Training]) -> Provenance:
    """As for any artifact, an input that has vanished is None, and leaves a finished page as it is."""
    captions = read_captions_record(workspace.path("captions"))
    root, entries = workspace.dataset().root, workspace.entries(workspace.selection)
    pictures = [entry.name for entry in entries if (root / entry.file).is_file()]
    models = decode.provenance(workspace).inputs
    curves = [(title, [asdict(epoch) for epoch in history]) for title, history in trainings]
    return Provenance(
        {"capt": metadata.version("capt"), "seed": workspace.settings.seed}
        | workspace.settings.flat("report")
        | captions.settings,
        models
        | {
            "captions": digest_of([captions.digest, captions.inputs]),
            "scores": digest_of(scores and asdict(scores)),
            "dataset": digest_of([(e.name, e.file, e.captions, digest_text(e.chart)) for e in entries]),
            "pictures": digest_of(pictures) if pictures else None,
            "training": digest_of(curves) if models["model"] else None,
        },
    )
