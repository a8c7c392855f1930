"""What is said of bars."""

from ...describe.claims import Sentence, SeriesPoints, has_several_series
from ...describe.sentences import categories_of, extremes_of, of_points
from ...table import Reading

_MOST_SERIES_TOLD = 3


def describe_bars(reading: Reading) -> list[Sentence]:
    if not has_several_series(reading):
        return list(of_points(reading)) if reading.arrangement == "single" else []
    told: list[Sentence] = []
    # A stacked bar's parts have no common baseline, and little room, so they are not compared.
    for series in range(len(reading.series)) if reading.arrangement != "stacked" else ():
        if len(told) < _MOST_SERIES_TOLD:
            told += extremes_of(SeriesPoints(reading, series).extremes(), "maximum", "minimum")
    return [*told, *categories_of(reading, "list", "counted range")]
