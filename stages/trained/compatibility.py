"""Whether a model fits the features, the graphs and the pretrained networks at hand."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...artifacts.checkpoints import Checkpoint, DetectorMetadata
from ...artifacts.feature_formats.imported import IMPORTED
from ...artifacts.networks import Probes, read_probes, same_networks, write_probes
from ...artifacts.storage.parts import begun
from ...core.errors import InputError, listing
from ...core.pretrained.files import WEIGHTS_KEY
from .. import pipeline
from ..engine.context import StageContext
from ..families.saved import SavedModel
from ..settings.configuration import as_values
from ..settings.recorded import setting_differences
from ..workspace import Workspace
from .inheritance import WEIGHTS_FILE, detector_of, imported, probes_of
from .starting_point import reused_models, starting_point

if TYPE_CHECKING:
    from ...core.hardware import Hardware
    from ..extract_features.extractors import FeatureExtractor

NAMES = ("features.encoder", "features.detr_model")
"""These may name a folder, which has another path on another machine."""
_LOCAL = (*NAMES, WEIGHTS_KEY)


def check_takes_images(model: SavedModel) -> None:
    if imported(model.card):
        raise InputError(
            f"{model.path} was trained on imported features. capt does not have the network that made them, "
            "so this model cannot take raw images. Make their features with the same tool, and use "
            "`capt run --model` with --import."
        )


def check_settings(model: SavedModel, source: Mapping[str, Any]) -> None:
    """Before any network is loaded: would extraction with these settings suit the model?"""
    if source["features.boxes"] != IMPORTED:
        check_takes_images(model)
    elif not imported(model.card):
        raise InputError(
            f"{model.path} was trained on features that capt extracted, so it cannot take imported ones. "
            "Give --images in place of --import; `--unset features.imports` forgets a remembered one."
        )
    if WEIGHTS_FILE in model.card.source and source.get(WEIGHTS_FILE) != model.card.source[WEIGHTS_FILE]:
        raise InputError(
            f"{model.path} needs the file of Faster R-CNN weights that it was trained with, whose SHA-256 "
            f"begins {model.card.source[WEIGHTS_FILE]}. Give it with --set {WEIGHTS_FILE}=FILE."
        )
    local = {*_LOCAL} & {*source, *model.card.source}
    renamed = {key: source.get(key) for key in local} if probes_of(model) else {}
    unknown = {key: None for key, value in source.items() if value is None}  # The stage names a missing file.
    if changed := setting_differences(model.card.source | renamed | unknown, source):
        raise InputError(
            f"{model.path} was trained on another kind of features: {listing(changed, 3)}. "
            "Leave that setting to the model; --unset forgets one that the run remembers."
        )


def check_weights(model: SavedModel, expected: Probes, found: Probes) -> None:
    if expected and found and not same_networks(expected, found):
        kind = model.card.source.get("features.encoder", "").partition(":")[0]
        kind = kind if kind in ("pretrained", "contrastive") else "transformers"
        raise InputError(
            f"{model.path} was trained on the features of {_names(model.card.source)}, and the weights here "
            "give other features. Get those that it was trained with, and name their folder with "
            f"--set features.encoder={kind}:DIR or --set features.detr_model=DIR."
        )


def check_run_settings(workspace: Workspace, models: Iterable[SavedModel]) -> None:
    provenance = pipeline.maker_of("features").params(workspace)
    for model in models:
        check_settings(model, provenance.settings | provenance.inputs)


def checked_extractor(
    workspace: Workspace, models: Sequence[SavedModel], hardware: "Hardware"
) -> "FeatureExtractor":
    """The run's extractor, if it has the settings and the weights that these models were trained with."""
    from ...core.vision.probe import probe
    from ..extract_features.work import build_extractor

    check_run_settings(workspace, models)
    extractor = build_extractor(workspace.settings.features, hardware)
    recorded = [probes_of(model, workspace.path("features")) for model in models]
    found = probe(extractor) if any(recorded) else {}
    for model, expected in zip(models, recorded, strict=True):
        check_weights(model, expected, found)
    return extractor


