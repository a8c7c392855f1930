"""What is said of one line, or of several."""

from ...describe.claims import Sentence
from ...describe.series import of_table
from ...table import Reading


def leads_of_line(reading: Reading) -> tuple[str, ...]:
    """Where a line runs straight, only its labels tell how many points it has."""
    countable = all(mark.label and mark.label.printed for mark in reading.marks)
    return ("list", "counted range", "range", "count") if countable else ("range",)


def describe_lines(reading: Reading) -> list[Sentence]:
    return of_table(reading, joined=True)
