"""The extractor "reader:marks": the bars, slices and lines that the chart reader finds, with their labels."""

from collections.abc import Sequence
from typing import Any

from ...core.errors import InputError
from ...core.vision.regions import Box, Picture, Regions
from .extractors import FeatureExtractor

MARKS = "reader:marks"


class ChartMarks(FeatureExtractor):
    box_sources = ("encoder",)
    decodes_in_processes = True

    def provenance(self) -> dict[str, Any]:
        if self.settings.encoder != MARKS:
            raise InputError(
                f'There is no features.encoder "{self.settings.encoder}". Did you mean "{MARKS}"?'
            )
        return {"features.boxes": "encoder", "features.encoder": MARKS}

    def decode(self, data: bytes, boxes: Sequence[Box]) -> Picture:
        from ...core.reading.decoding import decode_chart, faults_as_unreadable
        from ...core.reading.reader import shared_reader
        from ...core.reading.regions import regions_of_chart

        image = decode_chart(data)
        with faults_as_unreadable():
            readings = shared_reader(1)(image)
        return Picture(regions_of_chart(readings), ())

    def extract(self, pictures: Sequence[Picture]) -> list[Regions]:
        return [picture.pixels for picture in pictures]

    def fingerprint(self) -> dict[str, Any]:
        return {}  # A better reader measures the same things, so it must suit the same models.
