"""A pretrained model goes by its name on the Hub, or by the absolute path of its folder."""

import re
from contextlib import suppress
from pathlib import Path

DEFAULT_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
CLIP, SIGLIP, ROBERTA = (
    "openai/clip-vit-base-patch32",
    "google/siglip-base-patch16-224",
    "FacebookAI/roberta-large",
)
"""Those of the metrics. The first and the last are their papers'."""
ENCODER_PREFIX = "pretrained:"
CONTRASTIVE_PREFIX = "contrastive:"
TRANSFORMERS_PREFIXES = ("transformers:", CONTRASTIVE_PREFIX)
"""Of the encoders that transformers loads."""
OWN_FILE = "capt.h5"
"""In an exported folder: the model as capt has it, with its prompt, its search and its past."""


def is_hub_name(path: Path) -> bool:
    """`owner/name`, unless it looks like a slip in the path of a run or a checkpoint."""
    return (
        re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", path.as_posix(), re.ASCII) is not None
        and path.suffix != ".h5"
        and path.parts[0] != "runs"
        and not path.exists()
        and (not path.parent.is_dir() or _is_known(path.as_posix()))
    )


def _is_known(name: str) -> bool:
    return name == DEFAULT_MODEL or cached_folder(name) is not None


def cached_folder(name: str) -> Path | None:
    """Where the Hub's client has put the model. The light install has no client, and so no models."""
    with suppress(ModuleNotFoundError, ValueError):  # The second is for a name that the Hub does not allow.
        from huggingface_hub import try_to_load_from_cache

        if isinstance(config := try_to_load_from_cache(name, "config.json"), str):
            return Path(config).parent
    return None


def is_pretrained(path: Path) -> bool:
    return is_hub_name(path) or ((path / "config.json").is_file() and not (path / "run.json").exists())


def model_location(path: Path) -> Path:
    """One that holds in any working directory."""
    return path if is_hub_name(path) else path.expanduser().absolute()


def encoder_model(encoder: str) -> str:
    """The name or folder in `features.encoder`. timm's own prefixes are part of its names."""
    return (
        encoder.partition(":")[2] if encoder.startswith((ENCODER_PREFIX, *TRANSFORMERS_PREFIXES)) else encoder
    )


def base_of(encoder: str) -> str | None:
    """The model whose image tokens `features.encoder` names, if it names any."""
    return encoder.removeprefix(ENCODER_PREFIX) if encoder.startswith(ENCODER_PREFIX) else None
