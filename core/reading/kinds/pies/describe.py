"""What is said of a pie."""

from ....charts import wording
from ...describe.claims import Sentence
from ...describe.grid import Grid
from ...describe.order import Order
from ...describe.sentences import of_points
from ...table import Reading


def describe_pie(reading: Reading) -> list[Sentence]:
    return of_points(Grid(reading).along(0), Order(0, "in"), wording.SLICES)
