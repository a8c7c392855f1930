"""A chart's title, its subtitle and the names of its axes, told from headers, logos, sources and buttons."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from ..charts.geometry import Rectangle
from .axes.rows import Side, distances, is_level, outside, place_of, rows_of, span
from .blanks import with_blanks, written_out
from .numbers import parse_number
from .ocr.text import Text, continues, joined
from .page import Page
from .table import Name, Reading

_CLUTTER = re.compile(
    r"^(sources?|notes?|data|details|quelle|fuente|fonte|chart|graphic|credit)( ?:|$)"
    r"|©|https?:|www\.|\.(com|org|gov)\b"
    r"|\b(click|drag|hover|tap|select) .*\b(to|for) |^(fig(ure|\.)?|chart|exhibit) ?[\d.]+$",
    re.IGNORECASE,
)
"""Credits, a page's hints on its use, and a figure's bare number."""
_A_LABEL = 16
"""Its usual length, in letters."""


def with_titles(page: Page, reading: Reading) -> Reading:
    """With its subtitle, and with its title and the names of its axes if its kind has not read them."""
    plot = reading.plot
    names = [*(trace.name for trace in reading.series), *(mark.label for mark in reading.marks)]
    known = {name.text for name in names if name}
    used = [
        text for text in page.texts if text.text in known or (parse_number(text.text) and text.y > plot.top)
    ]
    title = reading.title or read_title(page, plot, used)
    blocks = _heading(page, plot, used)
    head = next((block for block in blocks if title and title.text.startswith(block.text[:_A_LABEL])), None)
    subtitle = _subtitle(head, blocks, plot) if head else None
    reading = replace(reading, title=title, subtitle=_prose(page, subtitle) if subtitle else reading.subtitle)
    if reading.marks or reading.type == "pie" or reading.value_name or reading.category_name:
        return reading
    rows = rows_of(outside(page.texts, "bottom", plot), "bottom", plot)
    labels = next((row for row in rows if len(row) > 1), [])
    left = read_axis_name(page, "left", plot, used)
    bottom = read_axis_name(page, "bottom", plot, [*used, *labels]) if labels else None
    values, categories = (bottom, left) if reading.type == "horizontal_bar" else (left, bottom)
    return replace(reading, value_name=values, category_name=categories)


def read_title(page: Page, plot: Rectangle, used: Sequence[Text]) -> Name | None:
    """`used` are the texts of the axes, the legend and the marks."""
    blocks, width = _heading(page, plot, used), page.pixels.shape[1]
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
    stands_out = title.size > 1.12 * usual or (
        not rivals and (centred or (title.size > usual and title.text.count(" ") > 1))
    )
    name = _prose(page, title)
    return Name(name.text, name.confidence * (1 if stands_out else 0.8))


def _heading(page: Page, plot: Rectangle, used: Sequence[Text]) -> list[Text]:
    """The wording above a plot. What stands at the right is a logo or a key, unless it is long and flush."""
    free = [text for text in page.texts_but(used) if not text.angle and text.y < plot.top]
    blocks = [b for b in _blocks(with_blanks(page, free)) if _is_wording(b) and not _CLUTTER.search(b.text)]
    middle = max(plot.centre[0], page.pixels.shape[1] / 2)
    return [
        block
        for block in blocks
        if block.box.left < middle
        or (abs(block.box.right - plot.right) < 0.05 * plot.width and block.lines[0].text.count(" ") > 2)
    ]


def _subtitle(title: Text, blocks: list[Text], plot: Rectangle) -> Text | None:
    """It is next beneath the title, in line with that or the plot. The headers of columns come in a row."""
    beneath = sorted(
        (block for block in blocks if block.y > title.box.bottom), key=lambda block: block.box.top
    )
    if not beneath:
        return None
    block, *others = beneath
    offsets = block.box.left - title.box.left, block.x - title.x, block.box.left - plot.left
    close = block.box.top - title.box.bottom < 2 * title.size and min(map(abs, offsets)) < block.size
    alone = all(other.box.top > block.box.bottom - 0.3 * block.size for other in others)
    return block if close and alone else None


def _prose(page: Page, block: Text) -> Name:
    """A slip misleads less in a long text than in a label, so it is judged by the label's length."""
    text = joined([written_out(page, line) for line in block.lines])
    return Name(text.text, text.confidence ** min(1, _A_LABEL / len(text.text)))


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
    blocks: list[list[Text]] = []
    for line in sorted(texts, key=lambda text: float(text.axes[1] @ (text.x, text.y))):
        block = next((block for block in blocks if _goes_on(block, line)), None)
        if block is None:
            blocks.append(block := [])
        block.append(line)
    return list(map(joined, blocks))


def _goes_on(block: list[Text], line: Text) -> bool:
    """The box of one line may lack its first letter, so the next may be flush only with the first."""
    flush = not line.angle and abs(line.box.left - block[0].box.left) < line.size
    beneath = continues(block[-1], line) or (flush and continues(replace(block[-1], x=line.x), line))
    return beneath and _same_font(block[0], line)


def _same_font(upper: Text, lower: Text) -> bool:
    """An italic "f" makes a line seem larger, and old-style digits smaller, but neither makes it narrower."""
    widths = (upper.length / max(len(upper.text), 1)) / (lower.length / max(len(lower.text), 1))
    return (upper.size < 1.15 * lower.size or widths < 1.1) and math.dist(upper.colour, lower.colour) < 55


def _is_wording(text: Text) -> bool:
    worded = sum(map(str.isalpha, text.text)) >= 2 and not parse_number(text.text)
    return worded or bool(text.angle and text.text.isalpha())
