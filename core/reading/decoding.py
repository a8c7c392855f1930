"""From an image file to the picture that the reader looks at, or to the reason why it cannot be read."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
from PIL import Image

from ..errors import CaptError, first_line
from ..vision.images import UnreadableImage, decode_reduced

_ENOUGH_PIXELS = 1600
"""A JPEG is not decoded at more than twice this."""


def decode_chart(data: bytes | IO[bytes]) -> Image.Image:
    """Upright RGB, of at most some 24 million pixels. An open file is spared the memory for its bytes."""
    return decode_reduced(io.BytesIO(data) if isinstance(data, bytes) else data, _ENOUGH_PIXELS, _paper_for)


@contextmanager
def faults_as_unreadable() -> Iterator[None]:
    """No picture stops the others, not even one on which the reader is at fault."""
    try:
        yield
    except (UnreadableImage, CaptError, MemoryError):
        raise
    except Exception as fault:
        raise UnreadableImage(f"capt's reader failed on it ({first_line(fault)})") from fault


def _paper_for(image: Image.Image) -> str:
    """A transparent chart with light lettering was made for a dark page. Letters are mostly soft edges."""
    pixels = np.asarray(image)
    alpha = pixels[..., 3]
    edges = pixels[(alpha > 30) & (alpha < 225), :3]
    light, dark = (edges.min(axis=1) > 190).sum(), (edges.max(axis=1) < 130).sum()
    return "black" if (alpha == 0).mean() > 0.2 and light > 50 + 4 * dark else "white"
