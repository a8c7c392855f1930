"""Apache ECharts, in its default, dark and fifth-version themes."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from ..browser import easel, node_module
from .figure import Drawn, Figure
from .layout import places, plots_in_pixels


def draw(figures: list[Figure]) -> Iterator[Drawn]:
    scripts = node_module("echarts/dist/echarts.min.js"), node_module("echarts/theme/v5.js")
    with easel(*scripts, Path(__file__).with_suffix(".js")) as page:
        for figure in figures:
            fields = asdict(figure) | {"places": [asdict(place) for place in places(figure)]}
            image = page.picture(figure.width, figure.height, figure.zoom, "figure => draw(figure)", fields)
            yield Drawn(image, plots_in_pixels(figure))
