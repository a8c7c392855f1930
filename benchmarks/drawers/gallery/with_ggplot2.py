"""R's ggplot2, in its own themes. Panels that are alike become facets."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from .figure import Drawn, Figure


def draw(figures: list[Figure]) -> Iterator[Drawn]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        for figure in figures:
            (folder / f"{figure.name}.json").write_text(json.dumps(asdict(figure)))
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), folder], check=True)
        for figure in figures:
            yield Drawn(Image.open(folder / f"{figure.name}.png"))
