"""Captions in JSON Lines, or in one JSON document, whichever of the usual shapes it has."""

import re
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ..dataset import parse_dataset
from ..image_folder import is_image_name
from ..storage.files import is_json_lines, parse_json, parse_json_lines
from .caption_tables import captions_in, table_of_objects
from .captioned import LIST, CaptionedImage, Source, split_named
from .coco import parse_coco
from .columns import BY_FOLDER, ColumnOptions, is_image_column, is_row
from .karpathy import parse_karpathy
from .source_file import SourceFile
from .tables import TextTable

_JSON = re.compile(r"""\s*(?:<|\{\s*(?:["'}/]|\w+\s*:|$)|\[\s*(?:[\[{"'\]]|\d+\s*[,\]](?! ?[^\W\d])|$))""")
_KARPATHYS = {"sentids", "imgid", "cocoid", "sentences"}
_COCO_FIELDS = {"image_column": ["file_name"], "caption_column": ["caption"], "id_column": ["id", "image_id"]}
_KARPATHY_FIELDS = {
    "image_column": ["filename"],
    "caption_column": ["sentences", "raw"],
    "split_column": ["split"],
}


class _Repeating(dict[str, Any]):
    """An object that has a key twice, of which a dictionary keeps only the last."""

    pairs: list[tuple[str, Any]]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        fields = _Repeating(fields)
        fields.pairs = pairs
    if isinstance(fields.get("raw"), str):
        fields.pop("tokens", None)  # They would be half the memory of Karpathy's COCO.
    return fields


def read_json_lines(file: SourceFile) -> Source | None:
    if not is_json_lines(file.text):
        return None
    table = table_of_objects(parse_json_lines(file.text, file.path), file.path, "line")
    return captions_in(table, file.options, "JSON Lines")


def read_json_captions(file: SourceFile) -> Source | None:
    text, path, options = file.text, file.path, file.options
    if not (_JSON.match(text) or (path.suffix.lower() in (".json", ".jsonl") and text.strip())):
        return None

    def standard(
        images: list[CaptionedImage], listed: Any, format: str, fields: dict[str, list[str]]
    ) -> Source:
        """Choices of columns are heeded only if they say what the format says anyway."""
        own = [choice for choice, names in fields.items() if getattr(options, choice) in names]
        return Source(_grouped(images, listed, options, path), format, [*own, "group_by"])

    document = parse_json(text, path, _object)
    match document:
        case {"format": _, "version": _}:
            dataset = parse_dataset(document, path)
            images = list(map(CaptionedImage.of, dataset.entries))
            return Source(images, "capt's own dataset", root=dataset.root)
        case {"annotations": [{"bbox": _} as first, *_]} if "caption" not in first:
            raise InputError(
                f"{path} is a COCO instances file, which holds no captions. Give the captions file."
            )
        case {"images": [{"filename": _} as first, *_] as listed} if first.keys() & _KARPATHYS:
            return standard(parse_karpathy(document, path), listed, "Karpathy JSON", _KARPATHY_FIELDS)
        case {"annotations": _, "images": listed}:
            return standard(parse_coco(document, path), listed, "COCO JSON", _COCO_FIELDS)
        case {"images": [{"id": _, "file_name": _} as one, *_] as listed} if not options.is_header([*one]):
            images = parse_coco({"images": listed, "annotations": []}, path)
            return standard(images, listed, "COCO's list of images", _COCO_FIELDS)
        case list(names) if names and all(type(name) in (str, int) for name in names):
            return Source([CaptionedImage(name, name) for name in dict.fromkeys(map(str, names))], LIST)
    return captions_in(_json_table(document, options, path), options, "JSON")


def _json_table(document: object, options: ColumnOptions, path: Path) -> TextTable:
    """A list of objects, alone or under a key; a single object; or an object from image to captions."""
    if isinstance(document, list):
        return table_of_objects(enumerate(document, 1), path, "entry")
    fields = document if isinstance(document, dict) else {}
    lists = {key: value for key, value in fields.items() if _lists_images(value) and not is_row([key, ""])}
    if len(lists) == 1 and not split_named(*lists):
        return table_of_objects(enumerate(next(iter(lists.values())), 1), path, "entry")
    if lists and all(map(split_named, lists)):
        objects = [{"split": key} | o if isinstance(o, dict) else o for key in lists for o in lists[key]]
        return table_of_objects(enumerate(objects, 1), path, "entry")
    if not lists and options.is_header([*fields]):  # JSON Lines with one line
        return table_of_objects([(1, fields)], path, "line")
    pairs = fields.pairs if isinstance(fields, _Repeating) else list(fields.items())
    by_file = any(map(is_image_name, fields))
    are_ids = any(re.search(r"\d", key) for key in fields) or _maps_to_captions(fields)
    if lists or not (by_file or are_ids):
        raise InputError(
            f"{path} is JSON with neither `images` nor `annotations` as COCO and Karpathy have them. "
            'Give one of those, or a list of objects with "image" and "caption".'
        )
    name = "image" if by_file else "image_id"
    objects = [
        {name: key} | (value if isinstance(value, dict) else {"caption": value}) for key, value in pairs
    ]
    return table_of_objects(enumerate(objects, 1), path, "entry")


def _maps_to_captions(fields: dict[str, Any]) -> bool:
    """Where no key looks like an image's, the values must look like sentences."""
    texts = [text for value in fields.values() for text in (value if isinstance(value, list) else [value])]
    if not all(isinstance(text, str) and not is_image_name(text) for text in texts):
        return False
    return 2 * sum(" " in text or not text.isascii() for text in texts) > len(texts)


def _lists_images(value: object) -> bool:
    match value:
        case [dict(first), *_]:
            return any(map(is_image_column, first))
    return False


def _grouped(
    images: list[CaptionedImage], listed: Any, options: ColumnOptions, path: Path
) -> list[CaptionedImage]:
    """In COCO and Karpathy JSON, a column is a field of each of `images`."""
    if options.group_by in (None, BY_FOLDER):
        return images
    if not any(options.group_by in fields for fields in listed):
        raise InputError(f"{path} has no field `{options.group_by}` in its images. Give --group-by another.")
    for image, fields in zip(images, listed, strict=True):
        value = fields.get(options.group_by)
        image.group = str(value) if isinstance(value, str | int | float) else ""
    return images
