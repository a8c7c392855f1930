"""A stage refuses inputs that do not belong together, naming both and the stage to rerun."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...artifacts.captions import read_captions_record
from ...artifacts.checkpoints import CaptionerMetadata, Checkpoint
from ...artifacts.dataset import Dataset
from ...artifacts.networks import read_probes, same_networks
from ...artifacts.storage.shards import ShardSet
from ...core.errors import InputError, listing
from ...core.progress import SILENT
from ..prepare.building import build_dataset
from ..settings.configuration import as_values
from ..settings.recorded import setting_differences
from ..trained.inheritance import detector_of, probes_of, shape_settings
from ..trained.networks import NAMES, check_settings
from ..trained.starting_point import reused_models, starting_point
from ..workspace import Workspace
from .catalog import STAGES, Stage, maker_of, pipeline, read_record
from .freshness import describe, differences, outdated_images
from .origins import facet_digest, prepare_provenance

MADE_FROM = {"features": "dataset", "graphs": "features"}
"""The artifacts that have a row for each image."""


def check_inputs(workspace: Workspace, stage: Stage) -> None:
    facets = stage.facets(workspace)
    _check_joined(workspace, stage, facets)
    _check_reuse(workspace, stage)
    if stage.output != "dataset":
        check_prepared(
            workspace, lambda dataset: _read_by(stage, replace(workspace, expected_dataset=dataset))
        )
    if stage.output in ("features", "graphs"):
        read_record(workspace, "dataset" if stage.output == "features" else "features")
    for facet in facets:
        facet_digest(workspace, facet)  # This fails on a file that is missing or damaged.

    for artifact in MADE_FROM:
        if any(facet.startswith(f"{artifact}.") for facet in facets):
            read_record(workspace, artifact)
            check_images(workspace, stage, artifact, outdated_images(workspace, artifact)[0])
    if stage.output == "xe" and "graphs.train" in facets:
        _check_graphs_detector(workspace)
    if "captions" in facets:
        check_decoded_pictures(workspace)
    if "triples" in facets:
        _check_triples(workspace)
    if "mil" in facets:
        _check_source(workspace, workspace.path("mil"), workspace.detector().card.source)
    if "xe" in facets:
        _check_captioner(workspace, workspace.captioner("xe"))
    for model in workspace.captioners() if "model" in facets else []:
        _check_captioner(workspace, model)
    if stage.output in ("mil", "xe") and (start := starting_point(workspace)):
        _check_source(workspace, start.captioner.path, start.captioner.card.source)


def check_prepared(workspace: Workspace, share: Callable[[Dataset], object]) -> None:
    """Refuses if the user's files have changed since `prepare`, in the `share` that is read of them."""
    if (
        workspace.given("dataset")
        or not workspace.settings.data.sources
        or not workspace.path("dataset").exists()
    ):
        return
    if changed := differences(workspace.dataset().record.provenance, prepare_provenance(workspace)):
        whole = replace(workspace, images_only=False)
        if share(build_dataset(whole, SILENT)) != share(whole.dataset()):
            raise InputError(
                f"{workspace.path('dataset')} is out of date: {listing(changed)}. Run `capt prepare` first, "
                "or `capt run`."
            )


def check_decoded_pictures(workspace: Workspace) -> None:
    """Refuses captions of pictures that have changed since. What has vanished is not known to have."""
    name, changed = f"features.{workspace.selection}", False
    with suppress(InputError):
        then = read_captions_record(workspace.path("captions")).inputs.get(name)
        chosen = {entry.name for entry in workspace.entries(workspace.selection)}
        changed = then not in (None, facet_digest(workspace, name))
        changed |= not chosen.isdisjoint(outdated_images(workspace, "features")[0])
    if changed:
        raise InputError(
            f"Images or their features have changed since {workspace.path('captions')} was decoded. "
            "`capt run` brings it up to date."
        )


def _read_by(stage: Stage, workspace: Workspace) -> object:
    if stage.output == "features":
        return [(e.name, e.file, e.boxes, e.labels) for e in workspace.dataset().entries]
    facets = [facet.partition(".") for facet in stage.facets(workspace) if "." in facet]
    return [
        {e.name: e.captions if artifact == "dataset" else None for e in workspace.entries(selection)}
        for artifact, _, selection in facets
    ]


