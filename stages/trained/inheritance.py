"""What a run takes from a model that it is given: the settings that it needs, and its detector."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...artifacts.captions import read_captions_record
from ...artifacts.checkpoints import (
    CaptionerMetadata,
    Checkpoint,
    DetectorMetadata,
    open_detector,
)
from ...artifacts.feature_formats.imported import IMPORTED
from ...artifacts.features import FEATURES
from ...artifacts.graphs import GRAPHS
from ...artifacts.networks import Probes, read_probes
from ...artifacts.run_file import read_run_file
from ...artifacts.storage import hdf5
from ...artifacts.storage.guard import previous
from ...core.errors import InputError
from ...core.pretrained.names import is_hub_name
from ...core.training.state import best_epoch
from ..families.saved import SavedModel, UntunedModel, open_model
from ..settings import Settings
from ..settings.configuration import Recipe, find_recipe, resolve, setting_fields

if TYPE_CHECKING:
    from ..workspace import Workspace

Values = dict[str, Any]

MODELS = "a file from `capt export`, a run directory, or a pretrained model's folder or `owner/name`"
WEIGHTS_FILE = "features.faster_rcnn_weights"
"""In a source this is the file's digest, and not its path."""


def imported(card: CaptionerMetadata) -> bool:
    return bool(card.source["features.boxes"] == IMPORTED)


def is_preferred(tuned: SavedModel, xe: SavedModel) -> bool:
    """Whether a run stands for its self-critical model, and not for its cross-entropy one."""
    if tuned.record.inputs["xe"] != xe.record.digest:
        return tuned.card.succeeds == xe.record.digest
    # In version 1 the start did not compete, so the tuned model may be the worse of the two.
    after, before = (best_epoch(model.card.history).validation for model in (tuned, xe))
    same_test = all(
        tuned.record.inputs.get(n) == xe.record.inputs.get(n) for n in ("dataset.val", "features.val")
    )
    return not (
        tuned.record.version == 1 and same_test and "reward" not in after and after["CIDEr"] < before["CIDEr"]
    )


def inherited_settings(workspace: "Workspace", chosen: Values) -> Settings:
    """Those of the model that is reused rank above the recipe's, and below those `chosen`."""
    files, named = workspace.settings.files, workspace.settings.files.init_from
    if named and "files.init_from" in workspace.newly_set:
        if files.model:
            raise InputError(
                "--model skips training, and --init-from asks for it. Give only one, "
                "or --unset files.model if the run remembers it."
            )
        if named.resolve() == previous(workspace.path("init")).resolve():
            raise InputError(f"{named} is where the run will put its present start. Copy it elsewhere first.")
        if not (named.exists() or is_hub_name(named)):
            raise InputError(f"{named} does not exist. Name {MODELS}.")
        # A slip must not pass for a vanished file.
        workspace.load(workspace.models_at(named)[0], open_model)
    if not (sources := files.model[:1] or ([named, workspace.path("init")] if named else [])):
        return workspace.settings
    for source in sources:
        with suppress(InputError):
            model = workspace.load(workspace.models_at(source)[0], open_model)
            break
    else:
        in_use = settings_in_use(
            workspace.path("features"), workspace.path("graphs"), workspace.path("captions")
        )
        return resolve(workspace.recipe, in_use | chosen)
    defaults = default_settings(model, has_labels=not workspace.settings.data.sources)
    binding = binding_settings(model, tuning=not files.model)
    inherited = {key: defaults[key] for key in defaults.keys() - workspace.recipe.values().keys()} | binding
    if files.model and not model.exported:
        inherited |= _search_of(workspace, source if source.is_dir() else source.parent)
    return resolve(workspace.recipe, inherited | chosen)


def _search_of(workspace: "Workspace", run_dir: Path) -> dict[str, Any]:
    """How another run decodes with its model: what it was told, and its recipe's where ours is silent."""
    if run_dir.resolve() == workspace.run_dir.resolve() or not (run := read_run_file(run_dir)):
        return {}
    other = resolve(Recipe(run.recipe, run.recipe_text, run.defaults), run.overrides)
    search = other.flat("decode", "split", "ids", "batch_size")
    return {
        key: search[key] for key in search if key in run.overrides or key not in workspace.recipe.values()
    }


