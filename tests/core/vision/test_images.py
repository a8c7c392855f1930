import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from capt.core.reading.decoding import decode_chart
from capt.core.vision.depth import is_deep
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


SHADES = np.random.default_rng(1).random((40, 48, 3))
DEEP = [(suffix, 1) for suffix in (".png", ".tif", ".pgm", ".jp2")]
DEEP += [(suffix, 3) for suffix in (".png", ".tif", ".ppm", ".jp2")]


def encoded(values, suffix):
    lossless = [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000] if suffix == ".jp2" else []
    return cv2.imencode(suffix, np.ascontiguousarray(values[..., ::-1]), lossless)[1].tobytes()


def shows(data, shades):
    return np.abs(np.asarray(decode_image(data, 64)) - 255 * shades).max() < 1.01


@pytest.mark.parametrize(("suffix", "bands"), DEEP)
def test_a_scan_of_fewer_bits_than_its_file_has_its_own_shades(suffix, bands, tmp_path):
    shades = SHADES[..., :bands]
    for bits in (8, 10, 12, 14):
        data = encoded((shades * (2**bits - 1)).round().astype(np.uint16), suffix)
        assert shows(data, shades), bits
        assert decode_chart(data) == decode_image(data, 64)
    (deep := tmp_path / "deep").write_bytes(data)
    (shallow := tmp_path / "shallow").write_bytes(encoded((shades * 255).astype(np.uint8), suffix))
    assert is_deep(deep) and not is_deep(shallow) and not is_deep(tmp_path / "gone")


@pytest.mark.parametrize(("suffix", "bands"), DEEP)
def test_full_range_files_and_dark_ones_that_were_widened_from_8_bits_are_not_brightened(suffix, bands):
    for values in (SHADES * 65535, SHADES * 17000, (SHADES * 12).round() * 257):
        data = encoded(values := values[..., :bands].astype(np.uint16), suffix)
        expected = (values / 257).round() if bands == 1 else np.asarray(Image.open(io.BytesIO(data)))
        assert (np.asarray(decode_image(data, 64)) == expected).all()


def test_a_depth_that_the_header_states_is_believed():
    dark = SHADES[..., :1] / 5
    assert shows(b"P5 48 40 4095\n" + (dark * 4095).round().astype(">u2").tobytes(), dark)


@pytest.mark.parametrize(("least", "most"), [(0, 4095), (-1024, 3071), (-3, 1023), (-32768, 32767)])
def test_signed_scans_keep_their_dark_and_their_light_parts(least, most):
    shades = np.linspace(0, 1, 40 * 48).reshape(40, 48, 1)
    values = (least + shades * (most - least)).round().astype(np.int16)
    assert shows(encoded(values, ".tif"), shades)
    assert shows(saved(Image.fromarray(values[..., 0].view(np.uint16)), "JPEG2000", signed=True), shades)


@pytest.mark.parametrize("opaque", [4095, 65535])
def test_a_deep_colour_scan_keeps_its_transparency(opaque):
    pixels = np.array([[[0, 0, 4095, opaque], [9, 9, 9, 0]]], np.uint16)
    image = decode_image(cv2.imencode(".png", pixels)[1].tobytes(), 64)
    assert np.asarray(image).tolist() == [[[255, 0, 0], [255, 255, 255]]]


@pytest.mark.parametrize("bands", [1, 3])
def test_a_deep_scan_is_turned_upright_once(bands):
    values = (SHADES[..., :bands] * 4095).round().astype("<u2")
    tags = {256: 48, 257: 40, 258: 16, 262: min(bands, 2), 273: 8, 274: 6, 277: bands, 279: values.nbytes}
    directory = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    tiff = b"II*\0" + struct.pack("<I", 8 + values.nbytes) + values.tobytes()
    tiff += struct.pack("<H", len(tags)) + directory + bytes(4)
    chunk = b"eXIfII*\0" + struct.pack("<IHHHIII", 8, 1, 274, 3, 1, 6, 0)
    png = encoded(values, ".png")
    png = (
        png[:33] + struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) + png[33:]
    )
    for data in (tiff, png):
        assert shows(data, np.rot90(SHADES[..., :bands], -1))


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
