"""Karpathy's `dataset_coco.json`, `dataset_flickr8k.json` and `dataset_flickr30k.json`."""

from dataclasses import dataclass, field
from pathlib import Path

from ...core.errors import InputError
from ..dataset import Split
from ..image_folder import tidy
from ..storage.record import validated
from .captioned import CaptionedImage, WrittenId, split_named


@dataclass(slots=True)
class _Sentence:
    raw: str | None = None
    tokens: list[str] = field(default_factory=list)


@dataclass(slots=True)
class _Image:
    filename: str
    sentences: list[_Sentence]
    split: str | None = None
    filepath: str = ""
    cocoid: WrittenId | None = None
    imgid: WrittenId | None = None


@dataclass
class _File:
    images: list[_Image]


def parse_karpathy(document: object, path: Path) -> list[CaptionedImage]:
    return [
        CaptionedImage(
            id=next(id for id in (image.cocoid, image.imgid, _file(image)) if id is not None),
            file=_file(image),
            split=_split(image, path),
            captions=[_text(sentence, image, path) for sentence in image.sentences],
        )
        for image in validated(_File, document, path).images
    ]


def _file(image: _Image) -> str:
    return tidy(f"{image.filepath or '.'}/{image.filename}")


def _split(image: _Image, path: Path) -> Split | None:
    split = split_named(image.split or "")
    if image.split and not split:
        raise InputError(
            f"{path}: the split of {image.filename} is {image.split!r}. Write train, val or test."
        )
    return split


def _text(sentence: _Sentence, image: _Image, path: Path) -> str:
    if sentence.raw is None and not sentence.tokens:
        raise InputError(f"{path}: a sentence of {image.filename} has neither `raw` nor `tokens`. Mend it.")
    return " ".join(sentence.tokens) if sentence.raw is None else sentence.raw
