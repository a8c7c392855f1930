"""Makes up the data of a chart, in the shapes and sizes of FigureQA."""

import numpy as np
from numpy.typing import NDArray

from ..chart import Chart, ChartType, Series
from .colours import choose_labels

Values = NDArray[np.float64]


def make_chart(type: ChartType, rng: np.random.Generator, swapped: bool = False) -> Chart:
    """`swapped` changes the labels and nothing else."""
    x: list[float] = []
    if type in ("line", "dot_line"):
        x = _x_values(rng)
        rows = np.array([_line(len(x), rng) for _ in range(rng.integers(2, 8))])
        rows = _stretched(rows, rng.choice([0.02, rng.uniform(0.1, 0.6)]))
    elif type == "pie":
        rows = _stretched(_heights(int(rng.integers(2, 8)), rng), rng.uniform(0.15, 0.6))[:, None]
    else:
        rows = _stretched(_heights(int(rng.integers(2, 11)), rng), rng.uniform(0.06, 0.6))[:, None]
    # The largest value has three or four digits, wherever the decimal point goes.
    rows = np.rint(rows * 10 ** rng.uniform(2.7, 3.7)) / 10 ** rng.integers(0, 4)
    labels = choose_labels(type, len(rows), rng, swapped)
    return Chart(type, [Series(label, row.tolist()) for label, row in zip(labels, rows, strict=True)], x)


def _stretched(values: Values, lowest: float) -> Values:
    """From `lowest` to 1, so that every mark is large enough to see and they are never all alike."""
    return np.interp(values, (values.min(), values.max()), (lowest, 1))


def _heights(count: int, rng: np.random.Generator) -> Values:
    place, noise = np.linspace(0, 1, count), rng.normal(0, 0.04, count)
    match rng.choice(["uniform", "sloping", "bell", "clusters"], p=[0.55, 0.15, 0.15, 0.15]):
        case "sloping":
            return np.asarray(rng.choice([-1, 1]) * place + noise)
        case "bell":
            return np.exp(-(((place - rng.uniform(0.2, 0.8)) / rng.uniform(0.25, 0.5)) ** 2)) + noise
        case "clusters":
            return rng.permutation(count) % 2 + 4 * noise
    return rng.random(count)


def _x_values(rng: np.random.Generator) -> list[float]:
    count = int(rng.integers(5, 21))
    if rng.random() < 0.25:
        first, step = int(rng.integers(1960, 2006)), 1
    else:
        step = int(rng.choice([1, 2, 5, 10, 25]))
        first = step * int(rng.integers(0, 2))
    return [float(first + step * place) for place in range(count)]


def _line(count: int, rng: np.random.Generator) -> Values:
    """A shape about a level of its own, so that some lines cross and others never do."""
    place = np.linspace(-1, 1, count)
    match rng.choice(["straight", "noisy", "parabola", "wave", "walk"]):
        case "straight":
            shape = place
        case "noisy":
            shape = rng.uniform(0, 1) * place + rng.normal(0, rng.uniform(0.1, 0.5), count)
        case "parabola":
            shape = (place - rng.uniform(-0.8, 0.8)) ** 2
        case "wave":
            shape = np.sin(rng.uniform(2, 2 + count / 4) * place + rng.uniform(0, 2 * np.pi))
        case _:
            shape = rng.normal(size=count).cumsum()
    swing = rng.choice([-1, 1]) * rng.uniform(0.05, 0.6)
    return np.asarray(rng.random() + swing * (shape - shape.mean()) / np.ptp(shape))
