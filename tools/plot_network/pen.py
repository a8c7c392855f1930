"""The look of one figure: its paper, type and colours, and the words and numbers that it prints."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass

import matplotlib
import numpy as np

from capt.core.charts.dice import Dice
from capt.core.charts.geometry import Rectangle
from capt.core.charts.synthesis.varied.words import NAMES, SUBTITLES
from capt.core.reading.masks import Floats

from .sheet import FONTS, Align, Colour, Sheet

_NAMES = [name.encode("ascii", "ignore").decode() for names in NAMES.values() for name in names]
_WORDS = " ".join([*_NAMES, *SUBTITLES]).replace("{", "").replace("}", "").lower().split()
_PALETTES = ("tab10", "tab10", "Set1", "Set2", "Dark2", "Paired", "Pastel1", "Accent", "tab20b", "tab20c")
SHADES = ("viridis", "jet", "RdBu", "coolwarm", "Blues", "Reds", "magma", "YlGnBu", "Greys", "hot", "RdYlGn")
_COLOURS = 10


@dataclass(frozen=True)
class Pen:
    sheet: Sheet
    dice: Dice
    paper: Colour
    ink: Colour
    colours: Sequence[Colour]
    font: str
    size: float
    """Of the labels' type, in pixels."""

    @classmethod
    def on_new_sheet(cls, width: int, height: int, size: float, dice: Dice) -> "Pen":
        tone = dice.weighted({255: 77, 240: 14, 35: 9})
        paper = tuple(float(tone + dice.whole(-12, 12) * (tone < 255)) for _ in range(3))
        grey = dice.one_of([0, 0, 40, 80, 130])
        ink = (float(grey if tone > 128 else 240 - grey),) * 3
        return cls(Sheet(width, height, paper), dice, paper, ink, _palette(dice), dice.one_of(FONTS), size)

    def colour(self, series: int) -> Colour:
        return self.colours[series % len(self.colours)]

    def faint(self, share: float, colour: Colour | None = None) -> Colour:
        """So much of the ink, or of a colour, on the paper."""
        return tuple(p + share * (c - p) for p, c in zip(self.paper, colour or self.ink, strict=True))

    def write(
        self, x: float, y: float, words: str, align: Align = "centre", angle: int = 0, ink: Colour = ()
    ) -> float:
        return self.sheet.text((x, y), words, self.size, ink or self.ink, self.font, align, angle)

    def name(self, room: float) -> str:
        """One that fits in so many pixels."""
        return self.dice.one_of(_NAMES)[: max(1, int(room / (0.56 * self.size)))].strip()

    def phrase(self, room: float) -> str:
        words = " ".join(self.dice.one_of(_WORDS) for _ in range(1 + int(room / (2.5 * self.size))))
        return words[: max(1, int(room / (0.53 * self.size)))].strip().capitalize()

    def number(self) -> str:
        whole = self.dice.whole(1, 99)
        return self.dice.one_of([f"{whole}", f"{whole}", f"{whole}%", f"{whole / 10}", f"0.{whole}"])

    def ticks(self, count: int) -> list[str]:
        start, step = self.dice.one_of([(0, 1), (0, 5), (0, 20), (0, 0.2), (0, 500), (-2, 1), (1990, 5)])
        form = self.dice.one_of(["{:g}", "{:g}", "{:g}", "{:g}%", "{:.1f}"]) if start < 1000 else "{}"
        return [form.format(start + step * each) for each in range(count)]

    def paragraph(self, box: Rectangle, align: Align = "left") -> None:
        x = {"left": box.left, "centre": box.centre[0], "right": box.right}[align]
        for y in np.arange(box.top + 0.6 * self.size, box.bottom - 0.3 * self.size, 1.3 * self.size):
            self.write(x, float(y), self.phrase(box.width * self.dice.between(0.45, 1)), align)


def shades(name: str, values: Floats) -> Floats:
    return np.asarray(matplotlib.colormaps[name](values)[..., :3] * 255)


def _palette(dice: Dice) -> list[Colour]:
    kind = dice.weighted({"named": 4, "any": 4, "ramp": 1.2, "greys": 1.2})
    if kind == "named":
        table = matplotlib.colormaps[dice.one_of(_PALETTES)]
        colours = table((np.arange(_COLOURS) + dice.one_of([0, 0, 1, 3])) % table.N)[:, :3] * 255
    elif kind == "ramp":
        colours = shades(dice.one_of(SHADES), 0.9 - np.arange(_COLOURS) * dice.between(0.15, 0.3) % 0.7)
    elif kind == "greys":
        colours = dice.rng.permutation(np.linspace(0, 215, _COLOURS))[:, None].repeat(3, axis=1)
    else:
        hsv = dice.rng.uniform((0, 0.15, 0.35), 1, (_COLOURS, 3))
        colours = np.array([colorsys.hsv_to_rgb(*each) for each in hsv]) * 245
    return [tuple(each) for each in colours.tolist()]
