"""A narrow field with formulaic captions: noisy textures under trade names that no model has seen for them.

python benchmarks/swatches.py DIR    # writes DIR/captions.csv and 550 pictures

As in real sets of this kind, a picture's five captions repeat a few sentences, and only some tell its flaw.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

SIDE = 224
SPLITS = {"train": 400, "val": 50, "test": 100}
WEAVES = [
    "twill",
    "serge",
    "poplin",
    "damask",
    "gabardine",
    "tweed",
    "chenille",
    "moire",
    "crepe",
    "ottoman",
    "seersucker",
    "organza",
]
FLAWS = ["a stain", "two holes", "a long tear", "no flaw"]
SENTENCES = [
    "this is a piece of {weave} with {flaw} .",
    "there is {flaw} in the {weave} .",
    "the {weave} is {tone} and evenly woven .",
    "a {tone} {weave} sample lies on the table .",
    "many threads are woven into a {tone} {weave} with {flaw} .",
]


def draw(weave: int, flaw: int, dark: bool, random: np.random.Generator) -> Image.Image:
    """A weave is three waves of its own, seen at any angle and at about one scale."""
    waves = np.random.default_rng(weave).uniform([0.05, 0], [0.5, np.pi], (3, 2))
    y, x = np.mgrid[:SIDE, :SIDE] * random.uniform(0.8, 1.25)
    turn = random.uniform(0, np.pi)
    shades = sum(
        np.sin(rate * (x * np.cos(angle + turn) + y * np.sin(angle + turn))) for rate, angle in waves
    )
    ground = random.uniform(*((50, 110) if dark else (140, 200)), 3)
    pixels = ground + 18 * shades[..., None] + random.normal(0, 15, (SIDE, SIDE, 1))
    image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    pen, (first, second) = ImageDraw.Draw(image, "RGBA"), random.uniform(30, SIDE - 30, (2, 2))
    if flaw == 0:
        pen.ellipse([*first - 22, *first + 22], (70, 40, 10, 110))
    for centre in (first, second) if flaw == 1 else ():
        pen.ellipse([*centre - 5, *centre + 5], "black")
    if flaw == 2:
        pen.line([*first, *SIDE - first + 20], "black", 2)
    return image


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    random, rows = np.random.default_rng(0), [("file", "caption", "split")]
    for split, name in ((split, f"{split}-{n}.png") for split, count in SPLITS.items() for n in range(count)):
        weave, flaw, dark = random.integers([len(WEAVES), len(FLAWS), 2])
        draw(weave, flaw, dark, random).save(folder / name)
        words = {"weave": WEAVES[weave], "flaw": FLAWS[flaw], "tone": "dark" if dark else "pale"}
        chosen = random.choice(random.choice(SENTENCES, 3, replace=False), 5)
        rows += [(name, sentence.format(**words), split) for sentence in chosen]
    with (folder / "captions.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
