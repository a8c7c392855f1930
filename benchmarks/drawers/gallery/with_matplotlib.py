"""Matplotlib, in its default look, seaborn's and some others."""

from collections.abc import Iterator

import matplotlib.figure
import matplotlib.style
import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.ticker import MaxNLocator
from PIL import Image

from capt.core.charts.geometry import Rectangle

from .figure import Drawn, Figure, Panel, ink_on

_BARE = {"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}
_STYLES = [[], [], [_BARE], ["seaborn-v0_8"], ["seaborn-v0_8-whitegrid", "seaborn-v0_8-deep"], ["bmh"]]
_STYLES += [["fivethirtyeight"], ["tableau-colorblind10", _BARE], ["dark_background"], ["petroff10"]]
_STYLES += [["seaborn-v0_8-ticks", "seaborn-v0_8-muted", _BARE]]
_LEGENDS = {
    "right": {"loc": "center left", "bbox_to_anchor": (1.01, 0.5)},
    "top": {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 6, "columnspacing": 1},
    "inside": {"loc": "upper right"},
}
_SIDES = {
    "within": ((0, 0), "center", "center"),
    "above": ((0, 2), "center", "bottom"),
    "left": ((-6, 0), "right", "center"),
    "right": ((5, 0), "left", "center"),
}


def draw(figures: list[Figure]) -> Iterator[Drawn]:
    for figure in figures:
        sizes = ["font.size", "axes.labelsize", "xtick.labelsize", "ytick.labelsize", "legend.fontsize"]
        font = dict.fromkeys(sizes, 0.72 * figure.font_size) | {"font.family": figure.font}
        with matplotlib.style.context(["default", *figure.choose(_STYLES), font, {"axes.axisbelow": True}]):
            drawn = _figure(figure)
        yield drawn


def _figure(figure: Figure) -> Drawn:
    inches = figure.width / 100, figure.height / 100
    page = matplotlib.figure.Figure(inches, 100 * figure.zoom, layout="constrained")
    heads = 8 + figure.font_size * (2 * bool(figure.title) + 1.6 * bool(figure.subtitle))
    top, bottom = 1 - heads / figure.height, 22 * bool(figure.source) / figure.height
    left, side = figure.choose([(0.5, "center"), (0.02, "left"), (0.5, "center")])
    weight = figure.choose(["bold", "normal"])
    page.text(left, 1 - 8 / figure.height, figure.title, ha=side, va="top", size="x-large", weight=weight)
    page.text(left, top, figure.subtitle, ha=side, va="bottom")
    page.text(0.02, 6 / figure.height, figure.source, size="small", alpha=0.75)
    grid = page.subplots(figure.rows, figure.columns, sharey=figure.shared_axis, squeeze=False)
    for axes, panel in zip(grid.flat, figure.panels, strict=True):
        _panel(axes, panel, figure)
    for axes in grid[:, 1:].flat if figure.shared_axis else ():
        axes.set_ylabel("")
    right, entries, row = 1.0, grid[0, 0].get_legend_handles_labels(), 2.6 * figure.font_size / figure.height
    if figure.shared_legend and figure.side == "right":
        page.legend(*entries, loc="center right")
        right = 1 - 135 / figure.width
    elif figure.shared_legend and figure.side == "top":
        page.legend(*entries, loc="upper center", bbox_to_anchor=(0.5, top), ncols=6)
        top -= row
    elif figure.side == "bottom" and figure.panels[0].legend:
        page.legend(*entries, loc="lower center", bbox_to_anchor=(0.5, bottom), ncols=6, columnspacing=1)
        bottom += row
    page.set_layout_engine("constrained", rect=(0.005, bottom, right - 0.015, top - bottom), h_pad=0.07)
    canvas = FigureCanvasAgg(page)
    canvas.draw()
    image = Image.fromarray(np.array(canvas.buffer_rgba()))
    boxes = [axes.bbox for axes in grid.flat]
    return Drawn(image, [Rectangle(b.x0, image.height - b.y1, b.x1, image.height - b.y0) for b in boxes])


def _panel(axes: Axes, panel: Panel, figure: Figure) -> None:
    marks = {"line": _lines, "dot_line": _lines, "area": _areas, "scatter": _points, "box": _boxes}
    (marks | {"pie": _pie, "heat_map": _cells}).get(panel.chart_type, _bars)(axes, panel, figure)
    on_top = panel.legend and not figure.shared_legend and figure.side == "top"
    axes.set_title(panel.title, size="large", pad=26 if on_top else 6)
    if panel.legend and not figure.shared_legend and figure.side in _LEGENDS:
        axes.legend(**_LEGENDS[figure.side])
    if panel.chart_type == "pie":
        return
    _axes(axes, panel)
    for note in panel.notes:
        ink = f"C{note.series}" if panel.chart_type.endswith("line") else None
        if panel.chart_type == "heat_map":
            ink = ink_on(axes.images[0].to_rgba(float(note.text)))
        elif note.side == "within":
            ink = ink_on(f"C{note.series}")
        (offset, across, up), at = _SIDES[note.side], (note.y, note.x) if panel.level else (note.x, note.y)
        axes.annotate(note.text, at, offset, textcoords="offset points", ha=across, va=up, color=ink)


def _axes(axes: Axes, panel: Panel) -> None:
    x, y = "yx" if panel.level else "xy"
    places, values = getattr(axes, f"{x}axis"), getattr(axes, f"{y}axis")
    places.set_label_text(panel.category_name)
    if panel.axis == "labels":
        turned = {"rotation": panel.angle, "ha": "right" if panel.angle == 45 else "center"}
        places.set_ticks(panel.ticks, [panel.labels[n] for n in panel.ticks], **turned if panel.angle else {})
    if panel.chart_type == "heat_map":
        return
    values.set_label_text(panel.value_name)
    axes.set(**{f"{x}lim": panel.reach} if panel.reach else {})
    axes.set(**{f"{y}lim": panel.limits} if panel.limits else {})
    axes.yaxis.set_inverted(panel.level)
    if panel.log:
        axes.set_yscale("log")
    if panel.suffix:
        values.set_major_formatter("{x:g}" + panel.suffix)
    if panel.chart_type == "histogram":
        values.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    if not panel.value_axis:
        values.set_ticks([])
        axes.grid(False)
        axes.spines[["top", "right", "bottom" if panel.level else "left"]].set_visible(False)


def _bars(axes: Axes, panel: Panel, figure: Figure) -> None:
    edge = figure.choose([None, "white", "black"]) if panel.chart_type == "histogram" else None
    for number, each in enumerate(panel.series):
        look = {"color": f"C{number}", "edgecolor": edge, "linewidth": 0.8, "label": each.name}
        if panel.hatched:
            look |= {"hatch": ["//", "..", "xx"][number], "edgecolor": "black"}
            look |= {"color": "white"} if figure.look % 3 == 0 else {}
        if each.spread:
            look |= {"yerr": each.spread, "capsize": figure.choose([0, 3, 4])}
            look["error_kw"] = {"ecolor": rcParams["text.color"], "lw": 1.2, "capthick": 1.2}
        (axes.barh if panel.level else axes.bar)(each.x, each.values, panel.thickness, each.low, **look)


def _lines(axes: Axes, panel: Panel, figure: Figure) -> None:
    for number, each in enumerate(panel.series):
        x = np.array(panel.labels, "datetime64") if panel.axis == "dates" else each.x
        marker = figure.choose(["oooooo", "os^Dvp"])[number] if panel.chart_type == "dot_line" else None
        dashes = ["-", "--", "-.", ":"][number % 4] if figure.look % 7 == 0 else "-"
        axes.plot(x, each.values, marker=marker, ls=dashes, color=f"C{number}", label=each.name)
        if each.spread:
            edges = np.subtract(each.values, each.spread), np.add(each.values, each.spread)
            axes.fill_between(x, *edges, color=f"C{number}", alpha=0.22, linewidth=0)


def _areas(axes: Axes, panel: Panel, figure: Figure) -> None:
    opacity = figure.choose([1, 0.8, 0.45])
    for number, each in enumerate(panel.series):
        axes.fill_between(each.x, each.low, each.high, fc=f"C{number}", alpha=opacity, label=each.name)
        if opacity < 0.5:
            axes.plot(each.x, each.high, color=f"C{number}")
    axes.margins(x=figure.choose([0, 0.04]))
    axes.set_ylim(0)


def _points(axes: Axes, panel: Panel, figure: Figure) -> None:
    for each, marker in zip(panel.series, figure.choose(["ooo", "o^s"]), strict=False):
        size = 12 if len(each.x) > 60 else 32
        axes.scatter(
            each.x, each.values, size, marker=marker, alpha=figure.choose([1, 1, 0.7]), label=each.name
        )


def _boxes(axes: Axes, panel: Panel, figure: Figure) -> None:
    levels = zip(*(each.values for each in panel.series), strict=True)
    boxes = [
        dict(zip(["whislo", "q1", "med", "q3", "whishi"], own, strict=True))
        | {"fliers": [y for x, y in panel.outliers if x == place]}
        for place, own in enumerate(levels)
    ]
    filled, orientation = figure.look % 3 > 0, "horizontal" if panel.level else "vertical"
    look = {"patch_artist": filled, "medianprops": {"color": "black"} if filled else {}}
    parts = axes.bxp(boxes, range(len(boxes)), widths=panel.thickness, orientation=orientation, **look)
    for place, box in enumerate(parts["boxes"] if filled else ()):
        box.set_facecolor(f"C{place * (figure.look % 2)}")


def _pie(axes: Axes, panel: Panel, figure: Figure) -> None:
    wedges, _, shares = axes.pie(
        panel.series[0].values,
        labels=panel.labels,
        labeldistance=None if panel.legend else 1.1,
        autopct="%.0f%%",
        pctdistance=0.72,
        startangle=figure.choose([0, 90]),
        wedgeprops={"width": 1 - panel.hole},
    )
    for wedge, share in zip(wedges, shares, strict=True):
        share.set_color(ink_on(wedge.get_facecolor()))


def _cells(axes: Axes, panel: Panel, figure: Figure) -> None:
    ramp = figure.choose(["viridis", "Blues", "magma", "YlOrRd", "coolwarm", "YlGnBu", "viridis"])
    cells = axes.imshow([each.values for each in panel.series], ramp, aspect="auto")
    axes.set_yticks(range(len(panel.series)), [each.name for each in panel.series])
    axes.grid(False)
    axes.figure.colorbar(cells, label=panel.value_name)
