"""From any picture to the reading of the chart in it, if there is one."""

import numpy as np
from PIL import Image

from ..vision.images import decode_image
from .kinds.bars import read_bars
from .kinds.lines import read_lines
from .kinds.pies import read_pie
from .kinds.unknown import read_unknown
from .legend import find_legend
from .ocr.networks import Networks
from .page import PageReader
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

    def __call__(self, image: Image.Image) -> Reading | None:
        if not looks_drawn(image):
            return None
        page = self._read_page(image)
        legend = find_legend(page)
        readings = [reading for read in (read_bars, read_pie, read_lines) if (reading := read(page, legend))]
        best = max(readings, key=lambda reading: reading.confidence, default=None)
        if best and best.confidence >= LIKELY:
            return best
        unknown = read_unknown(page, legend, best)
        return unknown if unknown and unknown.confidence >= LIKELY else None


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
