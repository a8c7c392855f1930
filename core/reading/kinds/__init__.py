"""The kinds of chart that can be read. Each is one package, and one entry here."""

from .bars import BARS
from .lines import LINES
from .pies import PIES

KINDS = (BARS, PIES, LINES)
"""All are tried, and the surest reading is taken. Of two that are as sure, the earlier wins."""
KIND_OF = {type: kind for kind in KINDS for type in kind.types}
