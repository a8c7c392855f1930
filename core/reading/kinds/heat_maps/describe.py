"""What is said of a heat map: its highest and lowest cells, and the row that leads."""

from itertools import islice

from ....charts import wording
from ...describe.claims import Sentence
from ...describe.grid import Grid
from ...describe.phrasing import made_up, minor, say
from ...describe.sentences import comparisons_of
from ...describe.series import extreme_cells
from ...table import Reading

_MOST_ROWS = 6


def describe_heat_map(reading: Reading) -> list[Sentence]:
    grid = Grid(reading)
    cells, span = extreme_cells(grid, wording.HEAT_CELLS), say(wording.RANGES, grid.span())
    rows = sorted(map(grid.along, grid.series), key=lambda row: -row.sizes.max())[:_MOST_ROWS]
    spare = (each for row in rows for each in islice(comparisons_of(row), 1))
    told = made_up([*cells, *(span if len(cells) < 2 else [])], spare)
    return [*told, *minor(say(wording.LEADING_ROWS, grid.leader()))]
