"""From a page to its reading."""

from ...legend import Legend
from ...page import Page
from ...table import Reading


def read_boxes(page: Page, legend: Legend | None) -> Reading | None:
    return None
