"""Box plots."""

from ....charts import grammar
from ...kind import ChartKind
from .describe import describe_boxes
from .reading import read_boxes

BOXES = ChartKind(("box",), read_boxes, describe_boxes, series="", places=grammar.BOXES)
