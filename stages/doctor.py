"""`doctor`: what this machine has, what a pipeline lacks, and how to mend that. Nothing here goes online."""

import os
import platform
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module, metadata
from pathlib import Path
from typing import Literal

from ..core.download import Download
from ..core.errors import CaptError, InputError, first_line, listing
from ..core.light import advice_on, lacking_package
from ..core.metrics.java import find_java, run_program
from .families.saved import SavedModel, UntunedModel
from .fetch import needed, spice, stanza
from .settings import Settings
from .trained.compatibility import check_run_settings, checked_extractor
from .trained.inheritance import imported, probes_of
from .trained.starting_point import reused_models
from .workspace import Workspace

LEAST_FREE_BYTES = 10**9
_JAVA_SECONDS = 30

_REINSTALL = "Install capt again in a new virtual environment."


@dataclass(frozen=True)
class Diagnosis:
    name: str
    state: Literal["ok", "optional", "problem"]
    """Both of the last two are lacking, but this pipeline runs without what is optional."""
    detail: str
    fix: str = ""


def examine(open_workspace: Callable[[], Workspace]) -> Iterator[Diagnosis]:
    """Never raises. With settings that cannot be read, the machine is still looked at."""
    opened: list[Workspace] = []
    wanted: dict[str, Download] = {}

    def recipe() -> str:
        opened.append(open_workspace())
        wanted.update({download.name: download for download in needed(opened[0])})
        return f"{opened[0].recipe.source}, in {opened[0].run_dir}"

    yield _check("capt", _versions)
    yield _check("recipe", recipe, fix="Mend the pipeline file, or name another with -c.")
    settings = opened[0].settings if opened else Settings()
    for library in ("torch", "torchvision", "h5py"):
        yield _check(library, partial(_library, library))
    yield from _hardware(settings)

    score = settings.score
    uses_java = score.engine == "pycocoevalcap" or bool({"meteor", "spice"} & set(score.metrics))
    yield _check("java", _java, required=uses_java)
    if settings.files.model:
        yield _check("model", lambda: listing(model.path for model in opened[0].captioners()))
    lacking = False
    others = {download.name: download for download in (stanza(settings.triples), spice(score))}
    for name, download in (wanted | others).items():
        yield (found := _check(name, download.find, required=name in wanted))
        lacking |= found.state == "problem"
    if opened and not lacking and (models := _models_of_images(opened[0])):
        yield _check("weights", partial(_weights, opened[0], models))
    if settings.features.splits_by_ocr or (opened and "labels" in opened[0].needs):
        fix = "Run `pip install --force-reinstall rapidocr onnxruntime`."
        yield _check("OCR", _ocr, required=bool(settings.features.splits_by_ocr), fix=fix)
    fix = "Run `pip install tensorboard` to have training logged for it too."
    yield _check("tensorboard", partial(_library, "tensorboard"), required=False, fix=fix)
    run_dir = opened[0].run_dir if opened else Path("runs")
    yield _check("disk", partial(_room, run_dir, "choose another --run-dir"))
    yield _check("temporary files", lambda: _room(Path(tempfile.gettempdir()), "set TMPDIR"), required=False)


def _check(name: str, look: Callable[[], object], required: bool = True, fix: str = _REINSTALL) -> Diagnosis:
    """capt's own errors carry their way out, and any other gets `fix`."""
    try:
        return Diagnosis(name, "ok", str(look()))
    except Exception as error:  # A broken installation raises nearly anything.
        detail = f"{first_line(error)}."
        if package := lacking_package(error):
            detail, fix = _cause_and_way_out(advice_on(package), fix)
        elif isinstance(error, CaptError):
            detail, fix = _cause_and_way_out(str(error), fix)
    return Diagnosis(name, "problem" if required else "optional", detail, fix)


def _cause_and_way_out(message: str, otherwise: str) -> tuple[str, str]:
    for end, kept in ((". ", "."), ("): ", ").")):
        cause, found, way_out = message.rpartition(end)
        if found:
            return cause + kept, way_out[0].upper() + way_out[1:]
    return message, otherwise