def _check_joined(workspace: Workspace, stage: Stage, facets: list[str]) -> None:
    read = {facet.partition(".")[0] for facet in facets} | {MADE_FROM.get(stage.output)}
    if any("." in facet for facet in facets):
        read.add("dataset")
    for artifact in ("dataset", "features", "triples", "graphs", "captions"):
        shards = ShardSet.read(workspace.path(artifact)) if artifact in read else None
        if shards and shards.count > 1:
            # An earlier artifact is whole, but is not the one that this run has since been asked to make.
            own = not workspace.given(artifact) and STAGES.get(shards.terms.stage) in pipeline(workspace)
            if own or not shards.out.exists():
                raise incomplete(shards)


def incomplete(shards: ShardSet) -> InputError:
    command, unfinished = f"capt {shards.terms.stage}", shards.unfinished()
    way_out = f"Run `{command}`, which joins them."
    if unfinished:
        way_out = (
            f"Wait for {'them' if unfinished[1:] else 'it'}, or run `{command} --shard {unfinished[0]}`"
            f"{' and so on' * (len(unfinished) > 1)}. Without --shard, that command does all that is left."
        )
    return InputError(f"{shards.out} is incomplete: {shards}. {way_out}")


def _check_reuse(workspace: Workspace, stage: Stage) -> None:
    """What would stop a later stage is refused before any image is extracted."""
    if stage.output == "features":
        provenance = stage.own_provenance(workspace)
        for model in reused_models(workspace):
            check_settings(model, provenance.settings | provenance.inputs)
            if workspace.settings.files.model and not workspace.given("graphs"):
                detector_of(model, [workspace.path("mil")])
    if stage.output not in ("features", "mil", "xe") or workspace.settings.files.model:
        return
    if start := starting_point(workspace):
        needed = shape_settings(start.captioner.card)
        needed |= {"mil.width": start.detector.card.shape.width} if start.detector else {}
        settings = as_values(workspace.settings)
        if changed := setting_differences(needed, {key: settings[key] for key in needed}):
            raise InputError(
                f"Fine-tuning keeps the shape of {start.captioner.path}, but {listing(changed, 3)}. "
                "Leave that setting to the model; --unset forgets one that the run remembers."
            )


def _mismatch(workspace: Workspace, artifact: str, made_from: str, how: str) -> InputError:
    way_out = f"Run `capt {maker_of(artifact).name}` again"
    if given := workspace.given(artifact):
        way_out = (
            f"Run `capt {maker_of(artifact).name} --run-dir {shlex.quote(str(given.parent))}` again, "
            f"or have this run make its own with --unset files.{artifact}"
        )
    return InputError(
        f"{workspace.path(artifact)} does not belong with {workspace.path(made_from)}: {how}. {way_out}."
    )


def check_images(workspace: Workspace, stage: Stage, artifact: str, outdated: list[str]) -> None:
    """Refuses if the stage reads the features or graphs of any of these images."""
    selections = [f.partition(".")[2] for f in stage.facets(workspace) if f.startswith(f"{artifact}.")]
    needed = {entry.name for selection in selections for entry in workspace.entries(selection)}
    if wrong := [id for id in outdated if id in needed]:
        how = f"images are new or changed ({listing(wrong, 3)})"
        raise _mismatch(workspace, artifact, MADE_FROM[artifact], how)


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
    held = workspace.features().source
    if source != held and _only_renamed(workspace, source):
        return
    if changed := setting_differences(source, held):
        raise InputError(
            f"{model} was trained on another kind of features than {workspace.path('features')} holds: "
            f"{listing(changed, 3)}. Run `capt extract-features` with the model's settings, or train again."
        )


def _only_renamed(workspace: Workspace, source: dict[str, Any]) -> bool:
    """Whether the features come from the networks in `source`, under other names."""
    held = workspace.features().source
    found = read_probes(workspace.path("features"), held)
    return held == source | {key: held[key] for key in NAMES if key in held} and any(
        found and model.card.source == source and same_networks(probes_of(model), found)
        for model in reused_models(workspace)
    )


def _check_captioner(workspace: Workspace, model: Checkpoint[CaptionerMetadata]) -> None:
    _check_source(workspace, model.path, model.card.source)
    if model.card.shape.graph and model.card.graph_source["mil"] != workspace.graphs().source["mil"]:
        raise InputError(
            f"{model.path} was trained on another detector's graphs than {workspace.path('graphs')} holds. "
            "Run `capt build-graphs --mil FILE` with the model's own detector, or `capt train-xe --force`."
        )
