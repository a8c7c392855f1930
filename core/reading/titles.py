"""A chart's title and the names of its axes, told from subtitles, sources and buttons."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from statistics import median

from ..charts.geometry import Rectangle
from .axes.rows import Side, distances, is_level, outside, place_of, rows_of, span
from .numbers import parse_number
from .ocr.text import Text, joined, paragraphs
from .page import Page
from .table import Name, Reading

_CLUTTER = re.compile(
    r"^(sources?|notes?|data|details|quelle|fuente|fonte|chart|graphic|credit)( ?:|$)"
    r"|©|https?:|www\.|\.(com|org|gov)\b"
    r"|\b(click|drag|hover|tap|select) .*\b(to|for) |^(fig(ure|\.)?|chart|exhibit) ?[\d.]+$",
    re.IGNORECASE,
)
"""Credits, a page's hints on its use, and a figure's bare number."""


def with_titles(page: Page, reading: Reading) -> Reading:
    """With the title and the names of the axes that its kind did not find."""
    used = [text for text in page.texts if parse_number(text.text)]
    return replace(reading, title=reading.title or read_title(page, reading.plot, used))


def read_title(page: Page, plot: Rectangle, used: Sequence[Text]) -> Name | None:
    """`used` are the texts of the axes, the legend and the marks."""
    free = [text for text in page.texts_but(used) if not text.angle and text.y < plot.top]
    blocks = [block for block in _blocks(free) if _is_wording(block) and not _CLUTTER.search(block.text)]
    # A title is centred over the plot or the picture, or begins at the left.
    width = page.pixels.shape[1]
    blocks = [block for block in blocks if block.box.left < max(plot.centre[0], width / 2)]
    if not blocks:
        return None
    largest = max(block.size for block in blocks)
    large = [block for block in blocks if block.size > 0.88 * largest]
    title, *rivals = sorted(large, key=lambda block: block.y)
    usual = median([text.size for text in used] or [title.size])
    centred = min(abs(title.x - plot.centre[0]), abs(title.x - width / 2)) < 0.05 * width
    beside = any(abs(other.y - title.y) < 0.6 * title.size for other in rivals)
    if beside or title.size < 0.9 * usual:
        return None  # A row of names, or a note.
    stands_out = title.size > 1.12 * usual or (centred and not rivals)
    return Name(title.text, title.confidence * (1 if stands_out else 0.8))


def read_axis_name(page: Page, side: Side, plot: Rectangle, used: Sequence[Text]) -> Name | None:
    """It runs along the axis just outside its labels, at its middle or flush with its end."""
    low, high = span(plot, side)
    outer = outside(used, side, plot)
    beside = [text for text in outer if low < place_of(text, side) < high]
    row = max(rows_of(beside, side, plot), key=len, default=[])
    labels = [text for text in outer if any(set(text.lines) & set(each.lines) for each in row)]
    edge = max((distances(text.box, side, plot)[1] for text in labels), default=0)
    inner = min((distances(text.box, side, plot)[0] for text in labels), default=0)
    # The ticks may go on beyond the marks.
    ticks = [place_of(t, side) for t in outer if inner - 1 <= distances(t.box, side, plot)[0] <= edge]
    middles = (low + high) / 2, (min([low, *ticks]) + max([high, *ticks])) / 2
    angle = 0 if is_level(side) else 90
    free = [text for text in outside(page.texts_but(used), side, plot) if abs(text.angle) == angle]
    for block in sorted(_blocks(free), key=lambda block: distances(block.box, side, plot)[0]):
        gap = distances(block.box, side, plot)[0] - edge
        off = min(abs(place_of(block, side) - middle) for middle in middles) / max(high - low, 1)
        if gap < -0.5 * block.size or not _is_wording(block) or _CLUTTER.search(block.text):
            continue
        # Nothing else on a chart stands upright and alone, but much is written beneath one.
        if not is_level(side) and low - block.length < block.y < high + block.length:
            return block.name
        if is_level(side) and gap < 3.5 * block.size and off < 0.08:
            others = [text for text in free if text not in block.lines]
            in_a_row = any(abs(text.y - block.y) < 0.5 * block.size for text in others)
            return Name(block.text, block.confidence * (0.8 if in_a_row else 1))
    return None


def _blocks(texts: list[Text]) -> list[Text]:
    """Wrapped lines joined. A subtitle is as close as a second line, but smaller or paler."""
    blocks = []
    for block in paragraphs(texts):
        first = block.lines[0]
        same = list(takewhile(partial(_same_font, first), block.lines))
        blocks += [joined(lines) for lines in (same, block.lines[len(same) :]) if lines]
    return blocks


def _same_font(one: Text, other: Text) -> bool:
    return 0.87 < one.size / other.size < 1.15 and math.dist(one.colour, other.colour) < 55


def _is_wording(text: Text) -> bool:
    worded = sum(map(str.isalpha, text.text)) >= 2 and not parse_number(text.text)
    return worded or bool(text.angle and text.text.isalpha())
