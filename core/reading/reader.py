"""From any picture to the readings of the charts in it."""

import numpy as np
from PIL import Image

from ..vision.images import decode_image
from .figures import is_figure
from .glance import is_drawing, is_plainly_photograph
from .kinds import KINDS
from .kinds.unknown import read_unknown
from .legend import find_legend
from .ocr.networks import Networks
from .page import Page, PageReader
from .table import Reading

LIKELY = 0.5
"""A reading that is less sure than this is not taken for a chart."""
_SMALLEST_SIDE = 60
_ENOUGH_PIXELS = 1600
"""A JPEG is not decoded at more than twice this."""
_GLANCE = 256
_LEAST_FLAT = 0.3
"""Nine photographs in ten have less, and a chart saved as a coarse JPEG has more."""


class ChartReader:
    def __init__(self, networks: Networks | None = None) -> None:
        self._read_page = PageReader(networks)

    def __call__(self, image: Image.Image) -> list[Reading]:
        """A reading for each panel that holds a chart. The whole picture is taken for one panel."""
        return _likely([self._read_page(image)] if looks_drawn(image) else [])

    def if_figure(self, image: Image.Image) -> list[Reading] | None:
        """The same, but None for a photograph or a plain drawing, which a model may describe."""
        if is_plainly_photograph(image):
            return None
        page = self._read_page(image)
        readings = _likely([page] if looks_drawn(image) else [])
        return readings if is_figure(page) or any(_is_convincing(each, image) for each in readings) else None


def _is_convincing(reading: Reading, image: Image.Image) -> bool:
    """With next to no print, a plate or a ball passes for a pie, and a fence for bars."""
    named = sum(mark.label is not None for mark in reading.marks)
    return named > 1 or (len(reading.marks) > 2 and is_drawing(image))


def _likely(panels: list[Page]) -> list[Reading]:
    return [reading for reading in map(_read_panel, panels) if reading and reading.confidence >= LIKELY]


def _read_panel(page: Page) -> Reading | None:
    legend = find_legend(page)
    readings = [reading for kind in KINDS if (reading := kind.read(page, legend))]
    best = max(readings, key=lambda reading: reading.confidence, default=None)
    return best if best and best.confidence >= LIKELY else read_unknown(page, legend, best)


def decode_chart(data: bytes) -> Image.Image:
    return decode_image(data, _ENOUGH_PIXELS, _paper_for)


def _paper_for(image: Image.Image) -> str:
    """A transparent chart with light lettering was made for a dark page. Letters are mostly soft edges."""
    pixels = np.asarray(image)
    alpha = pixels[..., 3]
    edges = pixels[(alpha > 30) & (alpha < 225), :3]
    light, dark = (edges.min(axis=1) > 190).sum(), (edges.max(axis=1) < 130).sum()
    return "black" if (alpha == 0).mean() > 0.2 and light > 50 + 4 * dark else "white"


def looks_drawn(image: Image.Image) -> bool:
    """Whether it is not blank, and yet much of it is flat colour. This spares photographs the OCR."""
    if min(image.size) < _SMALLEST_SIDE:
        return False
    pixels = np.asarray(image.resize((_GLANCE, _GLANCE), Image.Resampling.NEAREST), np.int16)
    steps = [np.abs(np.diff(pixels, axis=axis)).max(axis=2) for axis in (0, 1)]
    flat = (steps[0][:, 1:] <= 1) & (steps[1][1:] <= 1)
    return bool(flat.mean() >= _LEAST_FLAT and np.ptp(pixels, axis=(0, 1)).max() > 0)
