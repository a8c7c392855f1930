"""The extractor "pretrained:NAME": the tokens that an image-text-to-text model makes of a picture."""

from collections.abc import Sequence
from typing import Any

from ...core.download import Download
from ...core.pretrained.files import token_source
from ...core.vision.regions import WHOLE_IMAGE, Box, Picture, Regions
from ..fetch import pretrained
from .extractors import FeatureExtractor, regions_of

_SIDE = 1024
"""A larger JPEG may be decoded at a reduced scale, down to this."""


class ImageTokens(FeatureExtractor):
    box_sources = ("encoder",)

    def provenance(self) -> dict[str, Any]:
        return token_source(self.argument)

    def downloads(self) -> list[Download]:
        return [pretrained(self.argument)]

    def load(self) -> None:
        from ...core.pretrained.vision import ImageEncoder

        self._encoder = ImageEncoder(self.argument, self.hardware)

    def decode(self, data: bytes, boxes: Sequence[Box]) -> Picture:
        from ...core.vision.images import decode_image

        return Picture(self._encoder.preprocess(decode_image(data, _SIDE)), ())

    def extract(self, pictures: Sequence[Picture]) -> list[Regions]:
        tokens = self._encoder([picture.pixels for picture in pictures]).float().cpu()
        return [regions_of(own, [WHOLE_IMAGE] * len(own)) for own in tokens]

    def fingerprint(self) -> dict[str, Any]:
        return {"encoder's features": self._encoder.fingerprint()}
