"""Pictures that are none of the five types, of which a reader should claim nothing. An id names the kind."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from capt.artifacts.dataset import Entry
from capt.core.charts.dice import Dice
from capt.core.charts.synthesis.varied import words
from capt.core.charts.synthesis.varied.labels import names, steps


def _labels(dice: Dice, least: int, most: int) -> list[str]:
    return names(dice.whole(least, most), dice, longest=11).texts


def table(axes: Axes, dice: Dice) -> None:
    columns, striped = steps(dice.whole(2, 5), dice).texts, dice.chance(0.6)
    rows = [[name, *(f"{dice.between(1, 900):.1f}" for _ in columns)] for name in _labels(dice, 5, 10)]
    cells = axes.table(rows, colLabels=["", *columns], bbox=(0, 0, 1, 1)).get_celld()
    for (row, _), cell in cells.items():
        fill = "#7fa6d6" if row == 0 else "#e8edf4" if row % 2 and striped else "white"
        cell.set(facecolor=fill, linewidth=0 if striped else 0.6)
    axes.set_axis_off()


def text(axes: Axes, dice: Dice) -> None:
    sentences = [*words.NAMES["Answer"], *words.NAMES["Sector"]]
    paragraphs = [textwrap.fill(". ".join(dice.some_of(sentences, 10)) + ".", 62) for _ in range(3)]
    axes.text(0, 1, "\n\n".join(paragraphs), va="top", family=dice.one_of(["serif", "sans-serif"]))
    axes.set_axis_off()


def blank(axes: Axes, dice: Dice) -> None:
    axes.set_visible(False)
    axes.figure.set_facecolor(dice.one_of(["white", "#f3efe6", "black"]))


def scatter(axes: Axes, dice: Dice) -> None:
    for name in _labels(dice, 1, 3):
        x = dice.rng.normal(dice.between(20, 60), 10, dice.whole(15, 80))
        axes.scatter(x, x * dice.between(0.5, 2) + dice.rng.normal(0, 14, len(x)), label=name)
    axes.legend()


def heat_map(axes: Axes, dice: Dice) -> None:
    rows, columns = _labels(dice, 4, 9), words.DAYS[: dice.whole(4, 7)]
    cells = axes.imshow(
        dice.rng.random((len(rows), len(columns))), dice.one_of(["viridis", "Blues"]), aspect="auto"
    )
    axes.set_yticks(range(len(rows)), rows)
    axes.set_xticks(range(len(columns)), [day[:3] for day in columns])
    axes.figure.colorbar(cells)


def box_plot(axes: Axes, dice: Dice) -> None:
    labels = _labels(dice, 3, 6)
    samples = [dice.rng.normal(dice.between(30, 70), dice.between(5, 15), 60) for _ in labels]
    axes.boxplot(samples, tick_labels=labels, patch_artist=dice.chance(0.7))


def area(axes: Axes, dice: Dice) -> None:
    labels = _labels(dice, 2, 4)
    axes.stackplot(range(2008, 2023), 5 + dice.rng.random((len(labels), 15)).cumsum(axis=1), labels=labels)
    axes.legend(loc="upper left")


def histogram(axes: Axes, dice: Dice) -> None:
    axes.hist(
        dice.rng.gamma(dice.between(2, 9), 8, 600), dice.whole(10, 30), edgecolor=dice.one_of(["white", None])
    )
    axes.set_ylabel("Count")


def radar(axes: Axes, dice: Dice) -> None:
    figure, spokes = axes.figure, _labels(dice, 5, 8)
    axes.remove()
    axes, angles = figure.add_subplot(polar=True), np.linspace(0, 2 * np.pi, len(spokes), endpoint=False)
    for colour in ("C0", "C1"):
        axes.fill(angles, dice.rng.uniform(2, 10, len(spokes)), facecolor=(colour, 0.3), edgecolor=colour)
    axes.set_xticks(angles, spokes)


def panels(axes: Axes, dice: Dice) -> None:
    figure, labels, bars = axes.figure, words.NAMES["Group"][: dice.whole(3, 6)], dice.chance(0.6)
    axes.remove()
    for panel in figure.subplots(dice.whole(1, 2), 2).flat:
        (panel.bar if bars else panel.plot)(labels, dice.rng.uniform(5, 60, len(labels)))
        panel.set_title(dice.one_of(words.COUNTS))


def flow_diagram(axes: Axes, dice: Dice) -> None:
    labels = dice.some_of(words.NAMES["Department"], dice.whole(4, 6))
    places = [(0.15 + 0.35 * (step % 3), 0.8 - 0.55 * (step // 3)) for step in range(len(labels))]
    box = {
        "boxstyle": f"{dice.one_of(['square', 'round'])},pad=1",
        "facecolor": "#9cc3e6",
        "edgecolor": "#335",
    }
    for label, place, following in zip(labels, places, [*places[1:], None], strict=True):
        arrow = following and {"arrowstyle": "->", "shrinkB": 50}
        axes.annotate(label, following or place, place, ha="center", bbox=box, arrowprops=arrow)
    axes.set_axis_off()


KINDS = [table, text, scatter, heat_map, box_plot, area, histogram, radar, panels, flow_diagram, blank]


def other_entries(seed: int, count: int, images: Path) -> Iterator[Entry]:
    for number in range(count):
        kind, dice = KINDS[number % len(KINDS)], Dice(np.random.default_rng([seed, number]))
        name = f"{kind.__name__}-{number}"
        with matplotlib.style.context(["default", dice.one_of(["default", "bmh", "seaborn-v0_8"])]):
            figure = Figure((dice.between(6, 8), dice.between(4, 5.5)), 100, layout="constrained")
            kind(figure.subplots(), dice)
            if kind is not blank and dice.chance(0.7):
                figure.suptitle(dice.one_of(words.AMOUNTS))
            figure.savefig(images / f"{name}.png")
        yield Entry(name, f"{name}.png", "test")
