"""An image and its captions, as other people's files give them."""

from dataclasses import dataclass, field

from ..core.charts.chart import Chart
from .dataset import ImageId, Split


@dataclass(slots=True)
class CaptionedImage:
    id: ImageId
    file: str
    """Empty where the format has no file names."""
    split: Split | None = None
    captions: list[str] = field(default_factory=list)
    chart: Chart | None = None