def binding_settings(model: SavedModel, tuning: bool) -> Values:
    """These take the place of the recipe's."""
    card = model.card
    values = model.spec.settings()
    if tuning and isinstance(model, UntunedModel):
        values = {"model.family": model.spec.family.name}
    if "graphs" in model.spec.needs:
        graphs = {key: field.default for key, field in setting_fields().items() if key.startswith("graphs.")}
        values |= graphs | _settings(card.graph_source)
        if tuning:
            del values["graphs.control"]  # Nobody is to train on other images' predicates without asking.
    with suppress(InputError):
        if tuning and (detector := detector_of(model)):
            values["mil.width"] = detector.card.shape.width
    return values if imported(card) else values | _settings(card.source)


def default_settings(model: SavedModel, has_labels: bool) -> Values:
    """These hold where the recipe is silent."""
    values: Values = {}
    if "labels" in model.spec.needs and not has_labels:
        values["features.labels"] = "ocr"
    settings = _settings(model.exported.settings if model.exported else {})
    return values | {key: value for key, value in settings.items() if key.startswith("decode.")}


def recipe_for_own_data(model: SavedModel | None) -> tuple[Recipe, Values]:
    """For when none is named. It is only a guess, so the model's own settings come along to overrule it."""
    if model is None:
        return find_recipe("photos"), {}
    recipe = find_recipe(model.spec.family.recipe(model.spec.config, model.card.source))
    said, own = recipe.values(), default_settings(model, has_labels=True)
    return recipe, {key: value for key, value in own.items() if said.get(key, value) != value}


def settings_in_use(features: Path, graphs: Path, captions: Path) -> Values:
    """For when the model has vanished, which must not make stale what was made for it."""
    values: Values = {}
    for path, format in ((features, FEATURES), (graphs, GRAPHS)):
        with suppress(InputError):
            values |= _settings(hdf5.read_head(path, format)[0].settings)
    values = {} if values.get("features.boxes") == IMPORTED else values
    with suppress(InputError):
        values |= {
            k: v for k, v in read_captions_record(captions).settings.items() if k.startswith("decode.")
        }
    return values


def _settings(values: Values) -> Values:
    return {key: value for key, value in values.items() if key in setting_fields() and key != WEIGHTS_FILE}


def probes_of(model: SavedModel, *features: Path) -> Probes:
    """As exported, or else as recorded with features of the model's kind. Empty where nothing is known."""
    if model.exported:
        return model.exported.probes
    known = (
        read_probes(path, model.card.source) for path in [model.path.with_name("features.h5"), *features]
    )
    return next(filter(None, known), {})


def detector_of(model: SavedModel, elsewhere: Iterable[Path] = ()) -> Checkpoint[DetectorMetadata] | None:
    """The very one that built the model's graphs. None for a model that reads no graph."""
    if "graphs" not in model.spec.needs:
        return None
    beside = model.path.with_name("mil.h5")
    for path in [model.path, *elsewhere, beside, previous(beside), *_borrowed(model.path.parent)]:
        with suppress(InputError):
            if (detector := open_detector(path)).record.digest == model.card.graph_source["mil"]:
                return detector
    raise InputError(
        f"{model.path} needs the detector that built its graphs, and {beside} is "
        f"{'another' if beside.exists() else 'missing'}. Name it with --mil, or use an exported model."
    )


def _borrowed(run_dir: Path) -> list[Path]:
    """Where the detector is, if the run took it or its graphs from another."""
    with suppress(InputError):
        if run := read_run_file(run_dir):
            mil, graphs = (run.overrides.get(f"files.{name}") for name in ("mil", "graphs"))
            return [Path(mil)] if mil else [Path(graphs).with_name("mil.h5")] if graphs else []
    return []
