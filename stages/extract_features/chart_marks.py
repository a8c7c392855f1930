"""The extractor "reader:marks": the bars, slices and lines that the chart reader finds, with their labels."""

from collections.abc import Sequence
from typing import Any

from ...core.errors import CaptError, InputError, first_line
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
        from ...core.reading.decoding import decode_chart
        from ...core.reading.reader import shared_reader
        from ...core.reading.regions import regions_of_chart
        from ...core.vision.images import UnreadableImage

        image = decode_chart(data)
        try:
            readings = shared_reader(1)(image)
        except (CaptError, MemoryError):
            raise
        except Exception as fault:  # No picture stops the others.
            raise UnreadableImage(f"capt's reader failed on it ({first_line(fault)})") from fault
        return Picture(regions_of_chart(readings), ())

    def extract(self, pictures: Sequence[Picture]) -> list[Regions]:
        return [picture.pixels for picture in pictures]

    def fingerprint(self) -> dict[str, Any]:
        return {}  # A better reader measures the same things, so it must suit the same models.
