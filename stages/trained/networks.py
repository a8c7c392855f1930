"""A pretrained network's name does not tell its weights. These checks see that they are the same too."""

from collections.abc import Mapping
from typing import Any

from ...artifacts.checkpoints import CaptionerMetadata, Checkpoint
from ...artifacts.feature_formats.imported import IMPORTED
from ...artifacts.networks import Probes, read_probes, same_networks, write_probes
from ...artifacts.storage.parts import begun
from ...core.errors import InputError, listing
from ..engine.context import StageContext
from ..settings.recorded import setting_differences
from .inheritance import WEIGHTS_FILE, imported, probes_of
from .starting_point import reused_models

NAMES = ("features.encoder", "features.detr_model")
"""These may name a folder, which has another path on another machine."""


def check_takes_images(model: Checkpoint[CaptionerMetadata]) -> None:
    if imported(model.card):
        raise InputError(
            f"{model.path} was trained on imported features. capt does not have the network that made them, "
            "so this model cannot take raw images. Make their features with the same tool, and use "
            "`capt run --model` with --import."
        )


def check_settings(model: Checkpoint[CaptionerMetadata], source: Mapping[str, Any]) -> None:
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
    renamed = {key: source[key] for key in NAMES if key in source} if probes_of(model) else {}
    unknown = {key: None for key, value in source.items() if value is None}  # The stage names a missing file.
    if changed := setting_differences(model.card.source | renamed | unknown, source):
        raise InputError(
            f"{model.path} was trained on another kind of features: {listing(changed, 3)}. "
            "Leave that setting to the model; --unset forgets one that the run remembers."
        )


def check_weights(model: Checkpoint[CaptionerMetadata], expected: Probes, found: Probes) -> None:
    if expected and found and not same_networks(expected, found):
        raise InputError(
            f"{model.path} was trained on the features of {_names(model.card.source)}, and the weights here "
            "give other features. Get those that it was trained with, and name their folder with "
            "--set features.encoder=transformers:DIR or --set features.detr_model=DIR."
        )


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
