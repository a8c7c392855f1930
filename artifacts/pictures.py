"""A generated chart's PNG, which says what it was drawn from and where its labels are."""

import json
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from .dataset import Box
from .files import atomic

_CHUNK = "capt"


def write_picture(path: Path, image: Image.Image, key: str, boxes: list[Box]) -> None:
    notes = PngInfo()
    notes.add_text(_CHUNK, json.dumps({"key": key, "boxes": boxes}))
    with atomic(path) as temporary:
        image.save(temporary, "PNG", pnginfo=notes, compress_level=1)


def is_whole(path: Path) -> bool:
    try:
        with Image.open(path, formats=["PNG"]) as image:
            image.verify()
    except (OSError, SyntaxError, ValueError):
        return False
    return True


def read_label_boxes(path: Path, key: str) -> list[Box] | None:
    """None unless the picture is there, is whole, and was written with this key."""
    try:
        with Image.open(path, formats=["PNG"]) as image:
            notes = json.loads(image.info[_CHUNK])
            image.verify()  # Checks each chunk's sum, and decodes nothing.
        return [tuple(box) for box in notes["boxes"]] if notes["key"] == key else None
    except (OSError, SyntaxError, KeyError, ValueError):
        return None
