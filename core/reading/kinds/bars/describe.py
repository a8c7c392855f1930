"""What is said of bars."""

from ...describe.claims import Sentence
from ...describe.series import of_table
from ...table import Reading


def describe_bars(reading: Reading) -> list[Sentence]:
    return of_table(reading, joined=False)
