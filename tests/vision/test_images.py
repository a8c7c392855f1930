import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from capt.core.vision.images import UnreadableImage, decode_image
from capt.core.vision.view import View

NOISE = Image.fromarray(np.random.default_rng(0).integers(256, size=(24, 40, 3), dtype=np.uint8))


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def plain(mode, colour, format="PNG", **options):
    image = Image.new(mode, (8, 8), colour)
    if mode == "P":
        image.putpalette([0, 0, 0, 0, 128, 255])
    return saved(image, format, **options)


def animated(format):
    return plain("RGB", "red", format, save_all=True, append_images=[Image.new("RGB", (8, 8), "blue")])


COLOURS = {
    "grey": (plain("L", 90, "JPEG"), (90, 90, 90)),
    "one bit": (plain("1", 1, "TIFF"), (255, 255, 255)),
    "cmyk jpeg": (plain("CMYK", (0, 255, 255, 0), "JPEG"), (255, 0, 0)),
    "cmyk with a damaged profile": (plain("CMYK", (0, 255, 255, 0), "TIFF", icc_profile=b"x"), (255, 0, 0)),
    "palette": (plain("P", 1), (0, 128, 255)),
    "clear palette": (plain("P", 0, "GIF", transparency=0), (255, 255, 255)),
    "clear": (plain("RGBA", (0, 0, 0, 0)), (255, 255, 255)),
    "half clear grey": (plain("LA", (0, 128)), (127, 127, 127)),
    "half clear webp": (plain("RGBA", (255, 0, 0, 128), "WEBP", lossless=True), (255, 127, 127)),
    "16-bit": (plain("I;16", 0x8000), (128, 128, 128)),
    "16-bit big-endian": (plain("I;16B", 0x4040, "TIFF"), (64, 64, 64)),
    "clear 16-bit": (plain("I;16", 7, transparency=7), (255, 255, 255)),
    "32-bit": (plain("I", 200, "TIFF"), (200, 200, 200)),
    "floats": (plain("F", 0.2, "TIFF"), (51, 51, 51)),
    "animated gif": (animated("GIF"), (255, 0, 0)),
    "animated webp": (animated("WEBP"), (255, 0, 0)),
    "stereo jpeg": (animated("MPO"), (255, 0, 0)),
    "damaged exif": (plain("L", 90, "PNG", exif=b"Exif\0\0nonsense"), (90, 90, 90)),
}


@pytest.mark.parametrize("kind", COLOURS)
def test_any_kind_of_file_becomes_rgb(kind):
    data, colour = COLOURS[kind]
    assert decode_image(data, 32).getpixel((0, 0)) == pytest.approx(colour, abs=2)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_every_orientation_is_turned_as_pillow_turns_it(format):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        data = saved(NOISE, format, exif=exif)
        image = decode_image(data, 64)
        assert image.size == ((24, 40) if orientation > 4 else (40, 24))
        assert image.tobytes() == ImageOps.exif_transpose(Image.open(io.BytesIO(data))).tobytes()


@pytest.mark.parametrize("size", [(1, 1), (30_000, 2), (1, 5_000)])
@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_the_smallest_and_the_widest_images_fill_a_networks_input(size, format):
    image = decode_image(saved(Image.new("RGB", size, (0, 0, 254)), format), 48)
    for view in (View(32, square=True), View(64, square=False)):
        assert view.pixels(image).flatten(0, 1).unique(dim=0).tolist() == [[0, 0, 254]]


def claiming(side):
    """A PNG whose header states this side, and which has almost no pixels to decode."""
    data = saved(NOISE)
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"<html>", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not an image"),
        (b"\0\0\0\x18ftypheic\0\0\0\0", "HEIC"),
        (saved(NOISE)[:900], "truncated"),
        (claiming(16_000), "more than 250 million pixels"),
        (claiming(100_000), "more than 250 million pixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_gives_its_reason(data, reason):
    with pytest.raises(UnreadableImage, match=reason):
        decode_image(data, 32)
