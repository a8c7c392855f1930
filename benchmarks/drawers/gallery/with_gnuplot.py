"""gnuplot's cairo terminal, in its own colours, patterns and point types."""

import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from .figure import Drawn, Figure, Panel, ink_on
from .layout import Place, places, plots_in_pixels

_COLOURS = ["#9400d3", "#009e73", "#56b4e9", "#e69f00", "#f0e442", "#0072b2"]
_RAMPS = ["rgbformulae 7,5,15", "defined (0 'white', 1 'dark-green')", "rgbformulae 33,13,10"]
_SIDES = {
    "within": "center",
    "above": "center offset 0,0.6",
    "left": "right offset -1,0",
    "right": "left offset 1,0",
}


def draw(figures: list[Figure]) -> Iterator[Drawn]:
    with TemporaryDirectory() as folder:
        script = "\n".join(line for figure in figures for line in _figure(figure))
        subprocess.run(["gnuplot"], input=script.encode(), cwd=folder, check=True)
        for figure in figures:
            yield Drawn(Image.open(Path(folder, f"{figure.name}.png")), plots_in_pixels(figure))


def _figure(figure: Figure) -> Iterator[str]:
    size, zoom = figure.font_size, figure.zoom
    page = (
        f"size {round(zoom * figure.width)},{round(zoom * figure.height)} fontscale {zoom} linewidth {zoom}"
    )
    yield f"set encoding utf8; set terminal pngcairo noenhanced {page} font '{figure.font},{0.72 * size}'"
    yield f"set output '{figure.name}.png'; set multiplot"
    for number, (panel, place) in enumerate(zip(figure.panels, places(figure), strict=True)):
        yield "reset"
        if number == 0:
            middle = figure.width / 2
            yield f'set label "{figure.title}" at {_at(figure, middle, 8 + size)} center font ",{size}"'
            yield f'set label "{figure.subtitle}" at {_at(figure, middle, 8 + 2.6 * size)} center'
            yield f'set label "{figure.source}" at {_at(figure, 10, figure.height - size)}'
        yield from _frame(figure, panel, place)
        yield from _pie(panel, place) if panel.chart_type == "pie" else _plot(figure, panel, place)
    yield "unset multiplot; unset output"


def _at(figure: Figure, x: float, y: float) -> str:
    return f"screen {x / figure.width},{1 - y / figure.height}"


def _frame(figure: Figure, panel: Panel, place: Place) -> Iterator[str]:
    (left, top, right, bottom), key = place.plot, place.key
    edges = [left / figure.width, right / figure.width, 1 - bottom / figure.height, 1 - top / figure.height]
    yield from (f"set {side}margin at screen {edge}" for side, edge in zip("lrbt", edges, strict=True))
    title = _at(figure, (left + right) / 2, place.title_foot - 0.5 * figure.font_size)
    yield f'set label "{panel.title}" at {title} center'
    yield f"set style fill {figure.choose(['solid 1 noborder', 'solid 0.6 border', 'solid 1 border -1'])}"
    if not key:
        yield "unset key"
        return
    flow = "horizontal maxrows 1 reverse Left width 2" if key.in_a_row else "vertical"
    yield f"set key at {_at(figure, key.x, key.y + 3)} {key.across} {key.down} {flow} samplen 2"


def _block(name: str, *columns: Iterable) -> str:
    rows = (" ".join(map(str, row)) for row in zip(*columns, strict=True))
    return "\n".join([f"${name} << END", *rows, "END"])


def _tics(texts: list[str], printed: Iterable[int]) -> str:
    return "(" + ", ".join(f'"{texts[place]}" {place}' for place in printed) + ")"


def _plot(figure: Figure, panel: Panel, place: Place) -> Iterator[str]:
    (x, y), kind = "yx" if panel.level else "xy", panel.chart_type
    yield f'set {x}label "{panel.category_name}"; set {y}label "{panel.value_name}"'
    yield f"set format {y} '%g{panel.suffix * 2}'; set {y}tics nomirror; set {x}tics nomirror"
    yield figure.choose(["", "", "set grid", "set border 3", f"set grid {y}tics; set border 3"])
    if panel.axis == "labels":
        room = 0 if kind == "area" else 0.5 if kind == "heat_map" else 0.6
        first, last = panel.reach or (-room, len(panel.labels) - 1 + room)
        yield f"set {x}range [{last}:{first}]" if panel.level else f"set xrange [{first}:{last}]"
        yield f"set {x}tics {_tics(panel.labels, panel.ticks)}" + f" rotate by {panel.angle} right" * bool(
            panel.angle
        )
    elif panel.axis == "dates":
        yield "set xdata time; set timefmt '%Y-%m-%d'; set format x '%Y'; set xtics 31557600"
    else:
        reach = np.ptp([x for each in panel.series for x in each.x])
        yield f"set xtics {_round_step(reach * 75 / place.plot.width)}"
    if panel.limits:
        yield f"set {y}range [{panel.limits[0]}:{panel.limits[1]}]"
    elif kind.endswith("bar") or kind in ("area", "histogram"):
        yield f"set {y}range [0:*]"
    elif panel.notes and kind != "heat_map":
        yield "set offsets 0, 0, graph 0.05, graph 0.05"
    if panel.level:
        reach = panel.limits[1] if panel.limits else max(max(each.high) for each in panel.series)
        yield f"set xtics {_round_step(reach * 60 / place.plot.width)}"
    yield "set logscale y" * panel.log
    yield f"unset {y}tics; unset {y}label; unset grid; set border {1 + panel.level}" * (not panel.value_axis)
    yield "set ytics textcolor rgb '#ff000000'; unset ylabel" * (not place.labelled)
    yield from {"heat_map": _cells, "box": _boxes}.get(kind, _series)(figure, panel)


