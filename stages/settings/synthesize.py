"""The settings of generated images."""

from typing import Literal

from pydantic import NonNegativeInt as Natural
from pydantic import PositiveInt as Count

from .section import Section, setting


class SynthesizeSettings(Section):
    """`capt synthesize`: generated images, used when data.captions is not set."""

    kind: Literal["scenes", "charts"] | None = setting(None, 'What to draw: "scenes" of shapes, or "charts".')
    count: Count = setting(3000, "How many images: 8 in 10 for training, 1 for validation, 1 for test.")
    seed: Natural = setting(0, "An image depends only on this and on its number.")
    captions: Literal["high-level", "detailed"] = setting(
        "detailed", 'A chart\'s references: "high-level" (FigCAP-H) or "detailed" (FigCAP-D).'
    )
    swapped: bool = setting(False, "Give the test charts the colours that their type never has in training.")
