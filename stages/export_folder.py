"""`export` for a tuned pretrained model: a folder that plain transformers loads."""

import shutil
import tempfile
from contextlib import suppress
from importlib import resources
from itertools import count
from pathlib import Path
from typing import Any, Literal

from ..artifacts.checkpoints import ExportMetadata, open_captioner, write_export
from ..artifacts.storage.files import file_lock, read_json
from ..core.errors import InputError
from ..core.pretrained.names import OWN_FILE
from ..core.progress import Progress
from ..core.training.state import best_epoch
from .families.base import ModelSpec
from .families.saved import SavedModel
from .settings import Settings

FolderFormat = Literal["adapter", "merged"]

_OF_FILES = {".bin", ".ckpt", ".gguf", ".json", ".onnx", ".pt", ".pth", ".safetensors", ".tar", ".gz", ".zip"}
_MARKS = {"adapter": "adapter_config.json", "merged": "config.json"}


def is_exported(
    folder: Path, format: FolderFormat, model: SavedModel, wrapping: ExportMetadata, base: str
) -> bool:
    with suppress(InputError):
        there = open_captioner(folder / OWN_FILE)
        same = (there.record.digest, there.card, there.exported) == (
            model.record.digest,
            model.card,
            wrapping,
        )
        config = read_json(folder / _MARKS[format])
        return (
            same and config.get("base_model_name_or_path", base) == base and any(folder.glob("*.safetensors"))
        )
    return False


def check_folder(folder: Path, format: FolderFormat, spec: ModelSpec) -> None:
    if spec.family.name != "pretrained":
        raise InputError("Only a tuned pretrained model makes a folder. Leave out --format.")
    if format == "adapter" and not spec.config.lora_rank:
        raise InputError("This model has no LoRA weights, so it makes no adapter. Give --format merged.")
    if folder.suffix.lower() in _OF_FILES:
        raise InputError(
            f"{folder} looks like a file, and this writes a folder. Give --out no suffix, or .h5."
        )
    if any(path.resolve().is_relative_to(folder.resolve()) for path in (Path(), Path(spec.config.base))):
        raise InputError(f"{folder} holds the working directory or the base model. Give another --out.")
    if folder.exists() and not (folder / OWN_FILE).is_file() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists, and `capt export` did not write it. Give another --out.")


def export_folder(
    folder: Path,
    format: FolderFormat,
    model: SavedModel,
    spec: ModelSpec,
    settings: Settings,
    wrapping: ExportMetadata,
    progress: Progress,
) -> None:
    """The folder appears whole. An earlier one is set aside, since its owner may have added to it."""
    from ..core.pretrained.export import save_pretrained

    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with (
        file_lock(folder, "capt export"),
        tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}.") as temporary,
    ):
        (new := Path(temporary, "model")).mkdir()
        save_pretrained(new, spec.config, model.weights(), _generation(spec, settings), format == "merged")
        (new / "README.md").write_text(_card(model, spec, format == "merged"), encoding="utf-8")
        write_export(new / OWN_FILE, model, None, wrapping, keep_previous=False)
        for file in new.iterdir():  # safetensors would let only their owner read them
            shutil.copymode(new / "README.md", file)
        if (folder / OWN_FILE).exists():
            names = (folder.with_name(f"{folder.name}.previous-{number}") for number in count(1))
            progress.note(f"{folder} is kept as {folder.rename(next(n for n in names if not n.exists()))}.")
        new.rename(folder)


def _generation(spec: ModelSpec, settings: Settings) -> dict[str, Any]:
    """capt's search, in the words of transformers."""
    decode, tokenizer = settings.decode, spec.tokenizer
    beams = {"num_beams": decode.beam, "length_penalty": decode.length_penalty} if decode.beam > 1 else {}
    return beams | {
        "no_repeat_ngram_size": decode.no_repeat,
        "min_new_tokens": 1,
        "max_new_tokens": tokenizer.max_length,
        "eos_token_id": tokenizer.eos,
        "suppress_tokens": list(tokenizer.banned),
        "do_sample": False,
        "repetition_penalty": 1.0,
        **dict.fromkeys(["temperature", "top_p", "top_k"]),
    }


def _card(model: SavedModel, spec: ModelSpec, merged: bool) -> str:
    from jinja2 import Environment

    from ..core.pretrained.chat import chat_of

    config, chat = spec.config, chat_of(spec.config.base)
    text = chat.text(config.prompt)
    template = (resources.files("capt.artifacts") / "templates/model_card.md").read_text(encoding="utf-8")
    return (
        Environment(keep_trailing_newline=True)
        .from_string(template)
        .render(
            config=config,
            base=config.base if config.base_revision else Path(config.base).name,
            merged=merged,
            text=repr(text),
            options=", ".join(f"{key}={value!r}" for key, value in chat.options(text).items()),
            self_critical="xe" in model.record.inputs,
            best=best_epoch(model.card.history),
        )
    )
