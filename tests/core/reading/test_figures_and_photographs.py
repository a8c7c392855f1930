"""Which pictures are figures. Every picture here is one or the other by the way in which it was made."""

import io

import numpy as np
import pytest
from matplotlib import cbook
from PIL import Image, ImageChops, ImageDraw, ImageFont, ImageOps
from plotted import new_axes

from capt.core.charts.geometry import Rectangle
from capt.core.reading.figures import is_figure
from capt.core.reading.glance import is_plainly_photograph
from capt.core.reading.ocr.text import Text
from capt.core.reading.page import Page
from capt.core.reading.reader import ChartReader
from capt.core.vision.scenes import make_scene

PORTRAIT = Image.open(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)).convert("RGB")
READER = ChartReader()


def saved(save, **options):
    save(data := io.BytesIO(), **options)
    return Image.open(data).convert("RGB")


def heat_map():
    axes = new_axes()
    axes.imshow(np.random.default_rng(0).random((12, 16)), interpolation="bicubic", extent=(0, 80, 0, 60))
    return saved(axes.figure.savefig)


def scanned(image):
    grain = np.random.default_rng(0).normal(0, 6, (image.height, image.width, 1))
    pixels = 0.8 * np.asarray(image.rotate(2, Image.BICUBIC, fillcolor="white")) + grain
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def on_the_portrait(image):
    return ImageChops.multiply(image, PORTRAIT.resize(image.size).point(lambda level: 130 + level // 2))


@pytest.mark.parametrize(
    "change",
    [
        ImageOps.invert,
        scanned,
        on_the_portrait,
        lambda image: saved(ImageOps.contain(image, (400, 400)).save, format="JPEG", quality=30),
    ],
    ids=["dark", "scanned", "on a photograph", "small and coarse"],
)
def test_a_heat_map_is_a_figure_though_it_is_shaded(change):
    assert READER.if_figure(change(heat_map())) is not None


def test_a_scanned_chart_is_a_chart_though_it_is_not_measured():
    axes = new_axes()
    axes.bar(["North", "South", "East", "West"], [41, 33, 20, 12])
    scan = scanned(saved(axes.figure.savefig))
    for (reading,) in (READER(scan), READER.if_figure(scan)):
        assert (reading.type, reading.marks) == ("vertical_bar", [])


def test_a_product_on_white_with_a_caption_and_a_generated_scene_are_no_figures():
    product = ImageOps.expand(PORTRAIT.resize((200, 240)), 150, "white")
    ImageDraw.Draw(product).text((150, 410), "Grace Hopper\n1984", "black", ImageFont.load_default(20))
    assert READER.if_figure(product) is None
    assert READER.if_figure(make_scene(0, 0).draw()) is None


@pytest.mark.parametrize("image", [PORTRAIT, PORTRAIT.convert("L").convert("RGB")], ids=["colour", "grey"])
def test_a_plain_photograph_costs_no_ocr(image):
    reader = ChartReader(networks=object())
    assert reader.if_figure(image) is None and reader(image) == []


def test_few_real_photographs_are_suspect_and_every_published_chart_is(shared):
    def plain(pattern):
        files = sorted((shared / "data").glob(pattern))[:40]
        return [is_plainly_photograph(Image.open(file).convert("RGB")) for file in files]

    assert np.mean(plain("coco-2500/train2014/*.jpg")) >= 0.9
    assert not any(plain("published-charts/*.png"))


def in_a_row(*words):
    return [(word, 60 + 45 * place, 300) for place, word in enumerate(words)]


def in_a_column(*words):
    return [(word, 60, 100 + 60 * place) for place, word in enumerate(words)]


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        (in_a_column("30", "20", "10"), True),
        (in_a_column("6", "4", "2", "0"), True),
        (in_a_row("2019", "2020", "2021", "2022"), True),
        ([("45%", 100, 90), ("30%", 300, 200), ("25%", 180, 420)], True),
        (in_a_row(*"123456789"), False),
        (in_a_column("NO", "PARKING", "8 TO 6", "TOW", "AWAY"), False),
        ([("42", 100, 90), ("1987", 300, 200), ("17", 180, 420)], False),
    ],
    ids=["axis", "axis of digits", "years", "shares", "keyboard", "sign", "numbers on shirts"],
)
def test_print_on_a_photograph_makes_it_a_figure_only_if_it_is_set_out_as_data(printed, expected):
    boxes = [(word, Rectangle(x, y, x + 8 * len(word), y + 12)) for word, x, y in printed]
    texts = [Text(*box.centre, box.width, box.height, text=word, confidence=1) for word, box in boxes]
    assert is_figure(Page(np.asarray(PORTRAIT), texts)) is expected


@pytest.mark.parametrize("size", [(1, 2), (3, 3), (3000, 2), (2, 3000)])
def test_pictures_of_odd_sizes_are_no_figures(size):
    image = Image.new("RGB", size, "white")
    image.putpixel((0, 0), (0, 0, 0))
    assert READER.if_figure(image) is None
