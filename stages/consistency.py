"""A stage refuses inputs that do not belong together, naming both and the stage to rerun."""

from pathlib import Path
from typing import Any

from ..artifacts.checkpoints import CaptionerCard, ModelFile
from ..core.errors import InputError, listing
from .catalog import STAGES, Stage, maker_of, read_record
from .freshness import describe, outdated_images, setting_differences
from .origins import facet_digest
from .workspace import Workspace


def check_inputs(workspace: Workspace, stage: Stage) -> None:
    facets = stage.facets(workspace)
    if stage.output in ("features", "graphs"):
        read_record(workspace, "dataset" if stage.output == "features" else "features")
    for facet in facets:
        facet_digest(workspace, facet)  # This fails on a file that is missing or damaged.

    for artifact, made_from in (("features", "dataset"), ("graphs", "features")):
        if selections := [facet.partition(".")[2] for facet in facets if facet.startswith(f"{artifact}.")]:
            _check_images(workspace, artifact, made_from, selections)
    if stage.output == "xe" and "graphs.train" in facets:
        _check_graphs_detector(workspace)
    if "triples" in facets:
        _check_triples(workspace)
    if "mil" in facets:
        _check_source(workspace, workspace.path("mil"), workspace.detector().card.source)
    if "xe" in facets:
        _check_captioner(workspace, workspace.captioner("xe"))
    for model in workspace.captioners() if "model" in facets else []:
        _check_captioner(workspace, model)


def _mismatch(workspace: Workspace, artifact: str, made_from: str, how: str) -> InputError:
    return InputError(
        f"{workspace.path(artifact)} does not belong with {workspace.path(made_from)}: {how}. "
        f"Run `capt {maker_of(artifact).name}` again."
    )


def _check_images(workspace: Workspace, artifact: str, made_from: str, selections: list[str]) -> None:
    read_record(workspace, artifact)
    needed = {entry.name for selection in selections for entry in workspace.entries(selection)}
    if outdated := [id for id in outdated_images(workspace, artifact)[0] if id in needed]:
        raise _mismatch(workspace, artifact, made_from, f"images are new or changed ({listing(outdated, 3)})")


def _check_graphs_detector(workspace: Workspace) -> None:
    own = not workspace.given("graphs") and workspace.path("mil").exists()
    if own and workspace.graphs().source["mil"] != workspace.detector().record.digest:
        raise _mismatch(workspace, "graphs", "mil", "another detector built them")


def _check_triples(workspace: Workspace) -> None:
    recorded = read_record(workspace, "triples").inputs
    for facet in STAGES["parse-triples"].facets(workspace):
        if recorded.get(facet) != facet_digest(workspace, facet):
            raise _mismatch(workspace, "triples", "dataset", f"{describe(facet)} differ")


def _check_source(workspace: Workspace, model: Path, source: dict[str, Any]) -> None:
    if changed := setting_differences(source, workspace.features().source):
        raise InputError(
            f"{model} was trained on another kind of features than {workspace.path('features')} holds: "
            f"{listing(changed, 3)}. Run `capt extract-features` with the model's settings, or train again."
        )


def _check_captioner(workspace: Workspace, model: ModelFile[CaptionerCard]) -> None:
    _check_source(workspace, model.path, model.card.source)
    if model.card.shape.graph and model.card.graph_source["mil"] != workspace.graphs().source["mil"]:
        raise InputError(
            f"{model.path} was trained on another detector's graphs than {workspace.path('graphs')} holds. "
            "Run `capt build-graphs --mil` with the model's own detector, or `capt train-xe` again."
        )
