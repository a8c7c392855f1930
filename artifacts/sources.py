"""Reads captions in any format that capt knows, telling which it is from the content."""

from pathlib import Path

from ..core.errors import InputError
from .captioned import CaptionedImage
from .coco import parse_coco
from .dataset import check_distinct, parse_dataset
from .files import parse_json, read_text
from .flickr import parse_tokens
from .karpathy import parse_karpathy


def read_captions(path: Path) -> list[CaptionedImage]:
    text = read_text(path)
    if text.lstrip().startswith(("{", "[", "<")):
        images = _from_json(parse_json(text, path), path)
    else:
        images = parse_tokens(text, path)
    if not images:
        raise InputError(f"{path} holds no images. Check that it is the file of captions.")
    check_distinct([str(image.id) for image in images], path)
    return images


def _from_json(document: object, path: Path) -> list[CaptionedImage]:
    match document:
        case {"format": _, "version": _}:
            entries = parse_dataset(document, path).entries
            return [CaptionedImage(e.id, e.file, e.split, e.captions, e.chart) for e in entries]
        case {"annotations": [{"bbox": _} as first, *_]} if "caption" not in first:
            raise InputError(
                f"{path} is a COCO instances file, which holds no captions. Give the captions file."
            )
        case {"annotations": _}:
            return parse_coco(document, path)
        case {"images": _}:
            return parse_karpathy(document, path)
    raise InputError(
        f"{path} is JSON with neither `images` nor `annotations`. "
        "Give Karpathy JSON, COCO JSON or a Flickr token file."
    )