def _versions() -> str:
    system = f"{platform.system()} {platform.machine()}"
    return f"{metadata.version('capt')}, on Python {platform.python_version()} and {system}"


def _library(name: str) -> str:
    return str(import_module(name).__version__)


def _hardware(settings: Settings) -> Iterator[Diagnosis]:
    def device() -> str:
        import torch

        from ..core.hardware import choose_hardware

        chosen = choose_hardware(settings.device, settings.precision).device
        if chosen.type == "cuda":
            free, total = (f"{size / 1e9:.1f}" for size in torch.cuda.mem_get_info(chosen))
            return f"{chosen}, {torch.cuda.get_device_name(chosen)}, {free} of {total} GB free"
        return f"cpu, threads: {torch.get_num_threads()}" if chosen.type == "cpu" else str(chosen)

    def precision() -> str:
        from ..core.hardware import choose_hardware

        native = choose_hardware(settings.device, "auto").bfloat16
        if settings.precision == "bfloat16" and not native:
            raise InputError(
                "This device only emulates bfloat16, which can be hundreds of times slower than float32. "
                'Set precision to "auto".'
            )
        chosen = "bfloat16" if native and settings.precision != "float32" else "float32"
        return f"{chosen}; the device has {'' if native else 'no '}native bfloat16"

    def unused_gpu() -> str:
        import torch

        from ..core.hardware import gpu_fault

        count = torch.cuda.device_count()
        if fault := next(filter(None, (gpu_fault(f"cuda:{index}") for index in range(count))), None):
            raise InputError(fault)
        if not count:
            raise InputError(
                f"NVIDIA's driver is installed, but torch {torch.__version__} finds no GPU. Check "
                "`nvidia-smi` and CUDA_VISIBLE_DEVICES, and install the torch for the driver's CUDA version."
            )
        return f"{count}, with CUDA {torch.version.cuda}"

    yield (found := _check("device", device))
    if found.state == "ok":
        yield _check("precision", precision)
    if shutil.which("nvidia-smi"):
        yield _check("GPUs", unused_gpu, required=False)


def _models_of_images(workspace: Workspace) -> list[SavedModel]:
    """The given models, where this pipeline would extract features for them."""
    extracts = not (workspace.given("features") or workspace.settings.features.imports)
    return [
        model
        for model in reused_models(workspace)
        if extracts and not (imported(model.card) or isinstance(model, UntunedModel))
    ]


def _weights(workspace: Workspace, models: list[SavedModel]) -> str:
    from ..core.hardware import choose_hardware
    from ..core.vision.hub import offline

    if not any(probes_of(model, workspace.path("features")) for model in models):
        check_run_settings(workspace, models)
        return "not compared: the model has been parted from its features, which record them"
    with offline():
        checked_extractor(workspace, models, choose_hardware("cpu", "float32"))
    return "the networks here give the features that the model was trained on"


def _java() -> str:
    java = find_java("Scoring with METEOR or SPICE")
    try:
        return f"{run_program('Java', [java, '-version'], _JAVA_SECONDS).stderr.splitlines()[0]}, at {java}"
    except (CaptError, IndexError):
        raise InputError(f"`{java} -version` does not answer. Install Java again.") from None


def _ocr() -> str:
    from ..core.reading.ocr.labels import LabelReader

    LabelReader()
    return f"rapidocr {metadata.version('rapidocr')}, whose models come with it"


def _room(folder: Path, way_out: str) -> str:
    there = next(place for place in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(place))
    if not (there.is_dir() and os.access(there, os.W_OK)):
        raise InputError(f"{there} is not a folder that may be written. Mend that, or {way_out}.")
    free = shutil.disk_usage(there).free
    if free < LEAST_FREE_BYTES:
        raise InputError(f"Only {free / 1e6:,.0f} MB are free in {there}. Make room, or {way_out}.")
    return f"{free / 1e9:,.1f} GB free in {there}"
