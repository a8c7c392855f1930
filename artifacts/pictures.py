"""A generated chart's PNG, which says what it was drawn from and where its labels are."""

import json
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from ..core.vision.scenes import SIDE
from .dataset import Box
from .storage.files import atomic
from .storage.record import Format

_CHUNK = "capt"


def _is_drawn(path: Path, head: bytes) -> bool:
    """A chart has our chunk, and a scene is known by its size."""
    is_scene = path.name.startswith("scene-") and head[12:24] == b"IHDR" + 2 * SIDE.to_bytes(4)
    return head.startswith(b"\x89PNG") and (is_scene or f"tEXt{_CHUNK}\0".encode() in head[:256])


PICTURE = Format("capt.picture", 1, "synthesize", (".png",), _is_drawn)


def write_picture(path: Path, image: Image.Image, key: str, boxes: list[Box]) -> None:
    notes = PngInfo()
    notes.add_text(_CHUNK, json.dumps({"key": key, "boxes": boxes}))
    with atomic(path, PICTURE) as temporary:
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
