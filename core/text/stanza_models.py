"""Finding, fetching and opening stanza's English models. Importing this loads neither stanza nor torch."""

import hashlib
import io
import json
import os
import pickle
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

import platformdirs
import regex

from ..errors import CaptError, InputError, first_line

PROCESSORS = ("pos", "lemma", "depparse")
"""Captions arrive already cut into tokens, so no tokenizer model is needed."""

_INDEX = "resources.json"


def model_folder(model_dir: Path | None) -> Path:
    """The folder given, else `$STANZA_RESOURCES_DIR`, else where stanza itself downloads to."""
    if chosen := model_dir or os.environ.get("STANZA_RESOURCES_DIR"):
        return Path(chosen).expanduser()
    source = metadata.distribution("stanza").locate_file("stanza/_version.py").read_text()
    version = regex.findall(r"""__resources_version__ = ['"](.+)['"]""", source)[0]
    return platformdirs.user_cache_path("stanza", "StanfordNLP", version) / "resources"


def unusable(folder: Path, cause: str) -> InputError:
    return InputError(
        f"stanza's English model in {folder} cannot be used ({cause}): "
        "run `capt fetch stanza`, or name another folder with --model-dir."
    )


def model_files(model_dir: Path | None, package: str) -> list[Path]:
    """The weight files that a parser would load."""
    return list(_checksums(model_folder(model_dir), package))


def whole_files(model_dir: Path | None, package: str) -> list[Path]:
    """`model_files`, each read through. stanza leaves a download in place even when it finds it damaged."""
    folder = model_folder(model_dir)
    checksums = _checksums(folder, package)
    for file, expected in checksums.items():
        if expected and _md5(file) not in expected:
            raise unusable(folder, f"{file.relative_to(folder)} lacks the checksum that {_INDEX} gives it")
    return list(checksums)


def _md5(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def _checksums(folder: Path, package: str) -> dict[Path, list[str]]:
    """Those that each file may have. The index of a model that somebody has trained may give none."""
    try:
        english = json.loads((folder / _INDEX).read_bytes())["en"]
        models = {model for processor in PROCESSORS for model in _models(english, processor, package)}
        files = {
            folder / "en" / kind / f"{name}.pt": [
                value for key, value in english.get(kind, {}).get(name, {}).items() if key.endswith("md5")
            ]
            for kind, name in sorted(models)
        }
    except OSError as error:
        raise unusable(folder, f"{_INDEX}: {error.strerror}") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise unusable(folder, f"{_INDEX} is damaged") from error
    except KeyError as error:
        raise unusable(folder, f"{_INDEX} lists no English package '{package}'") from error
    for file in files:
        if not file.is_file():
            raise unusable(folder, f"{file.relative_to(folder)} is missing")
    return files


def _models(english: dict[str, Any], processor: str, package: str) -> list[tuple[str, str]]:
    """One processor's model and those that it rests on, each as its kind and name."""
    name = package if package in english[processor] else english["packages"][package][processor]
    needs = english[processor][name].get("dependencies", [])
    return [(processor, name), *((need["model"], need["package"]) for need in needs)]


def fetch_models(model_dir: Path | None, package: str) -> Path:
    """Downloads the tagger, lemmatiser and parser, and returns their folder."""
    import stanza

    folder, processors = model_folder(model_dir), ",".join(PROCESSORS)
    try:
        stanza.download(
            "en", model_dir=str(folder), package=package, processors=processors, logging_level="ERROR"
        )
    except Exception as error:  # The hub's client has errors of its own.
        raise CaptError(
            f"stanza's English model could not be downloaded to {folder} ({first_line(error)}): "
            "check the connection, or copy the folder from another machine and name it with --model-dir."
        ) from error
    whole_files(folder, package)
    return folder


@contextmanager
def loadable_folder(folder: Path, package: str) -> Iterator[Path]:
    """The models in a form that this torch opens.

    stanza saves in torch's old, unzipped format, which recent torch no longer reads with `weights_only`.
    It then gets a temporary copy in the zip format. The user's folder may be read-only, and is left alone.
    """
    import torch

    files = whole_files(folder, package)
    if _torch_reads_old_format() or all(zipfile.is_zipfile(file) for file in files):
        yield folder
        return
    with TemporaryDirectory(prefix="capt-stanza-") as temporary:
        shutil.copyfile(folder / _INDEX, Path(temporary, _INDEX))
        for file in files:
            copy = temporary / file.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if zipfile.is_zipfile(file):
                copy.symlink_to(file.resolve())
            else:
                torch.save(_read_old_format(folder, file), copy)
        yield Path(temporary)


def _torch_reads_old_format() -> bool:
    import torch

    probe = io.BytesIO()
    try:
        torch.save(0, probe, _use_new_zipfile_serialization=False)
        torch.load(io.BytesIO(probe.getvalue()), weights_only=True)
    except (pickle.UnpicklingError, RuntimeError):
        return False
    return True


class _WeightsUnpickler(pickle.Unpickler):
    """Builds tensors and plain containers and nothing else, so that a model file cannot name code to run."""

    ALLOWED = (
        "__builtin__.set",
        "_codecs.encode",
        "collections.Counter",
        "collections.OrderedDict",
        "torch.Size",
        "torch.device",
        "torch._utils._rebuild_parameter",
        "torch._utils._rebuild_tensor_v2",
    )

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in self.ALLOWED:
            raise pickle.UnpicklingError(f"it holds {module}.{name}, which is not weights")
        return super().find_class(module, name)


def _read_old_format(folder: Path, file: Path) -> object:
    import torch

    restricted = ModuleType("weights_pickle")
    vars(restricted).update(
        Unpickler=_WeightsUnpickler,
        load=lambda stream, **options: _WeightsUnpickler(stream, **options).load(),
    )
    try:
        return torch.load(file, map_location="cpu", pickle_module=restricted, weights_only=False)
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise unusable(folder, f"{file.relative_to(folder)}: {first_line(error)}") from error
