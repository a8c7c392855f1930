"""How sure it is that a row of blocks is a bar chart, and that none of its bars was missed."""

from collections.abc import Sequence

import numpy as np

from ..axes import Scale
from ..table import Mark
from .naming import Naming
from .places import Places
from .row import Row


def chart_confidence(
    row: Row, places: Places, scale: Scale | None, marks: Sequence[Mark], naming: Naming
) -> float:
    measured = scale is not None or sum(mark.printed is not None for mark in marks) * 2 > len(marks)
    names = [name.text for name in naming.labels if name]
    named = len(names) * 2 >= len(naming.labels)
    doubts = [
        (
            not measured and not named,
            0.4
            if len(row.bars) > 3
            and not row.level
            and row.unexplained < 0.05
            and places.arrangement != "stacked"
            and row.width > 8
            else 0.1,
        ),
        (not measured, 0.96 if len(row.bars) > 2 else 0.5),
        # Shaded rows, buttons and the cells of a heat map are all of one length.
        (row.level and not (measured and named), 0.2),
        (row.level and places.arrangement == "single", 0.9 if scale else 0.3),
        (
            len(row.bars) == 1,
            0.92 if scale and named and len(names) > 1 else 0.55 if scale and named else 0.2,
        ),
        (not places.regular, 0.5),
        # Panels side by side share a baseline, and repeat their labels.
        (len(set(names)) <= 0.6 * len(names) and len(names) > 0, 0.5),
        # Without numbers, bars that hang may be losses or gains.
        (
            scale is None
            and all(bar.sign < 0 for bar in row.bars)
            and not any(mark.printed for mark in marks),
            0.5,
        ),
        (row.longest < 0.1 * len(row.view.pixels), 0.4),
        (places.arrangement == "stacked" and len(places.colours) > 14, 0.4),
    ]
    crowded = float(np.interp(row.unexplained, (0.12, 0.6), (1, 0.3)))
    return 0.997 * crowded * float(np.prod([factor for holds, factor in doubts if holds]))


def wholeness(row: Row, places: Places, marks: Sequence[Mark], naming: Naming) -> list[float]:
    """For each series."""
    strays = places.named.categories.strays if places.named.printed * 2 > len(places.places) else []
    whole = 0.995 * (0.5 if strays else 1) * (0.4 if naming.unmatched else 1)
    result = []
    for series in range(len(naming.series)):
        own = [mark for mark in marks if mark.series == series]
        absent = sum(mark.size.value == 0 and mark.printed is None for mark in own)
        once = len({mark.place for mark in own}) == len(own)
        result.append(whole * (0.6 if absent or len(own) < len(places.places) else 1) * (1 if once else 0.2))
    return result
