"""LibreOffice's charts, each alone on a page of Draw. Its text is measured on the same page saved as SVG."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from jinja2 import Template
from PIL import Image

from .browser import HERE, easel
from .order import Order
from .proof import Proof

_PALETTE = ["#004586", "#ff420e", "#ffd320", "#579d1c", "#7e0021", "#83caff", "#314004", "#aecf00"]
"""What a new chart gets. A file has to state its colours."""


@contextmanager
def drawer():
    template = Template((HERE / "with_libreoffice.fodg").read_text(), autoescape=True)

    def draw(orders: list[Order]) -> Iterator[Proof]:
        files = [folder / f"{number}.fodg" for number in range(len(orders))]
        for file, order in zip(files, orders, strict=True):
            colours = order.colours(_PALETTE)
            file.write_text(
                template.render(order=order, chart=order.chart, design=order.design, colours=colours)
            )
        office = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
        for kind in ("png", "svg"):
            subprocess.run(
                [*office, "--convert-to", kind, "--outdir", folder, *files], check=True, capture_output=True
            )
        for file, order in zip(files, orders, strict=True):
            yield Proof(
                Image.open(file.with_suffix(".png")),
                page.measure(order, file.with_suffix(".svg").read_text()),
            )

    with easel() as page, TemporaryDirectory() as name:
        folder = Path(name)
        yield draw
