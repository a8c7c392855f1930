"""Before a stage runs, it takes what other run directories have already made from the same provenance."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ...artifacts.captions import record_path
from ...artifacts.checkpoints import read_state_head, state_path
from ...artifacts.dataset import write_dataset
from ...artifacts.resampled import resampled_path
from ...artifacts.storage.guard import check_output
from ...artifacts.storage.links import copy, link, link_all, link_parts
from ...artifacts.storage.parts import parts_folder
from ...artifacts.storage.record import Provenance
from ...artifacts.training_log import log_path
from ...core.errors import InputError
from ...core.progress import QUIET
from ..engine.edits import keep_edits
from ..engine.freshness import continues
from ..engine.stage import Stage
from ..workspace import Workspace
from .cell_workspace import shared_dataset


def runs_in(folder: Path) -> list[Path]:
    """A run directory itself, or the cells of a sweep: also those that its settings no longer name."""
    if (folder / "run.json").is_file():
        return [folder]
    return sorted(file.parent for file in folder.glob("*/seed-*/run.json"))


def reuse(workspace: Workspace, stage: Stage, wanted: Provenance, source_runs: Sequence[Path]) -> list[Path]:
    """Links the stage's artifact, or as much of its work as there is. Returns the runs that gave any."""
    if None in wanted.inputs.values():
        return []
    path = stage.path(workspace)
    check_output(path, stage.output.format)
    others = [run / path.name for run in source_runs if run.resolve() != workspace.run_dir.resolve()]
    if any(each.per_image for each in stage.inputs(workspace)):
        givers = _reuse_parts(path, stage, wanted, others)
    elif stage.name == "prepare":  # It is quick to run, but a run keeps its split, and cells must have one.
        givers = [] if path.exists() else _reuse_split(path, wanted, others)
    elif stage.output.name == "dataset":
        givers = _reuse_dataset(workspace, wanted, others)
    elif stage.kind == "training":
        givers = _reuse_training(workspace, stage, wanted, others)
    else:
        givers = _reuse_file(workspace, stage, wanted, others)
    return [giver.parent for giver in givers]


def _distinct(files: Sequence[Path]) -> Iterator[Path]:
    """Those that exist, and of the many names of one file only the first."""
    seen = set()
    for file in files:
        with suppress(FileNotFoundError):
            status = file.stat()
            if (identity := (status.st_dev, status.st_ino)) not in seen:
                seen.add(identity)
                yield file


def _made_from(workspace: Workspace, stage: Stage, wanted: Provenance, others: Sequence[Path]) -> Path | None:
    for other in _distinct(others):
        with suppress(InputError):
            if stage.output.record(workspace.writing(stage.output.name, other)).provenance == wanted:
                return other
    return None


def _reuse_file(workspace: Workspace, stage: Stage, wanted: Provenance, others: Sequence[Path]) -> list[Path]:
    if (other := _made_from(workspace, stage, wanted, others)) is None:
        return []
    path = stage.path(workspace)
    for companion in (record_path, resampled_path):
        if companion(other).exists():
            link(companion(other), companion(path))
    link(other, path)
    return [other]


def _reuse_training(
    workspace: Workspace, stage: Stage, wanted: Provenance, others: Sequence[Path]
) -> list[Path]:
    """The finished model, or else the state that has come furthest towards it, as one of fewer epochs has."""
    path, epochs = stage.path(workspace), wanted.settings[f"{stage.output.name}.epochs"]

    def progress(model: Path) -> int:
        head = read_state_head(state_path(model)) if continues(state_path(model), wanted, epochs) else None
        return head[1].epochs_done if head else -1

    finished = _made_from(workspace, stage, wanted, others)
    furthest = max([path, *others], key=progress)  # Of equals, the cell's own.
    replacing = progress(path) < 0
    if furthest != path:
        # An earlier phase, such as the detector's naming, has a state of its own.
        for state in [*furthest.parent.glob(f"{furthest.stem}.*.state.h5"), state_path(furthest)]:
            link(state, path.with_name(state.name), keep_previous=replacing)
            if (log := log_path(state.with_name(state.name.replace(".state.h5", ".h5")))).exists():
                copy(log, log_path(path).with_name(log.name), replacing)  # A log grows in place.
    if finished:
        if workspace.settings.files.init_from and (start := finished.with_name("init.h5")).exists():
            link(start, workspace.path("init"), keep_previous=True)
        link(finished, path, keep_previous=replacing)
        return [finished]
    return [furthest] if furthest != path else []


def _reuse_parts(index: Path, stage: Stage, wanted: Provenance, others: Sequence[Path]) -> list[Path]:
    """The stage then makes the images that no part has, and writes the cell's own index."""
    givers = link_parts(others, index, stage.output.format, wanted)
    hashes = parts_folder(index) / "images.json"
    for known in [parts_folder(giver) / hashes.name for giver in givers]:
        if known.exists() and not hashes.exists():
            link(known, hashes)
    return givers


def _reuse_split(path: Path, wanted: Provenance, others: Sequence[Path]) -> list[Path]:
    for other in _distinct(others):
        with suppress(InputError):
            dataset = shared_dataset(other)
            if not dataset.edited and dataset.record.provenance == wanted:
                write_dataset(path, dataset)
                return [other]
    return []


def _reuse_dataset(workspace: Workspace, wanted: Provenance, others: Sequence[Path]) -> list[Path]:
    """The same dataset with its pictures, or else the charts of others, which need not be drawn again."""
    path, settings = workspace.path("dataset"), workspace.settings.synthesize
    named = settings.images if settings.kind == "charts" else None
    pictures = named or path.parent / "images"
    kin = []
    for other in _distinct(others):
        with suppress(InputError):
            dataset = shared_dataset(other)
            made, files = dataset.record.settings, [entry.file for entry in dataset.entries]
            beside = dataset.root == other.resolve().parent / "images"
            fits = dataset.root.resolve() == named.resolve() and not beside if named else beside
            same = fits and dataset.record.provenance == wanted and not dataset.edited
            if same and all((dataset.root / file).is_file() for file in files):
                link_all([] if named else files, dataset.root, pictures)
                keep_edits(workspace, "dataset", QUIET)
                link(other, path)
                return [other]
            if (made.get("synthesize.kind"), made.get("synthesize.seed")) == (settings.kind, settings.seed):
                kin.append((other, dataset.root, files))
    givers = []
    for other, root, files in kin if settings.kind == "charts" else []:
        if lacking := [file for file in files if not (pictures / file).exists()]:
            link_all(lacking, root, pictures)
            givers.append(other)
    return givers
