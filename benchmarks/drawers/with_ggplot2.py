"""R's ggplot2, in its own themes. Its text is measured on a twin drawn as SVG."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from .browser import HERE, easel
from .order import Order
from .proof import Proof


@contextmanager
def drawer():
    def draw(orders: list[Order]) -> Iterator[Proof]:
        with TemporaryDirectory() as name:
            folder = Path(name)
            for number, order in enumerate(orders):
                fields = asdict(order) | {"side": order.side, "limits": order.limits()}
                (folder / f"{number}.json").write_text(json.dumps(fields))
            subprocess.run(["Rscript", HERE / "with_ggplot2.R", folder], check=True)
            for number, order in enumerate(orders):
                texts = page.measure(order, (folder / f"{number}.svg").read_text())
                yield Proof(Image.open(folder / f"{number}.png"), texts)

    with easel() as page:
        yield draw
