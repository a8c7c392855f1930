"""The settings of generated images."""

from typing import Any, Literal

from pydantic import NonNegativeInt as Natural
from pydantic import PositiveInt as Count

from .section import Location, Section, setting


class SynthesizeSettings(Section):
    """`capt synthesize`: generated images, used when [data] names nothing."""

    kind: Literal["scenes", "charts"] | None = setting(None, 'What to draw: "scenes" of shapes, or "charts".')
    count: Count = setting(3000, "How many images in all. Those not for validation or test are for training.")
    val: Natural | None = setting(None, "How many of them are for validation. Unset: one in ten.")
    test: Natural | None = setting(None, "How many of them are for the test. Unset: one in ten.")
    seed: Natural = setting(0, "An image depends only on this and on its number.")
    style: Literal["figcap", "varied", "grouped"] = setting(
        "figcap",
        'Which charts: "figcap", "varied" (any labels and looks), or "grouped" (grouped and stacked bars).',
    )
    captions: Literal["high-level", "detailed"] = setting(
        "detailed", 'A chart\'s references: "high-level" (FigCAP-H) or "detailed" (FigCAP-D).'
    )
    references: Count = setting(5, "How many references each chart gets.")
    swapped: bool = setting(False, "Give the test charts the colours that their type never has in training.")
    images: Location | None = setting(
        None, "The folder for charts' pictures, which runs may share. Unset: images, beside dataset.json."
    )

    @property
    def shaping(self) -> dict[str, Any]:
        """The settings that decide what dataset.json holds, under dotted keys."""
        for_charts = {"captions", "references", "swapped"} if self.kind == "charts" else set()
        for_charts |= {"style"} if for_charts and self.style != "figcap" else set()
        values = self.model_dump(include={"kind", "count", "val", "test", "seed", *for_charts})
        return {f"synthesize.{key}": value for key, value in values.items()}
