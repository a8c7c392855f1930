"""Samples of more than 8 bits. Scanners put 10, 12 or 14 bits in a file of 16, which does not say so."""

from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from .tiles import Corners, assembled, tiles, window

_DEEP_FORMATS = ("PNG", "TIFF", "PPM", "JPEG2000")
_WHITES = (255, 1023, 4095, 16383, 65535)
_WIDENED = 257
"""An 8-bit value times this is the same shade in 16 bits."""
_NO_DATA = -32768
_CODESTREAM, _PRECISION_AT = b"\xff\x4f\xff\x51", 42


class Depth(NamedTuple):
    """What a file's header says of its samples."""

    white: int | None = None
    """As Pillow gives it. None where the header tells only how much room a sample has."""
    zero: int = 0
    """What Pillow adds to signed samples."""


def is_deep(path: Path) -> bool:
    """Whether the white of this picture has to be found, and is not just 255. Only the header is read."""
    try:
        with path.open("rb") as file, Image.open(file, formats=_DEEP_FORMATS) as image:
            return depth_of(image, file) is not None
    except Exception:  # It is of another format, or will be reported when it is decoded.
        return False


def depth_of(image: Any, file: IO[bytes]) -> Depth | None:
    """Of an image that is open and not yet loaded. None if Pillow's 8 bits are right."""
    grey = image.mode.startswith(("I", "F"))
    if not grey and image.mode not in ("RGB", "RGBA", "LA"):
        return None
    scaled = Depth(65535) if grey else None  # Pillow heeds the depth that PPM and JPEG 2000 state.
    match image.format:
        case "PNG":
            return Depth() if ";16" in image.tile[0].args else None
        case "TIFF":
            bits = int(np.max(image.tag_v2.get(ExifTags.Base.BitsPerSample, 1)))
            return Depth(4095) if bits == 12 else Depth() if bits > 8 or grey else None
        case "PPM":
            stated = layout[-1] if isinstance(layout := image.tile[0].args, tuple) else None
            return Depth() if stated == 65535 or (grey and not (stated or 0) > 255) else scaled
        case "JPEG2000":
            signed, bits = _precision(file)
            return Depth(zero=32768 * signed) if bits == 16 else scaled
    return None


def _precision(file: IO[bytes]) -> tuple[int, int]:
    """Whether a JPEG 2000 file's first component is signed, and its bits. Pillow keeps neither."""
    file.seek(0)
    head = file.read(1 << 20)
    place = head.find(_CODESTREAM)
    signed, bits = divmod(head[place + _PRECISION_AT], 128) if place >= 0 else (0, 0)
    return signed, bits + 1


def eight_bits(image: Image.Image, depth: Depth, file: IO[bytes]) -> Image.Image:
    """Pillow would clip deep grey values, and it keeps only the upper byte of deep colours."""
    if image.mode.startswith(("I", "F")):
        return _grey(image, depth)
    return _coloured(image, file) if is_dim(image) else image


def is_dim(image: Image.Image) -> bool:
    """Whether a deep picture is in colour, and so dark that it may use only its lower bits."""
    brightest = (np.asarray(image.crop(tile).convert("RGB")).max() for tile in tiles(image.size))
    return not image.mode.startswith(("I", "F")) and all(
        each <= round(_WHITES[-2] / _WIDENED) for each in brightest
    )


def _grey(image: Image.Image, depth: Depth) -> Image.Image:
    def samples(tile: Corners) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        values = np.nan_to_num(np.asarray(image.crop(tile), np.float32), posinf=0, neginf=0) - depth.zero
        clear = values == image.info.get("transparency", np.nan)
        values[clear] = 0
        return values, clear

    telling = np.concatenate([_telling(samples(tile)[0]) for tile in tiles(image.size)])
    black, most = 0, telling.max()
    if image.mode != "F" and telling.min() < 0:  # as CT scans are, which have no black and no white
        black = telling.min(where=telling != _NO_DATA, initial=most)
        white = max(most - black, 1)
    else:
        white = 1 if image.mode == "F" and most <= 1 else depth.white or _white(telling)

    def piece(tile: Corners) -> Image.Image:
        values, clear = samples(tile)
        grey = _scaled(values - black, white)
        grey[clear] = 255
        return Image.fromarray(grey)

    return assembled(image.size, piece)


def _coloured(image: Image.Image, file: IO[bytes]) -> Image.Image:
    import cv2

    file.seek(0)
    samples = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None or samples.shape[2:] not in ((3,), (4,)):
        return image
    colours, alpha, size = samples[..., 2::-1], samples[..., 3:], (samples.shape[1], samples.shape[0])
    white = _white(np.concatenate([_telling(colours[window(tile)]) for tile in tiles(size)]))
    if white == _WHITES[-1]:
        return image
    opaque = max(white, alpha.max(initial=0))

    def piece(tile: Corners) -> Image.Image:
        bands = [_scaled(colours[window(tile)], white), _scaled(alpha[window(tile)], opaque)]
        return Image.fromarray(np.dstack(bands if image.has_transparency_data else bands[:1]))

    return assembled(size, piece)


def _telling(values: NDArray[Any]) -> NDArray[Any]:
    """The few that decide black and white: the extremes, and one that was not widened, if that matters."""
    most = values.max()
    extremes = [values.min(), values.min(where=values != np.float32(_NO_DATA), initial=most), most]
    unwidened = values.flat[np.argmax(values % _WIDENED)] if most <= _WHITES[-2] else most
    return np.array([*extremes, unwidened], values.dtype)


def _white(values: NDArray[Any]) -> float:
    """That of the fewest bits that hold the values, unless they were widened from 8 bits."""
    most = values.max()
    if most <= _WHITES[-2] and not (values % _WIDENED).any():
        return _WHITES[-1]
    return next((white for white in _WHITES if most <= white), most)


def _scaled(values: NDArray[Any], white: float) -> NDArray[np.uint8]:
    return np.asarray((np.asarray(values, np.float32).clip(0) * (255 / white)).round(), np.uint8)
