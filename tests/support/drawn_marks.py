"""Pages with bars and pies whose sizes are known, and whose texts are given in place of OCR."""

import io
import math

import numpy as np
from PIL import Image, ImageDraw

from capt.core.charts.geometry import Rectangle
from capt.core.reading.legend import Legend, LegendEntry
from capt.core.reading.ocr.text import Text
from capt.core.reading.page import Page
from capt.core.reading.table import Name

NAMES = ["North", "South", "East", "West", "Centre", "Coast", "Hills", "Delta"]
BLUE, ORANGE, GREEN, RED = (31, 119, 180), (255, 127, 14), (44, 160, 44), (214, 39, 40)
FINE = 4


class Sheet:
    """It is drawn finely and then reduced, so that edges fall within pixels."""

    def __init__(self, ground="white"):
        self.image = Image.new("RGB", (480 * FINE, 360 * FINE), ground)
        self.pen = ImageDraw.Draw(self.image)
        self.texts = []

    def box(self, left, top, right, bottom, fill, outline=None):
        (left, right), (top, bottom) = sorted((left, right)), sorted((top, bottom))
        corners = [round(FINE * edge) for edge in (left, top, right, bottom)]
        if corners[2] > corners[0] and corners[3] > corners[1]:
            self.pen.rectangle([*corners[:2], corners[2] - 1, corners[3] - 1], fill, outline, FINE)

    def wedge(self, centre, radius, start, stop, fill, outline=None):
        """Degrees go clockwise from the top."""
        around = [FINE * (middle + way * radius) for way in (-1, 1) for middle in centre]
        self.pen.pieslice(around, start - 90, stop - 90, fill, outline, FINE // 2 + 1)

    def line(self, points, colour):
        self.pen.line([(FINE * x, FINE * y) for x, y in points], colour, FINE)

    def write(self, words, x, y, along=0.5, size=12):
        """`along` says which point of it lies at x: 0 is its start and 1 its end."""
        length, height = 0.55 * size * len(words), size / Text(0, 0, 1, 1, 0, words).size
        self.texts.append(Text(x + (0.5 - along) * length, y, length, height, 0, words, 0.995))

    def legend(self, names, colours):
        entries, before = [], len(self.texts)
        for row, (name, colour) in enumerate(zip(names, colours, strict=False)):
            sample = Rectangle(410, 20 + 18 * row, 420, 30 + 18 * row)
            self.box(*sample, colour)
            self.write(name, 425, sample.centre[1], along=0)
            entries.append(LegendEntry(Name(name, 0.995), np.array(colour, float), "patch", sample))
        return Legend(entries, Rectangle(410, 20, 470, sample.bottom), 0.99, texts=self.texts[before:])

    def page(self, quality=None):
        image = self.image.reduce(FINE)
        if quality:
            image.save(file := io.BytesIO(), "JPEG", quality=quality)
            image = Image.open(file)
        return Page(np.array(image), self.texts)


def on_circle(centre, radius, degrees):
    turn = math.radians(degrees)
    return centre[0] + radius * math.sin(turn), centre[1] - radius * math.cos(turn)
