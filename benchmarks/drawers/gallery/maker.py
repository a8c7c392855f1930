"""Makes up a figure: its panels, its size and its words."""

from dataclasses import replace

import numpy as np

from capt.core.charts.dice import Dice
from capt.core.charts.synthesis.varied import words

from .figure import Figure, Panel
from .layout import LETTER
from .styles import STYLES
from .styles.brief import Brief

_ALONE = [*STYLES, "scatter", "histogram", "box", "heat_map"]
_TOGETHER = ["bar", "grouped", "stacked", "errors", "lines", "lines", "bands", "area"]
_TOGETHER += ["pie", "scatter", "scatter", "histogram", "box", "heat_map"]
_GRIDS = [(1, 2), (1, 2), (2, 1), (1, 3), (2, 2), (2, 2), (2, 3), (3, 2)]
_FONTS = ["Liberation Sans", "Liberation Serif", "Lato", "Open Sans", "Roboto", "Carlito", "DejaVu Sans"]


def figure_of(seed: int, number: int) -> Figure:
    """Every fourth has several panels, and the others take the styles in turn."""
    dice, several = Dice(np.random.default_rng([seed, number])), number % 4 == 3
    style = "panels" if several else _ALONE[(number - number // 4) % len(_ALONE)]
    rows, columns = dice.one_of(_GRIDS) if several else (1, 1)
    alike = not several or dice.chance(0.6)
    styles = [dice.one_of(_TOGETHER) if several else style] * (rows * columns)
    if not alike:
        styles = dice.some_of(_TOGETHER, rows * columns)
    width = dice.whole(380, 450) if several else dice.whole(600, 820)
    height, size = round(width * dice.between(0.66, 0.8)), dice.whole(12, 13 if several else 15)
    side = dice.one_of(["right", "top", "bottom", "inside"])
    letters = int((width - 80) / (LETTER * size)) - 16 * (side == "right" and not several)
    plans = [np.random.default_rng([seed, number, 1 if alike else 1 + n]) for n in range(len(styles))]
    panels = [
        STYLES[each](Brief(Dice(plan), dice.rng, letters, several))
        for each, plan in zip(styles, plans, strict=True)
    ]
    first = panels[0]
    shared_legend = several and alike and first.legend and side != "inside"
    if several and not shared_legend:
        side = "inside"
    if side == "inside" and any(each.legend and (each.level or each.log) for each in panels):
        side = "top"
    if side == "inside" and first.chart_type == "pie" and not several:
        side = "right"
    if side == "inside":
        panels = [_under_legend(each, 1.7 * size / (height - 130 - 50 * bool(each.angle))) for each in panels]
    shared_axis = alike and columns > 1 and first.chart_type not in ("pie", "heat_map") and dice.chance(0.6)
    if shared_axis:
        lows, highs = zip(*map(_limits, panels), strict=True)
        panels = [replace(each, limits=(min(lows), max(highs))) for each in panels]
    title, subtitle, source = _headings(first, dice, alike, int(columns * width / (0.75 * size)))
    if several:
        panels = _titled(panels, dice, alike)
    elif title and (not first.value_axis or dice.chance(0.3)) and first.axis != "numbers":
        panels = [replace(panels[0], value_name="")]
    return Figure(
        name=f"{style}-{number}",
        style=style,
        panels=panels,
        columns=columns,
        width=columns * width + 120 * (shared_legend and side == "right"),
        height=rows * height + 50 * several + 20 * bool(subtitle) + 20 * bool(source),
        zoom=dice.one_of([1, 1, 1.25, 1.5]),
        title=title,
        subtitle=subtitle,
        source=source,
        font=dice.one_of(_FONTS),
        font_size=size,
        side=side,
        shared_legend=shared_legend,
        shared_axis=shared_axis,
        look=dice.whole(0, 9999),
        quality=dice.whole(70, 92) if dice.chance(0.25) else None,
    )


def _limits(panel: Panel) -> tuple[float, float]:
    if panel.limits:
        return panel.limits
    tops = [high + max(each.spread, default=0) for each in panel.series for high in each.high]
    tops += [y for _, y in panel.outliers]
    return min(0, 1.2 * min(tops)), 1.06 * max(tops)


def _under_legend(panel: Panel, row: float) -> Panel:
    """`row` is the share of the plot's height that an entry takes."""
    if not panel.legend:
        return panel
    low, high = _limits(panel)
    return replace(panel, limits=(low, low + (high - low) / (1 - min(row * (len(panel.series) + 0.3), 0.6))))


def _headings(panel: Panel, dice: Dice, alike: bool, letters: int) -> tuple[str, str, str]:
    binned, group = panel.chart_type == "histogram", panel.category_name.partition(" (")[0].lower()
    measure, _, unit = (panel.category_name if binned else panel.value_name).partition(" (")
    unit = f"In {unit.rstrip(')')}" if unit else "In %" if panel.suffix else ""
    fields = {"measure": measure, "lower": measure.lower(), "year": dice.whole(2005, 2030), "number": 3}
    forms = words.TITLES if group else ["{measure}", "A closer look at {lower}"]
    titles = [
        form.format(group=group, **fields) for form in (["Distribution of {lower}"] if binned else forms)
    ]
    fitting = [each for each in titles if len(each) <= letters] or [measure]
    title = dice.one_of(fitting) if alike else "Main results"
    source = dice.one_of(words.SOURCES).format(**fields) * dice.chance(0.35)
    if panel.value_axis and dice.chance(0.15 if alike else 0.6):
        return "", "", source
    subtitle = unit.replace("In %", "Percent") or dice.one_of(words.SUBTITLES).format(**fields) * dice.chance(
        0.3
    )
    return title, subtitle * alike, source


def _titled(panels: list[Panel], dice: Dice, alike: bool) -> list[Panel]:
    form = dice.one_of(["{name}", "({letter}) {name}", "{capital}. {name}"])
    places = dice.some_of(words.NAMES[dice.one_of(["Market", "City", "Region"])], len(panels))
    names = places if alike else [panel.value_name.partition(" (")[0] for panel in panels]
    return [
        replace(panel, title=form.format(name=name, letter=letter, capital=letter.upper()))
        for panel, name, letter in zip(panels, names, "abcdef", strict=False)
    ]
