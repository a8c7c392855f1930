"""Whether an artifact is what its stage would make now, and if not, why."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from ...artifacts.checkpoints import read_state_head, state_path
from ...artifacts.dataset import SPLITS
from ...artifacts.feature_formats.imports import common_width, open_stores
from ...artifacts.storage.parts import begun, has_parts
from ...artifacts.storage.record import NewerFormat, Provenance
from ...artifacts.storage.shards import ShardSet
from ...core.errors import InputError, listing
from ...core.progress import SILENT
from ..extract_features.import_matching import present_imports
from ..prepare.building import build_dataset
from ..prepare.gathering import found_elsewhere
from ..settings.recorded import setting_differences
from ..trained.learned import learned_before_extraction
from ..trained.starting_point import reused_models
from ..workspace import Workspace
from .catalog import Stage, read_record, shared_provenance, wanted_provenance
from .origins import image_keys
from .revisions import missed_revisions

State = Literal["fresh", "unverified", "outdated", "given", "missing", "stale"]


@dataclass(frozen=True)
class StageStatus:
    stage: Stage
    state: State
    reasons: list[str] = field(default_factory=list)
    changes: frozenset[str] = frozenset()
    """The splits whose share of the artifact is known to be about to change."""
    destroys: bool = False
    """Running the stage would replace a checkpoint or extracted features."""
    obstacle: str = ""
    """Why it would be refused, if no stage of this run can mend that."""
    revised: bool = False
    """It is due since its stage now computes otherwise, so none of it can be used again."""

    @property
    def due(self) -> bool:
        return self.state in ("missing", "stale")


def assess(workspace: Workspace, stage: Stage) -> StageStatus:
    status = _assess_artifact(workspace, stage)
    if (shards := open_shards(workspace, stage)) is None:
        return status
    unlike: list[str] = []
    with suppress(InputError):
        unlike = differences(shards.terms.provenance, shared_provenance(workspace, stage))
    return replace(
        status,
        state="missing" if status.state == "missing" else "stale",
        reasons=[str(shards), *([f"since they began, {listing(unlike)}"] if unlike else [])],
        destroys=status.destroys and bool(unlike),  # To begin them, the user has said --force.
    )


def open_shards(workspace: Workspace, stage: Stage) -> ShardSet | None:
    """Those that have begun on the stage's artifact, and are not yet joined."""
    shards = ShardSet.read(workspace.path(stage.output))
    return shards if shards and shards.count > 1 and shards.terms.stage == stage.name else None


def _assess_artifact(workspace: Workspace, stage: Stage) -> StageStatus:
    wanted = wanted_provenance(workspace, stage)
    if not workspace.path(stage.output).exists():
        return _assess_missing(workspace, stage, wanted)
    try:
        record = read_record(workspace, stage.output)
    except NewerFormat:
        raise
    except InputError as error:
        cause = str(error).split(". ")[0]
        return StageStatus(stage, "stale", [cause], destroys=_would_destroy(workspace, stage, wanted))
    if reasons := differences(record.provenance, wanted):
        state = state_path(workspace.path(stage.output))
        if stage.kind == "training" and read_state_head(state) is None:
            reasons.append(f"{state} is missing or damaged, so training would start over")
        return StageStatus(
            stage, "stale", reasons, frozenset(SPLITS), _would_destroy(workspace, stage, wanted)
        )

    if stage.output == "features":
        by_ocr = set(workspace.features().splits_by_ocr) ^ set(workspace.settings.features.splits_by_ocr)
        if by_ocr:
            reason = f"the labels of {listing(sorted(by_ocr))} are to come from another source"
            return StageStatus(stage, "stale", [reason], frozenset(by_ocr))

    vanished = [describe(name) for name, digest in wanted.inputs.items() if digest is None]
    if stage.output == "features" and (imports := workspace.settings.features.imports):
        present = present_imports(workspace)
        vanished += [str(path) for path in imports if path not in present]
        try:
            if present:
                common_width(open_stores(present))
        except InputError as error:
            return StageStatus(stage, "stale", [str(error).split(". ")[0]])
    if stage.output in ("features", "graphs"):
        try:
            outdated, gone = outdated_images(workspace, stage.output)
        except InputError:
            outdated, gone = [], []
            vanished.append("the dataset" if stage.output == "features" else "the features")
        if outdated:
            reason = f"{_images(outdated)} new or changed: {listing(outdated, 3)}"
            return StageStatus(stage, "stale", [reason], _splits_of(workspace, outdated))
        if (
            stage.output == "features"
            and workspace.settings.features.strict
            and workspace.features().left_out
        ):
            return StageStatus(stage, "stale", ["features.strict is set, and images were left out"])
        vanished += [f"{len(gone):,} of the images"] if gone else []
    if stage.name == "prepare" and _images_moved(workspace):
        return StageStatus(stage, "stale", ["data.images is another folder"])
    if stage.name == "synthesize" and _pictures_moved(workspace):
        return StageStatus(stage, "stale", ["synthesize.images is another folder"])
    if stage.name == "prepare" and (found := found_elsewhere(workspace.settings.data, workspace.dataset())):
        return StageStatus(stage, "stale", [f"{_images(found)} now under another name: {listing(found, 3)}"])
    if stage.name == "prepare" and not vanished and _holds_out_learned(workspace):
        return StageStatus(stage, "stale", ["the model has learned from images that are held out"])
    if vanished:
        return StageStatus(stage, "unverified", [f"cannot read {listing(vanished)}"])
    if not (fixes := missed_revisions(workspace, stage.name, record)):
        return StageStatus(stage, "fresh")
    if stage.output in ("dataset", "features", "triples", "graphs") and _has_trained(workspace):
        way_out = f"it is kept for the models trained on it, until `capt {stage.name} --force`"
        return StageStatus(stage, "outdated", [*fixes, way_out])
    return StageStatus(stage, "stale", fixes, frozenset(SPLITS), revised=True)