def shared_detector(
    workspace: Workspace, models: Sequence[SavedModel]
) -> Checkpoint[DetectorMetadata] | None:
    """The one that builds these models' graphs from raw images."""
    detectors = list(filter(None, (detector_of(model, [workspace.path("mil")]) for model in models)))
    if len({detector.record.digest for detector in detectors}) > 1:
        raise InputError("These models read different detectors' graphs, so they cannot be an ensemble.")
    controls = [model.path for model in models if model.card.graph_source.get("graphs.control")]
    if controls or (detectors and workspace.settings.graphs.control):
        mend = f"{listing(controls)} was trained so: use another model" if controls else "Set it to false"
        raise InputError(
            "With graphs.control, an image gets the predicates of another in its dataset. That is for "
            f"ablations, and only `capt decode` does it. {mend}."
        )
    return detectors[-1] if detectors else None


def check_extraction(context: StageContext, found: Probes) -> None:
    """Refuses networks other than those of the given model, or of the images extracted before."""
    for model in reused_models(context.workspace):
        check_weights(model, probes_of(model), found)
    source = context.provenance.settings | context.provenance.inputs
    earlier = (
        read_probes(context.out, source)
        if begun(context.out, context.provenance) and not context.afresh
        else {}
    )
    if not earlier:
        write_probes(context.out, source, found)
    elif not same_networks(earlier, found):
        raise InputError(
            f"The weights of {_names(source)} have changed since the images in {context.out} were extracted. "
            "Put the earlier ones back, or use another --run-dir."
        )


def _names(source: Mapping[str, Any]) -> str:
    names = [source[key] for key in NAMES if source.get(key, "detector") != "detector"]
    return " and ".join(names + ["Faster R-CNN"] * (source["features.boxes"] == "faster-rcnn"))


def check_start(workspace: Workspace, features: bool = False) -> None:
    """Whether the model that is to be fine-tuned fits the settings, and perhaps the features."""
    if workspace.settings.files.model:
        return
    for model in reused_models(workspace) if features else []:
        check_source(workspace, model.path, model.card.source)
    if not (start := starting_point(workspace)):
        return
    needed = start.captioner.spec.settings()
    needed |= {"mil.width": start.detector.card.shape.width} if start.detector else {}
    settings = as_values(workspace.settings)
    if changed := setting_differences(needed, {key: settings[key] for key in needed}):
        raise InputError(
            f"Fine-tuning keeps the shape of {start.captioner.path}, but {listing(changed, 3)}. "
            "Leave that setting to the model; --unset forgets one that the run remembers."
        )


def check_source(workspace: Workspace, model: Path, source: dict[str, Any]) -> None:
    held = workspace.features().source
    if source.get(WEIGHTS_KEY, "") is None:  # It is yet to be downloaded, and is then checked again.
        source = source | {WEIGHTS_KEY: held.get(WEIGHTS_KEY)}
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
    return all(held.get(key) == source.get(key) for key in {*held, *source} - {*_LOCAL}) and any(
        found and model.card.source == source and same_networks(probes_of(model), found)
        for model in reused_models(workspace)
    )


def warn_of_graphs(context: StageContext, models: Iterable[SavedModel]) -> None:
    for model in models:
        graphs = context.workspace.graphs().source if "graphs" in model.spec.needs else {}
        if changed := setting_differences(model.card.graph_source, graphs):
            context.progress.warn(
                f"{model.path} was trained on graphs that were built differently: {listing(changed)}."
            )


def check_captioner(workspace: Workspace, model: SavedModel) -> None:
    check_source(workspace, model.path, model.card.source)
    if "graphs" in model.spec.needs and model.card.graph_source["mil"] != workspace.graphs().source["mil"]:
        raise InputError(
            f"{model.path} was trained on another detector's graphs than {workspace.path('graphs')} holds. "
            "Run `capt build-graphs --mil FILE` with the model's own detector, or `capt train-xe --force`."
        )
