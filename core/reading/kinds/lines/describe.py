"""How the labels of one line may be told."""

from ...table import Reading


def leads_of_line(reading: Reading) -> tuple[str, ...]:
    """Where a line runs straight, only its labels tell how many points it has."""
    countable = all(mark.label and mark.label.printed for mark in reading.marks)
    return ("list", "counted range", "range", "count") if countable else ("range",)
