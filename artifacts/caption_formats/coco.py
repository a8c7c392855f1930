"""COCO's annotation files: captions, and instances for their boxes."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import FiniteFloat, PositiveFloat

from ...core.errors import InputError, listing
from ..dataset import Box, check_distinct
from ..image_folder import tidy
from ..storage.files import parse_json, read_users_text
from ..storage.record import validated
from .captioned import CaptionedImage, WrittenId


@dataclass(slots=True)
class _CocoImage:
    id: WrittenId
    file_name: str = ""


@dataclass(slots=True)
class _Caption:
    image_id: WrittenId
    caption: str
    is_rejected: bool | None = None
    is_precanned: bool | None = None


@dataclass
class _Captions:
    annotations: list[_Caption]
    images: list[_CocoImage] = field(default_factory=list)


def parse_coco(document: object, path: Path) -> list[CaptionedImage]:
    file = validated(_Captions, document, path)
    # AI Challenger lists an image again for each of its captions.
    check_distinct([id for id, _ in dict.fromkeys((str(i.id), i.file_name) for i in file.images)], path)
    listed = file.images or [_CocoImage(caption.image_id) for caption in file.annotations]
    images = {str(image.id): CaptionedImage(image.id, tidy(image.file_name)) for image in listed}
    if unknown := {str(caption.image_id) for caption in file.annotations} - images.keys():
        raise InputError(
            f"{path} has captions of images that it does not list: {listing(sorted(unknown))}. "
            "Add them to `images`, or remove their captions."
        )
    for caption in file.annotations:
        image = images[str(caption.image_id)]
        if caption.is_rejected or caption.is_precanned:
            image.flagged += 1
        else:
            image.captions.append(caption.caption)
    return list(images.values())


@dataclass(slots=True)
class _Size:
    id: WrittenId
    width: PositiveFloat
    height: PositiveFloat


@dataclass(slots=True)
class _Instance:
    image_id: WrittenId
    category_id: int
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


@dataclass(slots=True)
class _Category:
    id: int
    name: str


@dataclass
class _Instances:
    images: list[_Size]
    annotations: list[_Instance]
    categories: list[_Category]


def read_boxes(path: Path, encoding: str | None = None) -> dict[str, list[Box]]:
    """Each image's boxes in an instances file, by its id as text."""
    file = validated(_Instances, parse_json(read_users_text(path, encoding), path), path)
    sizes = {str(image.id): (image.width, image.height) for image in file.images}
    classes = {category.id: category.name.strip() for category in file.categories}
    boxes: dict[str, list[Box]] = {id: [] for id in sizes}
    for number, instance in enumerate(file.annotations):
        id = str(instance.image_id)
        if id not in sizes or instance.category_id not in classes:
            raise InputError(
                f"{path}, at annotations[{number}]: its image or category is not listed. Mend it."
            )
        (x, y, across, down), (width, height) = instance.bbox, sizes[id]
        left, right = sorted([_share(x, width), _share(x + across, width)])
        top, bottom = sorted([_share(y, height), _share(y + down, height)])
        boxes[id].append((left, top, right, bottom, classes[instance.category_id]))
    return boxes


def _share(pixels: float, whole: float) -> float:
    return round(min(max(pixels / whole, 0.0), 1.0), 5)
