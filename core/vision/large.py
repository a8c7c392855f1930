"""Loads a picture of any size within a fixed amount of memory, at no more than the size that is of use."""

import io
import math
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, ImageMode

from .depth import depth_of, eight_bits, is_dim
from .tiles import Size, assembled, window

ROOM = 1_450_000_000
"""The bytes that decoding may take. With the half gigabyte of a reader that has run, that is under 2 GB."""

_ENOUGH_PIXELS, _ENOUGH_SIDE = 6_000_000, 8000
"""Sides are divided by the largest whole number that leaves one of these."""
_BYTES_A_PIXEL = {"AVIF": 16, "JPEG2000": 24}
"""Their decoders hold several copies."""
_TWICE_DECODED = 18
"""Bytes a pixel of a deep picture that OpenCV must decode as well."""
_BYTES_A_LINE = 24
_TAG = ExifTags.Base


def load_reduced(image: Any, file: IO[bytes], stated: Size) -> Image.Image:
    """Of an image that is open and not yet loaded. `stated` is its size before any draft.

    A `ValueError` says why it cannot be loaded.
    """
    depth, pixels = depth_of(image, file), math.prod(stated)
    factor = max(math.isqrt(image.width * image.height // _ENOUGH_PIXELS), max(image.size) // _ENOUGH_SIDE, 1)
    _check_fits(_bytes_needed(image, file, stated), pixels)
    if image.format == "WEBP" and factor > 1:
        return _reduced_webp(image, file, factor)
    image.load()
    if depth and is_dim(image):
        _check_fits(_TWICE_DECODED * pixels + _length(file), pixels)
    whole: Image.Image = eight_bits(image, depth, file) if depth else image
    if factor == 1:
        return whole
    mode = "RGBA" if whole.has_transparency_data else "CMYK" if whole.mode == "CMYK" else "RGB"
    small = assembled(whole.size, lambda tile: whole.crop(tile).convert(mode), factor)
    small.info["icc_profile"] = whole.info.get("icc_profile")
    return small


def _check_fits(needed: float, pixels: int) -> None:
    if needed > ROOM:
        raise ValueError(
            f"in this format its {pixels / 1e6:.0f} million pixels would take {needed / 1e9:.1f} GB "
            "to decode, so scale it down, or save it as an 8-bit PNG"
        )


def _bytes_needed(image: Any, file: IO[bytes], stated: Size) -> float:
    """By the header alone."""
    pixels, mode = math.prod(stated), ImageMode.getmode(image.mode)
    depth = 4 if len(mode.bands) > 1 else np.dtype(mode.typestr).itemsize
    loaded = depth * image.width * image.height + _BYTES_A_LINE * sum(stated)
    if image.mode.startswith(("I", "F")):
        loaded += pixels  # for its copy in 8 bits
    match image.format:
        case "JPEG" | "MPO" if image.info.get("progressive"):  # No draft spares it any coefficient.
            samples = [across * down for _, across, down, _ in image.layer]
            return float(loaded + 2 * pixels * sum(samples) / max(samples))
        case "TIFF":
            is_turned = image.tag_v2.get(_TAG.Orientation, 1) != 1  # Pillow turns it as it loads.
            return float(loaded * (1 + is_turned) + _strip_bytes(image, file))
        case "WEBP":  # One that is lossless is first decoded into a buffer of its own.
            file.seek(0)
            is_lossy = b"VP8 " in file.read(1 << 16) and not image.is_animated
            return float((len(mode.bands) + (0 if is_lossy else 4)) * pixels + 2 * _length(file))
    return float(max(loaded, _BYTES_A_PIXEL.get(image.format, 0) * pixels))


def _strip_bytes(image: Any, file: IO[bytes]) -> int:
    """libtiff maps a compressed file, and unpacks it by strips, of which there may be only one."""
    tags = image.tag_v2
    if not image.use_load_libtiff:
        return 0
    rows = min(tags.get(_TAG.TileLength) or tags.get(_TAG.RowsPerStrip) or math.inf, tags[_TAG.ImageLength])
    bits = int(np.max(tags.get(_TAG.BitsPerSample, 1))) * tags.get(_TAG.SamplesPerPixel, 1)
    return int(rows * tags[_TAG.ImageWidth] * bits // 8) + _length(file)


def _reduced_webp(image: Image.Image, file: IO[bytes], factor: int) -> Image.Image:
    """Pillow would hold four copies."""
    import cv2

    file.seek(0)
    samples = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise ValueError("its WebP data is damaged")
    order = cv2.COLOR_BGRA2RGBA if samples.shape[2] == 4 else cv2.COLOR_BGR2RGB
    return assembled(
        image.size, lambda tile: Image.fromarray(cv2.cvtColor(samples[window(tile)], order)), factor
    )


def _length(file: IO[bytes]) -> int:
    return file.seek(0, io.SEEK_END)
