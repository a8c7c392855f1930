"""seaborn and pandas, on matplotlib's own axes, legends and layout."""

from contextlib import contextmanager

import matplotlib.style
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D
from PIL import Image

from .order import Order
from .proof import Proof, Written

_DPI = 90


@contextmanager
def drawer():
    yield lambda orders: map(_draw, orders)


def _draw(order: Order) -> Proof:
    theme = order.theme(["default", "darkgrid", "whitegrid", "ticks", "default", "bmh"], ["dark_background"])
    style = theme if theme in ("default", *matplotlib.style.available) else sns.axes_style(theme)
    with matplotlib.style.context(["default", style, {"text.parse_math": False}]):
        size = order.design.width / _DPI, order.design.height / _DPI
        figure = Figure(size, _DPI * order.zoom, layout="constrained")
        canvas, axes = FigureCanvasAgg(figure), figure.subplots()
        palette = sns.color_palette(None if isinstance(style, str) else "deep")
        (_pie if order.chart.type == "pie" else _plot)(order, order.colours(list(palette)), axes)
        axes.set_title(order.chart.title)
        texts = _record(canvas.get_renderer(), order.zoom)
        canvas.draw()
        return Proof(Image.fromarray(np.asarray(canvas.buffer_rgba())), texts)


def _plot(order: Order, colours: list, axes: Axes) -> None:
    chart, design, table = (
        order.chart,
        order.design,
        pd.DataFrame(np.transpose(order.rows), columns=order.names),
    )
    if chart.has_lines:
        look = {"marker": "o", "linestyle": "-" if design.joined else ""} if chart.type == "dot_line" else {}
        palette, dashes = colours[: len(order.names)], order.look % 2 == 0 and not look
        sns.lineplot(table, palette=palette, dashes=dashes, legend=order.several, ax=axes, **look)
        for place, text in enumerate(order.written[0] if order.prints else []):
            axes.annotate(
                text, (place, order.rows[0][place]), (0, 6), textcoords="offset points", ha="center"
            )
    else:
        table[""].plot(
            kind="barh" if order.level else "bar", color=colours, width=0.5 + order.look % 2 * 0.3, ax=axes
        )
        if order.prints:
            axes.bar_label(axes.containers[0], order.written[0], padding=2)
    places, values = (axes.yaxis, axes.xaxis) if order.level else (axes.xaxis, axes.yaxis)
    turned = {"rotation": order.angle, "ha": "right" if order.angle == 45 or order.level else "center"}
    places.set_ticks(range(0, len(order.places), order.every), order.places[:: order.every], **turned)
    places.set_inverted(order.level)
    places.set_label_text(chart.category_name)
    values.set_label_text(chart.value_name)
    (axes.set_xlim if order.level else axes.set_ylim)(order.limits(design.key == "inside"))
    if order.several:
        beside = {} if design.key == "inside" else {"loc": "upper left", "bbox_to_anchor": (1, 1)}
        axes.legend(title=order.legend_title, **beside)


def _pie(order: Order, colours: list, axes: Axes) -> None:
    written, hole, legend = iter(order.written[0]), order.design.hole, order.design.has_legend
    axes.pie(
        order.rows[0],
        labels=order.places,
        labeldistance=None if legend else 1.1,
        colors=colours,
        autopct=(lambda _: next(written)) if order.prints else None,
        pctdistance=(1 + hole) / 2 if hole else 0.6,
        wedgeprops={"width": 1 - hole} if hole else None,
        explode=[0.08 * (place == 0 and order.look % 4 == 0) for place in range(len(colours))],
        startangle=90 * (order.look % 2),
    )
    if legend:
        axes.legend(title=order.legend_title, loc="center left", bbox_to_anchor=(1, 0.5))


def _record(renderer: RendererAgg, zoom: float) -> list[Written]:
    """A list that grows as the renderer writes."""
    texts, draw_text = [], renderer.draw_text

    def recording(pen, x, y, text, font, angle, ismath=False, mtext=None):
        width, height, descent = renderer.get_text_width_height_descent(text, font, ismath)
        box = [(0, descent - height), (width, descent - height), (width, descent), (0, descent)]
        place = Affine2D().rotate_deg(-angle).translate(x, y).scale(1 / zoom)
        texts.append(Written(text, place.transform(box).tolist()))
        draw_text(pen, x, y, text, font, angle, ismath, mtext)

    renderer.draw_text = recording
    return texts
