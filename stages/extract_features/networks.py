"""The built-in extractor: boxes from a detector, a grid or the dataset, pooled from a feature map."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...core.download import Download
from ...core.pretrained.names import encoder_model
from ...core.progress import Progress
from ...core.vision.hub import absent, from_hub
from ...core.vision.regions import Box, Picture, Regions
from .extractors import FeatureExtractor

_DETECTING = ["detector_size", "min_regions", "max_regions", "confidence", "overlap"]
_BY_BOXES = {"detr": ["detr_model", *_DETECTING], "faster-rcnn": [*_DETECTING, "faster_rcnn_weights"]}


class NetworkExtractor(FeatureExtractor):
    box_sources = ("detr", "faster-rcnn", "grid", "dataset")

    def provenance(self) -> dict[str, Any]:
        settings = self.settings
        used = {key: getattr(settings, key) for key in ("boxes", *_BY_BOXES.get(settings.boxes, ()))}
        values = {f"features.{key}": used[key] for key in used if used[key] is not None}
        values |= super().provenance()
        if settings.encoder == "detector":
            del values["features.encoder_size"]
        return values

    def downloads(self) -> list[Download]:
        settings, needed = self.settings, []
        if settings.boxes == "detr":
            needed.append(from_hub(settings.detr_model, self._detector))
        if settings.boxes == "faster-rcnn":
            needed.append(self._faster_rcnn())
        if settings.encoder not in ("detector", "pixels", "colours"):
            needed.append(from_hub(encoder_model(settings.encoder), self._encoder))
        return needed

    def load(self) -> None:
        from ...core.vision.extractor import RegionExtractor

        settings = self.settings
        self.networks = RegionExtractor(
            self._detector(),
            self._encoder(),
            self._selection(),
            settings.whole_image,
            settings.pool,
            settings.map_size,
            self.hardware,
        )

    def decode(self, data: bytes, boxes: Sequence[Box]) -> Picture:
        return self.networks.decode(data, boxes)

    def _with_whole_image(self, picture: Picture) -> Picture:
        return picture  # It is added later, after the detector's boxes.

    def extract(self, pictures: Sequence[Picture]) -> list[Regions]:
        return self.networks(pictures)

    def fingerprint(self) -> dict[str, Any]:
        return self.networks.fingerprint()

    def _selection(self) -> Any:
        from ...core.vision.detectors import Selection

        settings = self.settings
        return Selection(settings.min_regions, settings.max_regions, settings.confidence, settings.overlap)

    def _detector(self) -> Any:
        from ...core.vision.detectors import load_detr, load_faster_rcnn

        settings = self.settings
        if settings.boxes == "faster-rcnn":
            return load_faster_rcnn(settings.faster_rcnn_weights, settings.detector_size, self._selection())
        return load_detr(settings.detr_model, settings.detector_size) if settings.boxes == "detr" else None

    def _encoder(self) -> Any:
        from ...core.vision.encoders import load_encoder

        name = self.settings.encoder
        return None if name == "detector" else load_encoder(name, self.settings.encoder_size)

    def _faster_rcnn(self) -> Download:
        name, weights = "fasterrcnn_resnet50_fpn_v2", self.settings.faster_rcnn_weights

        def file() -> Path:
            from torch.hub import get_dir
            from torchvision.models import get_model_weights

            address: str = get_model_weights(name)["COCO_V1"].url
            return weights or Path(get_dir(), "checkpoints", address.rpartition("/")[2])

        def find() -> Path:
            if not (weights or file().is_file()):
                raise absent(name, file().parent)
            self._detector()
            return file().parent

        def get(progress: Progress) -> Path:
            progress.note(f"Fetching {name}.")
            self._detector()
            return file().parent

        return Download(name, find, get)
