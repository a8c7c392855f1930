"""Box plots."""

from ...kind import ChartKind
from .reading import read_boxes

BOXES = ChartKind(("box",), read_boxes, lambda _: (), lambda _: (), "boxes")
