"""From an image file's bytes to a picture. Nothing here needs torch."""

import io
import math
import struct
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import IO

from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from ..errors import first_line
from .depth import depth_of, eight_bits
from .large import load_reduced
from .tiles import Size

Paper = Callable[[Image.Image], str]
_Loading = Callable[[Image.Image, IO[bytes], Size], Image.Image]

PIXEL_LIMIT = 250_000_000
"""The largest phone cameras make 200 million."""

# Pillow also opens PostScript, by running Ghostscript, and formats that nobody captions.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "JPEG2000", "PPM")
_NOT_READ = {b"ftyphei": "HEIC", b"ftypmif1": "HEIC", b"%PDF": "PDF", b"<svg": "SVG"}
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Pillow's own limit would refuse what those cameras make. Ours is checked before any pixel is decoded.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, PIXEL_LIMIT)
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class UnreadableImage(Exception):
    """The message is the reason."""


def decode_image(data: bytes, least_side: int, paper_for: Paper = lambda _: "white") -> Image.Image:
    """Upright RGB, of an animation's first frame.

    A large JPEG is decoded at a reduced scale, but never below `least_side`. `paper_for` chooses what shows
    through a transparent one.
    """
    return _decoded(io.BytesIO(data), least_side, paper_for, _load_whole)


def decode_reduced(file: IO[bytes], least_side: int, paper_for: Paper) -> Image.Image:
    """The same, but a very large picture of any format is reduced, or refused if memory would not hold it."""
    return _decoded(file, least_side, paper_for, load_reduced)


def _decoded(file: IO[bytes], least_side: int, paper_for: Paper, load: _Loading) -> Image.Image:
    too_large = f"it has more than {PIXEL_LIMIT // 10**6} million pixels, so scale it down"
    head = file.read(256)
    try:
        opened = Image.open(file, formats=_known_formats())
        if math.prod(stated := opened.size) > PIXEL_LIMIT:
            raise UnreadableImage(too_large)
        opened.draft("RGB", (least_side, least_side))
        image = load(opened, file, stated)
        turn = _turn(opened)
        return _as_rgb(image if turn is None else image.transpose(turn), paper_for)
    except Image.DecompressionBombError:
        raise UnreadableImage(too_large) from None
    except UnidentifiedImageError:
        if kind := next((kind for mark, kind in _NOT_READ.items() if mark in head), None):
            raise UnreadableImage(f"it is {kind}, so save it as JPEG or PNG") from None
        raise UnreadableImage("it is not an image" if head else "it is empty") from None
    except (UnreadableImage, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders meet damage with a dozen kinds of error.
        raise UnreadableImage(first_line(error)) from error


def _load_whole(image: Image.Image, file: IO[bytes], _: Size) -> Image.Image:
    depth = depth_of(image, file)
    image.load()
    return eight_bits(image, depth, file) if depth else image


@cache
def _known_formats() -> tuple[str, ...]:
    Image.init()
    return tuple(format for format in _FORMATS if format in Image.OPEN)


def _turn(image: Image.Image) -> Image.Transpose | None:
    """Only the orientation is read: `ImageOps.exif_transpose` rewrites every tag, and fails on some."""
    with suppress(SyntaxError, ValueError, TypeError, struct.error):  # as a viewer shows such a file
        return _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return None


def _as_rgb(image: Image.Image, paper_for: Paper) -> Image.Image:
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        with suppress(ImageCms.PyCMSError):  # Without a sound profile, inks are simply inverted.
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    if image.has_transparency_data:
        image = image.convert("RGBA")
        image = Image.alpha_composite(Image.new("RGBA", image.size, paper_for(image)), image)
    return image.convert("RGB")
