"""Apache ECharts, in its default, dark and fifth-version themes."""

from contextlib import contextmanager
from dataclasses import asdict

from .browser import HERE, easel, node_module


@contextmanager
def drawer():
    scripts = node_module("echarts/dist/echarts.min.js"), node_module("echarts/theme/v5.js")
    with easel(*scripts, HERE / "with_echarts.js") as page:
        yield lambda orders: (page.draw(order, "order => draw(order)", asdict(order)) for order in orders)