def _round_step(least: float) -> float:
    decade = 10.0 ** np.floor(np.log10(least))
    return next(step * decade for step in (1, 2, 5, 10) if step * decade >= least)


def _series(figure: Figure, panel: Panel) -> Iterator[str]:
    half, plots = panel.thickness / 2, []
    box = f"3:1:2:3:($1-{half}):($1+{half})" if panel.level else f"1:3:($1-{half}):($1+{half}):2:3"
    point = figure.choose(["", "pointtype 7"]) + f" pointsize {figure.zoom}"
    styles = {
        "line": f"1:3 with lines linewidth {figure.choose([1, 2, 2])}",
        "dot_line": f"1:3 with linespoints {point}",
        "scatter": f"1:3 with points {point}",
        "area": "1:2:3 with filledcurves",
    }
    for number, each in enumerate(panel.series):
        x = panel.labels if panel.axis == "dates" else each.x
        yield _block(f"s{number}", x, each.low, each.high, each.spread or each.low)
        style = styles.get(panel.chart_type, f"{box} with boxxyerror") + f" linecolor {number + 1}"
        style += f" fillstyle pattern {[4, 1, 5][number % 3]} border" * panel.hatched
        if each.spread and panel.chart_type in styles:
            band = "1:($3-$4):($3+$4) with filledcurves fillstyle transparent solid 0.2 noborder"
            plots.append(f"$s{number} using {band} linecolor {number + 1} notitle")
        plots.append(f'$s{number} using {style} title "{each.name}"')
        if each.spread and panel.chart_type not in styles:
            capped = "1:($3-$4):(0):(2*$4) with vectors heads size screen 0.005,90 fixed"
            plots.append(f"$s{number} using {capped} linecolor 'black' notitle")
    for note in panel.notes:
        at = f"{note.y},{note.x}" if panel.level else f"{note.x},{note.y}"
        ink = ink_on(_COLOURS[note.series]) if note.side == "within" and figure.look % 3 != 1 else "black"
        yield f"set label \"{note.text}\" at {at} {_SIDES[note.side]} front textcolor '{ink}'"
    yield f"plot {', '.join(plots)}"


def _boxes(figure: Figure, panel: Panel) -> Iterator[str]:
    """Of parts, since gnuplot's candlesticks stand only upright."""
    half = panel.thickness / 2
    yield _block("levels", panel.series[0].x, *(each.values for each in panel.series))
    yield _block("outliers", *zip(*panel.outliers, strict=True))

    def using(*pairs: tuple[str, str]) -> str:
        return ":".join(f"({part})" for pair in pairs for part in pair[:: -1 if panel.level else 1])

    strokes = [using(("$1", "$2"), ("0", "$3-$2")), using(("$1", "$5"), ("0", "$6-$5"))]
    strokes += [
        using((f"$1-{w}", f"${n}"), (f"{2 * w}", "0")) for n, w in ((2, half / 2), (4, half), (6, half / 2))
    ]
    box = using(("$1", "($3+$5)/2"), (f"{half}", "($5-$3)/2"))
    plots = [f"$levels using {box} with boxxyerror fillstyle solid {figure.choose([0, 0.25, 0.5])} border -1"]
    plots += [f"$levels using {stroke} with vectors nohead linecolor 'black'" for stroke in strokes]
    yield f"plot {', '.join(plots)}, $outliers using {using(('$1', '$2'))} with points pointtype 7 lc 1"


def _cells(figure: Figure, panel: Panel) -> Iterator[str]:
    names, rows = [each.name for each in panel.series], np.array([each.values for each in panel.series])
    yield _block("cells", *rows.T)
    yield f"set yrange [{len(names) - 0.5}:-0.5]; set ytics {_tics(names, range(len(names)))}; unset grid"
    yield f'unset ylabel; set cblabel "{panel.value_name}" offset 1; set tics scale 0; set cbtics scale 1'
    yield f"set palette {_RAMPS[1] if panel.notes else figure.choose(_RAMPS)}"
    yield f"set cbrange [{rows.min()}:{rows.max()}]"
    for note in panel.notes:
        ink = "white" if float(note.text) > rows.min() + 0.6 * np.ptp(rows) else "black"
        yield f"set label '{note.text}' at {note.x},{note.y} center front textcolor '{ink}'"
    yield "plot $cells matrix with image"


def _pie(panel: Panel, place: Place) -> Iterator[str]:
    shares, reach, plots = panel.series[0].values, 1.2 * place.plot.width / place.plot.height, []
    edges = 3.6 * np.cumsum([0, *shares])
    yield f"unset border; unset tics; set xrange [-{reach}:{reach}]; set yrange [-1.2:1.2]"
    yield "set style fill solid 1 border -1"
    for number, (label, share) in enumerate(zip(panel.labels, shares, strict=True)):
        start, end = edges[number : number + 2]
        x, y = np.cos(np.radians(start + end) / 2), np.sin(np.radians(start + end) / 2)
        plots.append(
            f"'+' every ::::0 using (0):(0):(1):({start}):({end}) with circles lc {number + 1} notitle"
        )
        plots.append(f'keyentry with boxes lc {number + 1} title "{label}"')
        ink = ink_on(_COLOURS[number])
        yield f"set label '{share:g}%' at {0.7 * x},{0.7 * y} center front textcolor '{ink}'"
        if not panel.legend:
            yield f'set label "{label}" at {1.07 * x},{1.12 * y} {"left" if x > 0 else "right"} front'
    yield f"plot {', '.join(plots)}"
