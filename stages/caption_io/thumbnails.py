"""A picture at the size that a page shows it, and the digest that tells when to make that again."""

import hashlib
import io
from contextlib import suppress

from ...core.vision.images import UnreadableImage
from .image_files import chart_image, open_image

_LARGEST = (900, 1200)


def picture_digest(image: str) -> str | None:
    with suppress(UnreadableImage), open_image(image) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def thumbnail(name: str) -> tuple[bytes, tuple[int, int] | None]:
    """WebP and its size. A transparent picture is on the reader's paper, and so is legible in any theme."""
    try:
        image = chart_image(name)
    except UnreadableImage:
        return b"", None
    image.thumbnail(_LARGEST)
    image.info.clear()  # A page gets passed around, so it must not tell where a photograph was taken.
    image.save(webp := io.BytesIO(), "WEBP", quality=80, method=2)
    return webp.getvalue(), image.size
