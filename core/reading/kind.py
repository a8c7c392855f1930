"""What a kind of chart declares: how it is read, and what is said of it."""

from collections.abc import Callable, Container, Iterable
from typing import NamedTuple

from ..charts import grammar
from ..charts.chart import ChartType
from .describe.claims import Sentence
from .legend import Legend
from .page import Page
from .table import Reading

_NAMES = {meaning: name for name, meaning in grammar.KINDS.items()}


def usual_name(reading: Reading) -> str:
    if reading.type is None:
        return grammar.UNKNOWN_KIND
    return _NAMES.get((reading.type, reading.arrangement)) or _NAMES[reading.type, "single"]


class ChartKind(NamedTuple):
    types: tuple[ChartType, ...]
    """Those that its readings may have."""
    read: Callable[[Page, Legend | None], Reading | None]
    describe: Callable[[Reading], Iterable[Sentence]]
    """The sentences after the first, for a reading that has marks."""
    leads: Callable[[Reading], Container[str]]
    """The forms of `grammar.LEADS` in which the first sentence may tell the labels of a single series."""
    marks: str
    series: str = grammar.SERIES
    """What the marks of a single series are counted as, and what several series are."""
    name: Callable[[Reading], str] = usual_name
