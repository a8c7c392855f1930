"""What a kind of chart declares: how it is read, and what is said of it."""

from collections.abc import Callable, Container, Iterable
from typing import NamedTuple

from ..charts import grammar
from ..charts.chart import ChartType
from .describe.claims import Sentence
from .legend import Legend
from .page import Page
from .table import Reading


class ChartKind(NamedTuple):
    types: tuple[ChartType, ...]
    """Those that its readings may have."""
    read: Callable[[Page, Legend | None], Reading | None]
    describe: Callable[[Reading], Iterable[Sentence]]
    """The findings, with the main point first, for a reading that has marks."""
    leads: Callable[[Reading], Container[str]] = lambda _: ()
    """The forms of `grammar.LEADS` in which the first sentence may tell the labels of a single series."""
    marks: str = ""
    series: str = grammar.SERIES
    """What the marks of a single series are counted as, and what several series are. Empty, they are not."""
    places: str = ""
    """What the places that several series share are counted as. Empty, only their range is told."""
