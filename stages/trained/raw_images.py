"""The road from an image file to what a model reads, with no artifact on the way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...artifacts.dataset import Box
from ...core.errors import InputError
from ...core.hardware import Hardware
from ...core.vision.extractor import grid_boxes
from ...core.vision.regions import Picture, Regions
from ..caption_io.image_files import GivenBoxes
from ..extract_features.extractors import FeatureExtractor
from ..extract_features.work import label_reader
from ..families.saved import SavedModel
from ..workspace import Workspace
from .compatibility import check_takes_images, checked_extractor


class Decoded(NamedTuple):
    data: bytes
    picture: Picture


@dataclass(frozen=True)
class ImageProcessor:
    """Extraction as the model's training had it."""

    extractor: FeatureExtractor
    boxes_of: Callable[[bytes], Sequence[Box]]
    labels_of: Callable[[bytes], Sequence[str]]

    @classmethod
    def of(cls, workspace: Workspace, models: list[SavedModel], hardware: Hardware) -> "ImageProcessor":
        for model in models:
            check_takes_images(model)
            if "charts" in model.spec.needs:
                raise InputError(
                    f"{model.path} is a blind control, which needs a chart's type and sees no picture. "
                    "Use `capt decode`, or another model."
                )
        boxes_of = _box_source(workspace, models[0])
        extractor = checked_extractor(workspace, models, hardware)
        labelled = any("labels" in model.spec.needs for model in models)
        return cls(extractor, boxes_of, label_reader() if labelled else lambda data: ())

    def decode(self, data: bytes) -> Decoded:
        """The part that workers do. It raises `UnreadableImage`."""
        return Decoded(data, self.extractor.decode(data, ())._replace(boxes=self.boxes_of(data)))

    def __call__(self, images: Sequence[Decoded]) -> list[Regions]:
        regions = self.extractor([image.picture for image in images])
        return [
            r._replace(labels=self.labels_of(image.data)) for r, image in zip(regions, images, strict=True)
        ]


def _box_source(workspace: Workspace, model: SavedModel) -> Callable[[bytes], Sequence[Box]]:
    settings, dataset = workspace.settings.features, workspace.path("dataset")
    if settings.boxes != "dataset":
        boxes = grid_boxes(settings.grid) if settings.boxes == "grid" else []
        return lambda data: boxes
    if not workspace.given("dataset") and not dataset.exists():
        raise InputError(
            f"{model.path} was trained on given boxes, and finds none in a raw image. Name a dataset.json "
            "that has these images' boxes with --dataset, or train on a detector's boxes or a grid."
        )
    return GivenBoxes(workspace.dataset(), dataset)
