"""Very large pictures, with every limit scaled down so that small ones stand for them."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image

from capt.core.reading.decoding import decode_chart
from capt.core.vision.images import UnreadableImage, decode_image

BLOCKS = np.random.default_rng(0).integers(2, size=(9, 14, 3), dtype=np.uint8) * 255
GREYS = BLOCKS[..., :1].repeat(3, axis=2)
TIMES = 8


@pytest.fixture(autouse=True)
def _small_limits(monkeypatch):
    monkeypatch.setattr("capt.core.vision.large._ENOUGH_PIXELS", 9 * 14)
    monkeypatch.setattr("capt.core.vision.tiles._SIDE", 30)


def enlarged(pixels):
    return pixels.repeat(TIMES, axis=0).repeat(TIMES, axis=1)


def saved(pixels, mode, format, **options):
    Image.fromarray(enlarged(pixels)).convert(mode).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def deep(pixels, white):
    return cv2.imencode(".png", enlarged(pixels[..., ::-1] // 255).astype(np.uint16) * white)[1].tobytes()


def turned(format, **options):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(np.rot90(BLOCKS), "RGB", format, exif=exif, **options)


CLEAR = np.dstack([np.where(GREYS, 0, BLOCKS), 255 - GREYS[..., 0]]).astype(np.uint8)
ON_WHITE = np.where(GREYS, 255, BLOCKS)
FILES = {
    "rgb": (saved(BLOCKS, "RGB", "PNG"), BLOCKS),
    "palette": (saved(BLOCKS, "P", "PNG"), BLOCKS),
    "grey": (saved(GREYS, "L", "PNG"), GREYS),
    "one bit": (saved(GREYS, "1", "TIFF", compression="group4"), GREYS),
    "cmyk": (saved(BLOCKS, "CMYK", "TIFF"), BLOCKS),
    "clear": (saved(CLEAR, "RGBA", "PNG"), ON_WHITE),
    "clear colour": (saved(0 * GREYS, "RGB", "PNG", transparency=(0, 0, 0)), 0 * GREYS + 255),
    "clear webp": (saved(CLEAR, "RGBA", "WEBP", lossless=True), ON_WHITE),
    "16 bits": (deep(BLOCKS, 65535), BLOCKS),
    "12 bits": (deep(BLOCKS, 4095), BLOCKS),
    "12 bits of grey": (deep(GREYS[..., :1], 4095), GREYS),
    "turned jpeg": (turned("JPEG", progressive=True, subsampling=0, quality=100), BLOCKS),
    "turned png": (turned("PNG"), BLOCKS),
    "turned tiff": (turned("TIFF", compression="tiff_lzw"), BLOCKS),
    "turned webp": (turned("WEBP", lossless=True), BLOCKS),
}


@pytest.mark.parametrize("kind", FILES)
def test_an_enlarged_picture_is_reduced_to_what_it_was_but_not_for_a_model(kind, tmp_path):
    data, pixels = FILES[kind]
    (tmp_path / "picture").write_bytes(data)
    with (tmp_path / "picture").open("rb") as file:
        assert np.asarray(decode_chart(file)) == pytest.approx(pixels.astype(int), abs=2)
    assert np.abs(np.asarray(decode_image(data, 999), int) - enlarged(pixels)).max() <= 2


def test_the_white_of_a_deep_scan_is_that_of_the_whole_and_not_of_each_tile():
    values = np.tile(np.linspace(0, 4095, 100).round().astype(np.uint16), (40, 1))
    image = decode_image(cv2.imencode(".png", values)[1].tobytes(), 999)
    assert (np.asarray(image)[..., 0] == (values * (255 / 4095)).round()).all()


@pytest.mark.parametrize(
    ("kind", "fits"), [("rgb", True), ("16 bits", True), ("12 bits", False), ("turned tiff", False)]
)
def test_what_memory_would_not_hold_is_refused_with_a_way_out(kind, fits, monkeypatch):
    monkeypatch.setattr("capt.core.vision.large.ROOM", 7 * 9 * 14 * TIMES**2)
    if fits:
        assert decode_chart(FILES[kind][0]).size == (14, 9)
        return
    with pytest.raises(UnreadableImage, match="GB to decode, so scale it down"):
        decode_chart(FILES[kind][0])
