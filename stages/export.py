"""`export`: a model to hand on, in one file or, if it was tuned from a pretrained one, in a folder."""

from contextlib import suppress
from pathlib import Path

from ..artifacts.checkpoints import (
    EXPORT,
    CaptionerMetadata,
    ExportMetadata,
    open_captioner,
    write_export,
)
from ..artifacts.networks import Probes
from ..artifacts.storage.files import file_lock
from ..artifacts.storage.guard import check_output, previous
from ..core.errors import InputError, counted, listing
from ..core.pretrained.names import encoder_model
from ..core.progress import QUIET, Progress
from .engine.context import Outcome
from .export_folder import FolderFormat, check_folder, export_folder, is_exported
from .families.base import ModelSpec
from .families.saved import SavedModel, UntunedModel
from .trained.compatibility import NAMES, checked_extractor
from .trained.inheritance import WEIGHTS_FILE, detector_of, imported, probes_of
from .trained.learned import with_prints
from .workspace import Workspace


def export(
    workspace: Workspace,
    *,
    out: Path | None = None,
    force: bool = False,
    progress: Progress = QUIET,
    format: FolderFormat | None = None,
) -> Outcome:
    """Writes the model that `decode` would use, with its detector and its encoder's identity.

    A tuned pretrained model becomes an adapter's folder, unless `format` is "merged" or `out` ends in .h5.
    """
    model, *others = workspace.captioners()
    if others:
        raise InputError("A file holds one model. Export each member of the ensemble with its own --model.")
    if isinstance(model, UntunedModel):
        raise InputError(f"{model.path} is in the format of transformers already. Hand it on as it is.")
    model, one_file = with_prints(model), out is not None and out.suffix == ".h5"
    if format and one_file:
        raise InputError(f"--format {format} writes a folder, and {out} names a file. Leave out one of them.")
    spec = model.spec.adapted(workspace.settings)
    if format or (model.spec.family.name == "pretrained" and not one_file):
        return _to_folder(workspace, model, spec, out, format or "adapter", force, progress)
    detector = detector_of(model, [workspace.path("mil")])
    path = out or workspace.run_dir / "model.h5"
    for written in (path, previous(path)):
        check_output(written, EXPORT, model.path, detector.path if detector else None, workspace.path("init"))
    wrapping = _wrapping(workspace, model)
    with file_lock(path, "capt export"):
        same = False
        with suppress(InputError):
            there = open_captioner(path)
            same = there.record.digest == model.record.digest
            if same and not force and (there.card, there.exported) == (model.card, wrapping):
                there.weights()  # This fails on a damaged file.
                return Outcome("export", path, ran=False)
        write_export(path, model, detector, wrapping, keep_previous=not same)
    _tell_needs(model.card, progress)
    if detector and detector.record.settings.get("graphs.choice") == "retrieved":
        progress.note("It holds an embedding of each training picture, with the triples of its captions.")
    held = [counted(spec.tokenizer.size, spec.tokenizer.unit)]
    held += [counted(len(detector.card.predicates), "predicate")] if detector else []
    return Outcome(
        "export", path, True, [f"{model.path}: {listing(held)}, {path.stat().st_size / 1e6:.1f} MB"]
    )


def _to_folder(
    workspace: Workspace,
    model: SavedModel,
    spec: ModelSpec,
    out: Path | None,
    format: FolderFormat,
    force: bool,
    progress: Progress,
) -> Outcome:
    folder = out or workspace.run_dir / format
    check_folder(folder, format, spec)
    wrapping = _wrapping(workspace, model)
    if not force and is_exported(folder, format, model, wrapping, spec.config.base):
        return Outcome("export", folder, ran=False)
    export_folder(folder, format, model, spec, workspace.settings, wrapping, progress)
    if format == "adapter":
        _tell_needs(model.card, progress)
    size = sum(file.stat().st_size for file in folder.iterdir())
    return Outcome("export", folder, True, [f"{model.path}: {format}, {size / 1e6:.1f} MB"])


def _wrapping(workspace: Workspace, model: SavedModel) -> ExportMetadata:
    decoding = workspace.settings.flat("decode", "split", "ids", "batch_size")
    chosen = {key: value for key, value in decoding.items() if value is not None}
    return ExportMetadata(chosen, {} if imported(model.card) else _probes(workspace, model))


def _probes(workspace: Workspace, model: SavedModel) -> Probes:
    if recorded := probes_of(model, workspace.path("features")):
        return recorded
    # The model has been parted from its features, so the networks that are here now must speak for them.
    from ..core.hardware import choose_hardware
    from ..core.vision.probe import probe

    return probe(checked_extractor(workspace, [model], choose_hardware(workspace.settings.device, "float32")))


def _tell_needs(card: CaptionerMetadata, progress: Progress) -> None:
    if imported(card):
        progress.note("It was trained on imported features, so it will take only those, and no raw images.")
    if card.source["features.boxes"] == "dataset":
        progress.note("It was trained on given boxes, so it will caption only images that have them.")
    if card.graph_source.get("graphs.control"):
        progress.warn("It was trained with graphs.control, for an ablation, so it will caption no raw image.")
    local = [key for key in NAMES if Path(encoder_model(card.source.get(key, "?"))).is_dir()]
    for key in local + [WEIGHTS_FILE] * (WEIGHTS_FILE in card.source):
        progress.warn(
            f"{key} names weights on this machine, which the file does not hold. Hand them on too: "
            f"elsewhere, --set {key} names the copy, and capt checks that it is the same."
        )
