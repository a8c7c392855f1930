"""Chart.js, with its plugin for printed values."""

from contextlib import contextmanager
from dataclasses import asdict

from .browser import HERE, easel, node_module


@contextmanager
def drawer():
    library = node_module("chart.js/dist/chart.umd.js")
    plugin = node_module("chartjs-plugin-datalabels/dist/chartjs-plugin-datalabels.min.js")
    with easel(library, plugin, HERE / "with_chartjs.js") as page:
        yield lambda orders: (page.draw(order, "order => draw(order)", asdict(order)) for order in orders)
