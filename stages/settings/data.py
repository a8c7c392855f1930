"""The settings of a user's images, and of what is extracted from them."""

import codecs
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator
from pydantic import NonNegativeInt as Natural
from pydantic import PositiveInt as Count

from ...artifacts.caption_formats.columns import ColumnOptions
from ...artifacts.dataset import Split
from ...artifacts.storage.record import digest_of
from ...core.pretrained.names import ENCODER_PREFIX, base_of, model_location
from .section import TYPED_NAMES, Location, Locations, Pixels, Section, Share, setting


def _text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError("there is no such encoding. Give a name like cp1252, cp1254 or shift-jis") from None
    return codecs.lookup(name).name


def _with_whole_path(encoder: str) -> str:
    if (base := base_of(encoder)) == "":
        raise ValueError("a model's name on the Hub, or its folder, must follow the colon")
    return ENCODER_PREFIX + model_location(Path(base)).as_posix() if base else encoder


class DataSettings(Section):
    """`capt prepare`: your own captioned images."""

    captions: Location | None = setting(
        None,
        "A table (CSV, TSV, Excel, Parquet), JSON Lines, COCO or Karpathy JSON, a Flickr token file, or a "
        "folder with metadata files, shards or a .txt for each image. Unset: the folder of images.",
    )
    images: Location | None = setting(None, "The folder that holds the images. Unset: the captions' folder.")
    train: Location | None = setting(
        None, "The training images: a file name or id on each line, or a file or folder like `captions`."
    )
    val: Location | None = setting(None, "The validation images, likewise.")
    test: Location | None = setting(None, "The test images, likewise. They need no captions.")
    image_column: str | None = setting(None, "The column of file names, if its name is not a usual one.")
    caption_column: str | None = setting(None, "The column of captions, likewise.")
    id_column: str | None = setting(None, "The column of image ids. With none, the file name is the id.")
    split_column: str | None = setting(None, "The column that says train, val or test.")
    language: str | None = setting(
        None, 'The code of the captions to take, such as "de", if there are several.'
    )
    sheet: str | None = setting(None, "The sheet to read, of a workbook with captions on several.")
    encoding: Annotated[str, AfterValidator(_text_encoding)] | None = setting(
        None, 'That of your text files that are not UTF-8 and have no byte-order mark, such as "cp1252".'
    )
    group_by: str | None = setting(
        None, 'Images with one value in this column share a split. "folder" groups by folder.'
    )
    boxes: Location | None = setting(None, 'A COCO instances file, for features.boxes = "dataset".')
    held_out: Annotated[float, Field(ge=0, lt=0.5)] = setting(
        0.1, "The share of images for validation, and again for test, where no split is given."
    )
    split_seed: Natural = setting(0, "Decides which images those are.")

    def uniform(self, key: str) -> float:
        """A number from 0 to 1 that depends only on the key and the seed."""
        return int(digest_of([self.split_seed, key])[:12], 16) / 16**12

    def drawn_split(self, key: str) -> Split:
        uniform = self.uniform(key)
        return "test" if uniform < self.held_out else "val" if uniform < 2 * self.held_out else "train"

    @property
    def sources(self) -> dict[str, Path]:
        """The files and folders that say which images there are, by their keys."""
        named = {key: path for key in ("captions", "train", "val", "test") if (path := getattr(self, key))}
        return named or ({"images": self.images} if self.images else {})

    @property
    def options(self) -> ColumnOptions:
        return ColumnOptions(*(getattr(self, name) for name in ColumnOptions._fields))


class FeatureSettings(Section):
    """`capt extract-features`: the regions of each image."""

    boxes: Literal["detr", "faster-rcnn", "dataset", "grid", "encoder"] = setting(
        "detr",
        'Where boxes come from: "detr", "faster-rcnn", "dataset", "grid", or the "encoder" itself.',
    )
    encoder: Annotated[str, AfterValidator(_with_whole_path)] = setting(
        "detector",
        'What describes them: "detector" (its own backbone), a timm model such as "resnet50.a1_in1k", '
        'a vision model of transformers such as "transformers:facebook/dinov2-small", '
        'CLIP or SigLIP with its embedding of the whole image as "contrastive:NAME", '
        'a captioner\'s image tokens as "pretrained:NAME", a chart\'s marks as "reader:marks", '
        'with no weights "pixels" or a histogram of "colours", or a plug-in, as "name:argument".',
    )
    detr_model: str = setting("facebook/detr-resnet-50", "DETR's name on the Hugging Face hub, or a folder.")
    faster_rcnn_weights: Location | None = setting(
        None, "A state dict of torchvision's fasterrcnn_resnet50_fpn_v2, in place of its published one."
    )
    detector_size: Pixels = setting(800, "The detector sees about this many pixels squared.")
    encoder_size: Pixels = setting(224, "Any other encoder sees a square with this side.")
    min_regions: Count = setting(10, "A detector gives at least this many regions, however unsure it is,")
    max_regions: Count = setting(100, "and at most this many.")
    confidence: Share = setting(0.2, "Between those two numbers, keep the boxes that are this sure.")
    overlap: Share = setting(0.6, "Of two boxes of one class with a higher IoU, the surer one is kept.")
    grid: Count = setting(7, 'The cells on each side, with boxes = "grid".')
    whole_image: bool = setting(False, "Add one region that is the whole image.")
    pool: Count = setting(1, "A region is pooled to this many cells a side, which are laid end to end.")
    map_size: Count = setting(7, "The side of the stored feature map, from which union boxes are pooled.")
    labels: Literal["dataset", "ocr"] = setting(
        "dataset", 'Where a chart\'s labels come from: the "dataset", or "ocr", which reads the picture.'
    )
    ocr_splits: Annotated[list[Literal["train", "val", "test"]], TYPED_NAMES] = setting(
        ["train", "val", "test"], "The splits that OCR reads. The others keep the dataset's labels."
    )
    batch_size: Count = setting(8, "Images in one pass of the networks.")
    imports: Locations = setting(
        [],
        "Features made elsewhere, in place of extracting any: bottom-up TSV files, folders of .npy or .npz "
        "files, or Meshed-Memory's HDF5.",
    )
    match: Literal["auto", "id", "file"] = setting(
        "auto", 'Whether imported rows are named after the "id" or the "file". "auto": whichever fits more.'
    )
    skip_damaged: bool = setting(
        False, "Import the rest when a row is damaged, or repeated with other values."
    )
    strict: bool = setting(False, "Fail on a damaged or missing image, instead of leaving it out.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.encoder == "detector" and self.boxes not in ("detr", "faster-rcnn"):
            raise ValueError(f'boxes = "{self.boxes}" has no detector, so name an encoder')
        if self.imports and self.labels == "ocr":
            raise ValueError('labels = "ocr" reads images, and imported features have none')
        if self.min_regions > self.max_regions:
            raise ValueError("min_regions is above max_regions")
        return self

    @property
    def splits_by_ocr(self) -> list[str]:
        return sorted(set(self.ocr_splits)) if self.labels == "ocr" else []
