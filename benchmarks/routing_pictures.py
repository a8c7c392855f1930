"""The pictures of `routing.py`: real ones, and copies that are made harder. Each is in one of two parts."""

import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cv2
import numpy as np
from drawers.others import other_entries
from PIL import Image, ImageChops, ImageDraw, ImageFont, ImageOps

from capt.core.charts.synthesis.figcap import figure_of
from capt.core.reading.decoding import decode_chart
from capt.core.vision.scenes import make_scene

PARTS = ["development", "test"]
Change = Callable[[Image.Image, Image.Image], Image.Image]
"""Of a picture, with a photograph to use as it likes."""


class Picture(NamedTuple):
    group: str
    name: str
    is_figure: bool
    image: Image.Image


def jpeg(image: Image.Image, quality: int) -> Image.Image:
    image.save(data := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(data).convert("RGB")


def _lit(image: Image.Image, darkest: float, noise: float) -> Image.Image:
    """Blurred, on tinted paper, in a light that falls off to one corner."""
    pixels = cv2.GaussianBlur(np.asarray(image, np.float32), (0, 0), 0.7) * (0.95, 0.93, 0.86)
    rows, columns = np.indices(pixels.shape[:2])
    pixels *= (1 - (1 - darkest) * (rows / image.height + columns / image.width) / 2)[..., None]
    pixels += np.random.default_rng(0).normal(0, noise, (*pixels.shape[:2], 1))
    return jpeg(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), 80)


def _photographed(image: Image.Image, desk: Image.Image) -> Image.Image:
    width, height = image.size
    size = round(1.3 * width), round(1.3 * height)
    corners = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)]) * np.float32(image.size)
    placed = np.float32([(0.13, 0.08), (0.9, 0.13), (0.93, 0.92), (0.07, 0.88)]) * np.float32(size)
    scene, warp = np.array(desk.resize(size)), cv2.getPerspectiveTransform(corners, placed)
    cv2.warpPerspective(np.asarray(image), warp, size, scene, borderMode=cv2.BORDER_TRANSPARENT)
    return _lit(Image.fromarray(scene), 0.6, 5)


def _on_a_photograph(image: Image.Image, ground: Image.Image) -> Image.Image:
    washed = Image.blend(ground.resize(image.size), Image.new("RGB", image.size, "white"), 0.45)
    return jpeg(ImageChops.multiply(image, washed), 85)


def _on_white(image: Image.Image, _: Image.Image) -> Image.Image:
    paper, mask = Image.new("RGB", (800, 800), "white"), Image.new("L", (360, 460))
    ImageDraw.Draw(mask).rounded_rectangle((0, 0, *mask.size), 120, 255)
    paper.paste(ImageOps.fit(image, mask.size), (220, 170), mask)
    return jpeg(paper, 90)


def _with_words(image: Image.Image, _: Image.Image) -> Image.Image:
    framed = ImageOps.expand(image, (30, 30, 30, 90), "white")
    pen, font = ImageDraw.Draw(framed), ImageFont.load_default(18)
    pen.text((30, framed.height - 80), "Our summer holiday\nPhoto: A. Smith, 2014", "black", font)
    pen.text((image.width - 80, image.height), "12/08/2014", "orange", font)
    return jpeg(framed, 90)


HARDER_FIGURES: dict[str, Change] = {
    "coarse JPEG": lambda image, _: jpeg(ImageOps.contain(image, (560, 560)), 20),
    "dark": lambda image, _: jpeg(ImageOps.invert(image).point(lambda level: 25 + 0.7 * level), 75),
    "scanned": lambda image, _: _lit(image.rotate(1.5, Image.BICUBIC, True, fillcolor="white"), 0.9, 8),
    "photographed": _photographed,
    "on a photograph": _on_a_photograph,
}
HARDER_PHOTOGRAPHS: dict[str, Change] = {
    "grey scan": lambda image, _: _lit(ImageOps.expand(image.convert("L").convert("RGB"), 40, "white"), 1, 2),
    "night": lambda image, _: jpeg(image.point(lambda level: 255 * (level / 255) ** 4 * 0.6), 75),
    "on white": _on_white,
    "with words": _with_words,
}


def _opened(file: Path) -> Image.Image:
    return decode_chart(file.read_bytes())


def pictures(data: Path, flickr8k: Path, part: str) -> Iterator[Picture]:
    turn = PARTS.index(part)
    full = sorted((data / "coco-full-size/images").iterdir())[turn::2]
    yield from _figures(data, turn, full)
    photographs = {
        "COCO, 256 pixels": sorted((data / "coco-2500" / ["train2014", "val2014"][turn]).iterdir())[:500],
        "COCO, full size": full,
        "Flickr8k": sorted(flickr8k.glob("*.jpg"))[turn::2][:250],
    }
    for group, files in photographs.items():
        yield from (Picture(group, file.name, False, _opened(file)) for file in files)
    for group, change in HARDER_PHOTOGRAPHS.items():
        for file in full[:12]:
            yield Picture(f"photographs, {group}", file.name, False, change(image := _opened(file), image))
    for number in range(12):
        yield Picture("generated scenes", str(number), False, make_scene(turn, number).draw())


def _figures(data: Path, turn: int, grounds: list[Path]) -> Iterator[Picture]:
    labels = json.loads((data / "wild-charts/labels.json").read_text())
    wild = sorted((data / "wild-charts").glob("*.[jp][pn]g"))
    wild = [file for file in wild if labels[file.stem].get("style") != "logo"][turn::2]
    published = sorted((data / "published-charts").glob("*.png"))[turn::14]
    for group, files in {"wild charts": wild, "published charts": published}.items():
        yield from (Picture(group, file.name, True, _opened(file)) for file in files)
    for number in range(5):
        chart = figure_of("varied", turn, number, number).draw().image.convert("RGB")
        yield Picture("generated charts", str(number), True, chart)
    with TemporaryDirectory() as folder:
        for entry in other_entries(turn, 10, Path(folder)):
            yield Picture("generated other figures", entry.file, True, _opened(Path(folder, entry.file)))
    for start, (group, change) in enumerate(HARDER_FIGURES.items()):
        for file, ground in zip(wild[start::5], grounds[start:], strict=False):
            image = ImageOps.contain(_opened(file), (800, 800))
            yield Picture(f"figures, {group}", file.name, True, change(image, _opened(ground)))
