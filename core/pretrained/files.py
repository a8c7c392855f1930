"""Where a pretrained model's files are, and whether they are the same as before. Nothing here needs torch.

A model is always loaded from a folder, so transformers never goes online, and never to another revision.
"""

import hashlib
import json
from pathlib import Path

from ..errors import InputError, first_line, listing
from ..vision.hub import NotLoaded
from .names import ENCODER_PREFIX, cached_folder

WEIGHTS_KEY = "features.weights"
_SMALL_FILES = ["*.json", "*.jinja", "*.txt", "*.model"]
_SETTINGS_FILES = ["config.json", "*processor_config.json", "tokenizer_config.json", "chat_template.*"]
_WEIGHTS = "model*.safetensors"
_SAMPLED_BYTES = 1024


class Unfit(InputError):
    def __init__(self, name: str, reason: str, way_out: str = "Choose another model") -> None:
        super().__init__(f"capt cannot use the model {name}: {reason}. {way_out}.")


def is_here(name: str) -> bool:
    return _local_folder(name) is not None


def folder_of(name: str) -> Path:
    """The model's own folder, or its place in the Hub's cache, to which it is downloaded if need be."""
    if folder := _local_folder(name):
        return folder
    if Path(name).is_absolute() and Path(name).is_dir():
        lacking = listing(file.name for file in _needed(name, Path(name)) if not file.is_file())
        raise NotLoaded(f"The model {name} lacks {lacking}. Save it whole, with weights in safetensors.")
    if Path(name).is_absolute():
        raise NotLoaded(
            f"The model {name} is gone. If it has moved, give --set features.encoder=pretrained:DIR."
        )
    check_architecture(name, _download(name, _SMALL_FILES))  # before the wait for its weights
    _download(name, [_WEIGHTS])
    if folder := _local_folder(name):
        return folder
    raise Unfit(name, "it lacks a tokenizer, or weights in safetensors")


def _local_folder(name: str) -> Path | None:
    folder = Path(name) if Path(name).is_absolute() else cached_folder(name)
    return folder if folder and all(file.is_file() for file in _needed(name, folder)) else None


def _needed(name: str, folder: Path) -> list[Path]:
    return [folder / "config.json", folder / "tokenizer_config.json", *_weight_files(name, folder)]


def _weight_files(name: str, folder: Path) -> list[Path]:
    index = folder / "model.safetensors.index.json"
    shards = _json(name, index).get("weight_map", {}).values() if index.is_file() else ()
    return [folder / shard for shard in sorted(set(shards)) or ["model.safetensors"]]


def _download(name: str, patterns: list[str]) -> Path:
    from huggingface_hub import constants, model_info, snapshot_download
    from huggingface_hub.errors import RepositoryNotFoundError

    try:
        # A download's own first request has no time limit, and a firewall may drop it without a word.
        model_info(name, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        return Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns="*/*"))
    except RepositoryNotFoundError as error:
        raise NotLoaded(
            f"{name} is no file or folder here, and the Hugging Face Hub gives no model of that name "
            f"({first_line(error)}). Check the name. A gated model needs `hf auth login`."
        ) from error
    except Exception as error:  # The client has many ways to say that there is no network.
        raise NotLoaded(
            f"The model {name} is not in {constants.HF_HUB_CACHE}, and could not be downloaded "
            f"({first_line(error)}). Check the name, and with a network run `capt fetch --model {name}`."
        ) from error


def check_architecture(name: str, folder: Path) -> None:
    from transformers import CONFIG_MAPPING
    from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

    config = _json(name, folder / "config.json")
    kind = str(config.get("model_type"))
    if kind not in CONFIG_MAPPING and "auto_map" in config:
        raise Unfit(name, "it needs code of its own, which capt never runs")
    if kind not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES:
        raise Unfit(name, f"its type, {kind}, is no image-text-to-text model of this version of transformers")
    if "quantization_config" in config:
        raise Unfit(name, "its weights are quantised")


def weights_digest(name: str) -> str:
    """From the first bytes of every tensor, so that it takes no time, whatever the names and the shards."""
    samples = []
    for path in _weight_files(name, folder_of(name)):
        try:
            with path.open("rb") as file:
                header = json.loads(file.read(min(int.from_bytes(file.read(8), "little"), 1 << 27)))
                header.pop("__metadata__", None)
                start = file.tell()
                for begin, end in (tensor["data_offsets"] for tensor in header.values()):
                    file.seek(start + begin)
                    samples.append(file.read(min(end - begin, _SAMPLED_BYTES)))
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            raise NotLoaded(f"{path} is damaged, or no safetensors file. Get it again.") from None
    return hashlib.sha256(b"".join(sorted(samples))).hexdigest()[:16]


def token_source(name: str) -> dict[str, str | None]:
    """What its image tokens depend on. The digest is None for as long as the model is not here.

    A name is not enough: a folder may be saved over, and another program may fetch a newer revision.
    """
    digest = None
    if folder := _local_folder(name):
        files = [file for pattern in _SETTINGS_FILES for file in sorted(folder.glob(pattern))]
        parts = [weights_digest(name).encode(), *(file.read_bytes() for file in files)]
        digest = hashlib.sha256(b"".join(parts)).hexdigest()[:16]
    return {"features.boxes": "encoder", "features.encoder": ENCODER_PREFIX + name, WEIGHTS_KEY: digest}


def revision_of(name: str) -> str | None:
    """The commit on the Hub, by which the same files can be had when the name has come to mean others."""
    return None if Path(name).is_absolute() else folder_of(name).name


def _json(name: str, path: Path) -> dict[str, dict[str, str]]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise NotLoaded(f"{path.name} of the model {name} cannot be read ({first_line(error)}).") from None
