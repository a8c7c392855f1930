"""How large a user's files may be. Each limit lies far above real use, and is checked before the work."""

from pathlib import Path

from ..core.errors import InputError

FILE_BYTES = 2 << 30
"""A file that is read whole, or an Excel workbook once unpacked. COCO's largest is under a quarter of it."""
CAPTION_CHARACTERS = 20_000
NAME_CHARACTERS = 1_000
COLUMNS = 1_000
FOLDER_DEPTH = 32
TOML_BYTES = 1 << 20
TOML_DEPTH = 32
FEATURE_VALUES = 1 << 24
"""Regions times width, in one image's imported features. Bottom-up's 100 by 2,048 is an eightieth of it."""
REGIONS = 1_024


def check_name(name: str, path: Path) -> None:
    if len(name) > NAME_CHARACTERS:
        raise InputError(
            f"{path} has an image's name of more than {NAME_CHARACTERS:,} characters, which begins "
            f"{name[:40]!r}. Give the names of files, not their content."
        )


def check_caption(caption: str, image: object, path: Path) -> None:
    if len(caption) > CAPTION_CHARACTERS:
        raise InputError(
            f"{path} gives {image} a caption of {len(caption):,} characters, and the limit is "
            f"{CAPTION_CHARACTERS:,}. Shorten it, or look for a missing quote."
        )