def _has_trained(workspace: Workspace) -> bool:
    models = [workspace.run_dir / name for name in ("mil.h5", "xe.h5")]
    return any(model.exists() or state_path(model).exists() for model in models)


def _assess_missing(workspace: Workspace, stage: Stage, wanted: Provenance) -> StageStatus:
    if stage.kind == "extraction" and has_parts(workspace.path(stage.output)):
        destroys = _would_destroy(workspace, stage, wanted)
        saved = "some features are saved" + ", but were made with other settings" * destroys
        return StageStatus(stage, "missing", [saved], frozenset(SPLITS if destroys else ()), destroys)
    head = read_state_head(state_path(workspace.path(stage.output))) if stage.kind == "training" else None
    if head is None:
        return StageStatus(stage, "missing")
    recorded, position = head
    reasons = differences(recorded, without_epochs(wanted))
    saved = f"training is saved after {position}"
    destroys = _would_destroy(workspace, stage, wanted)
    return StageStatus(stage, "missing", [saved, *reasons], frozenset(SPLITS if destroys else ()), destroys)


def differences(recorded: Provenance, wanted: Provenance) -> list[str]:
    """Changed settings, or else changed inputs. An input that has vanished is not known to differ."""
    if changed := setting_differences(recorded.settings, wanted.settings):
        return changed
    names = sorted(recorded.inputs.keys() | wanted.inputs.keys())
    unequal = [n for n in names if wanted.inputs.get(n, "") not in (None, recorded.inputs.get(n, ""))]
    return [f"{listing(map(describe, unequal))} changed"] if unequal else []


def describe(facet: str) -> str:
    artifact, _, selection = facet.partition(".")
    if artifact in ("dataset", "charts", "features", "graphs") and selection in (*SPLITS, "ids"):
        return f"the {selection.replace('ids', 'chosen')} {artifact.replace('dataset', 'captions')}"
    plain = {"mil": "detector", "xe": "cross-entropy model", "captions": "decoded captions"}
    return f"the {plain.get(facet, facet)}" if facet in (*plain, "triples", "model") else facet


def outdated_images(workspace: Workspace, artifact: str) -> tuple[list[str], list[str]]:
    """The ids that a per-image artifact lacks or has in an old form, and those whose files have vanished."""
    features = workspace.features()
    wanted: Mapping[str, str | None]
    if artifact == "features":
        held = {id: row.key for id, row in (features.left_out | features.rows).items()}
        entries = workspace.dataset().entries
        known = [entry for entry in entries if entry.name in held]  # A new image need not be read.
        keys = image_keys(workspace, known, features.source["features.boxes"], features.splits_by_ocr)
        wanted = {entry.name: keys.get(entry.name) for entry in entries}
    else:
        wanted = {id: row.digest for id, row in features.rows.items()}
        held = {id: row.key for id, row in workspace.graphs().rows.items()}
    outdated = [id for id, key in wanted.items() if id not in held or key not in (None, held[id])]
    return outdated, [id for id, key in wanted.items() if key is None and id in features]


def without_epochs(provenance: Provenance) -> Provenance:
    """What a training state must match in order to be continued."""
    return Provenance(
        {k: v for k, v in provenance.settings.items() if not k.endswith(".epochs")}, provenance.inputs
    )


def continues(state: Path, wanted: Provenance, epochs: int) -> bool:
    """Whether training towards `wanted`, for so many epochs, can go on from this state file."""
    head = read_state_head(state)
    return (
        head is not None
        and not differences(head[0], without_epochs(wanted))
        and head[1].epochs_begun <= epochs
    )


def _would_destroy(workspace: Workspace, stage: Stage, wanted: Provenance) -> bool:
    path = workspace.path(stage.output)
    if stage.kind == "training":
        return not continues(state_path(path), wanted, wanted.settings[f"{stage.output}.epochs"])
    return stage.kind == "extraction" and has_parts(path) and not begun(path, wanted)


def _images_moved(workspace: Workspace) -> bool:
    folder = workspace.settings.data.images
    return folder is not None and folder.is_dir() and folder.resolve() != workspace.dataset().root.resolve()


def _holds_out_learned(workspace: Workspace) -> bool:
    """And in a split that was drawn: one that the user gave stays as it is."""
    dataset, models = workspace.dataset(), reused_models(workspace)
    learned = learned_before_extraction(workspace, models, dataset.root, dataset.entries)
    if held_out := {e.name for e in dataset.entries if e.split != "train" and e.name in learned}:
        with suppress(InputError):
            return any(e.name in held_out for e in build_dataset(workspace, SILENT).split("train"))
    return False


def _pictures_moved(workspace: Workspace) -> bool:
    settings = workspace.settings.synthesize
    folder = settings.images if settings.kind == "charts" else None
    return folder is not None and folder.resolve() != workspace.dataset().root.resolve()


def _splits_of(workspace: Workspace, ids: Iterable[str]) -> frozenset[str]:
    chosen = set(ids)
    try:
        return frozenset(entry.split for entry in workspace.dataset().entries if entry.name in chosen)
    except InputError:
        return frozenset(SPLITS)


def _images(ids: list[str]) -> str:
    return "1 image is" if len(ids) == 1 else f"{len(ids):,} images are"
