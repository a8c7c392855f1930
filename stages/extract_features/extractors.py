"""What turns images into regions. The prefix of `features.encoder` chooses it, as in `name:argument`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ...artifacts.feature_formats.imported import Damaged, Raw, as_regions
from ...core.download import Download
from ...core.errors import InputError, listing
from ...core.plugins import Registry
from ...core.vision.regions import PROBED_BOX, WHOLE_IMAGE, Box, Picture, Regions, rings
from ..settings import FeatureSettings

if TYPE_CHECKING:
    from PIL import Image

    from ...core.hardware import Hardware


class FeatureExtractor(ABC):
    """Only `extract` has to be written. `status` asks for the provenance, so import torch inside methods."""

    box_sources: Sequence[str] = ("grid", "dataset")
    """The values of `features.boxes` that it takes. With "encoder" it finds its own boxes."""
    decodes_in_processes = False
    """For a `decode` that is mostly Python, which threads cannot share. The extractor must then pickle."""
    hardware: "Hardware"
    """Set before `load` is called."""

    def __init__(self, argument: str, settings: FeatureSettings) -> None:
        self.argument, self.settings = argument, settings

    def provenance(self) -> dict[str, Any]:
        """All that the features depend on besides the image: JSON values, and paths of files to be hashed."""
        used = ["boxes", *["grid"] * (self.settings.boxes == "grid")]
        used += ["encoder", "whole_image", "pool", "map_size", "encoder_size"]
        return {f"features.{key}": getattr(self.settings, key) for key in used}

    def downloads(self) -> list[Download]:
        """What `capt fetch` gets, and `capt doctor` looks for."""
        return []

    def load(self) -> None:  # noqa: B027
        """Puts the weights, if there are any, on `self.hardware.device`."""

    def preprocess(self, image: "Image.Image") -> Any:
        """From upright RGB to `Picture.pixels`, in worker threads. By default, (side, side, 3) bytes."""
        return np.array(image.resize((self.settings.encoder_size,) * 2))

    @abstractmethod
    def extract(self, pictures: Sequence[Picture]) -> list[Regions]:
        """One batch, in inference mode and under autocast. `regions_of` makes each result."""

    def decode(self, data: bytes, boxes: Sequence[Box]) -> Picture:
        """The part that workers do. It raises `UnreadableImage`."""
        from ...core.vision.images import decode_image

        return Picture(self.preprocess(decode_image(data, self.settings.encoder_size * 3 // 2)), boxes)

    def __call__(self, pictures: Sequence[Picture]) -> list[Regions]:
        import torch

        with torch.inference_mode(), self.hardware.autocast():
            regions = self.extract([self._with_whole_image(each) for each in pictures]) if pictures else []
        if len(regions) != len(pictures) or not all(isinstance(each, Regions) for each in regions):
            raise _faulty(f"{self.settings.encoder} must return a list with one Regions for each picture")
        return regions

    def _with_whole_image(self, picture: Picture) -> Picture:
        wanted = self.settings.whole_image or not picture.boxes
        return picture._replace(boxes=[*picture.boxes, WHOLE_IMAGE]) if wanted else picture

    def fingerprint(self) -> dict[str, Any]:
        """A vector from each network, for one fixed picture. By these, capt notices other weights."""
        from PIL import Image

        pixels = self.preprocess(Image.fromarray(rings(self.settings.encoder_size)))
        return {"encoder's features": self.extract([Picture(pixels, [PROBED_BOX])])[0].features[0]}


def regions_of(features: ArrayLike, boxes: Sequence[Box]) -> Regions:
    """From a row of features for each box. A tensor must be on the CPU, and not in bfloat16."""
    try:
        regions, _ = as_regions(Raw(np.asarray(features), np.array([box[:4] for box in boxes])))
    except Damaged as fault:
        raise _faulty(str(fault)) from None
    return regions._replace(classes=[box[4] for box in boxes])


def _faulty(fault: str) -> InputError:
    return InputError(f"An image's features cannot be used: {fault}. Check the code of features.encoder.")


_NETWORKS = "capt.stages.extract_features.networks:NetworkExtractor"
EXTRACTORS = Registry[type[FeatureExtractor]](
    "capt.extractors",
    # All but the first two are prefixes of timm's own.
    dict.fromkeys(("transformers", "contrastive", "timm", "hf-hub", "hf_hub", "local-dir"), _NETWORKS)
    | {"pretrained": "capt.stages.extract_features.image_tokens:ImageTokens"}
    | {"reader": "capt.stages.extract_features.chart_marks:ChartMarks"},
)


def extractor_of(settings: FeatureSettings) -> FeatureExtractor:
    """No weights are loaded yet. A name with no prefix goes to the built-in extractor."""
    name, colon, argument = settings.encoder.partition(":")
    extractor = EXTRACTORS.load(name if colon else "timm")(argument if colon else name, settings)
    if settings.boxes not in extractor.box_sources:
        raise InputError(
            f'features.encoder = "{settings.encoder}" does not take features.boxes = "{settings.boxes}". '
            f"Set that to one of {listing(extractor.box_sources, 9)}."
        )
    return extractor
