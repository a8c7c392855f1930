"""Parts the label of a horizontal bar from a number that OCR read as the end of it."""

import re
from dataclasses import replace

from ...numbers import number_in
from ...ocr.text import Text
from .row import BarRow

_TRAILING = re.compile(r".*[^\W\d].*(?: |(?<=[^\W\d])(?=[-−]))([-−<]?[$€£]?\d[\d.,]* ?(?:%|[^\W\d]{1,7})?)")


def unjoined(row: BarRow) -> BarRow:
    """The same row, on a page where they are two texts."""
    surface, page = row.view.surface, row.view.surface.page
    level = [] if row.view.vertical else [text for text in page.texts if not text.angle and text.gaps]
    # A column of totals may stand between the labels and the bars.
    totalled = [text for text in level if text.text.endswith("%") and text.box.right < row.plot.left]
    totals = sum(bool(_TRAILING.fullmatch(text.text)) for text in totalled) > max(1, len(row.wings[0]) / 3)
    pieces = {}
    for text in level:
        gap = _across_the_baseline(row, text)
        if gap is None and ((totals and text in totalled) or _ends_at_a_tip(row, text)):
            gap = _before_its_number(text)
        if gap:
            left = text.box.left
            cut = page.cut(
                text, [text.box._replace(right=left + gap[0]), text.box._replace(left=left + gap[1])]
            )
            pieces[text] = (
                [replace(piece, whole=None) for piece in cut] if all(piece.text for piece in cut) else [text]
            )
    if not pieces:
        return row
    page = replace(page, texts=[piece for text in page.texts for piece in pieces.get(text, [text])])
    return replace(row, view=replace(row.view, surface=replace(surface, page=page)))


def _across_the_baseline(row: BarRow, text: Text) -> tuple[float, float] | None:
    """With no bar between them, a label and its nought are only a space apart."""
    beyond = text.box.right - row.base
    if not (0 < beyond < 9 * text.size and text.y > row.plot.top - 2 * row.width):
        return None
    gaps = [gap for gap in text.gaps if gap[0] - 3 < row.base - text.box.left < gap[1] + 3]
    gap = max(gaps, key=lambda gap: gap[1] - gap[0], default=(0, 0))
    return gap if gap[1] - gap[0] > 0.3 * text.size and re.search(r"\d|O ?\w?$", text.text) else None


def _ends_at_a_tip(row: BarRow, text: Text) -> bool:
    """Of a bar that goes to the left, with a number that is negative or stands as the other bars' do."""
    tips = [row.box(bar) for bar in row.bars if bar.sign < 0]

    def is_at_one(each: Text) -> bool:
        return any(
            tip.top < each.y < tip.bottom and abs(tip.left - each.box.right) < each.size for tip in tips
        )

    if not is_at_one(text):
        return False
    numbered = sum(is_at_one(each) for each in row.view.surface.page.texts if number_in(each))
    return bool(re.search(r"\D[-−][$€£]?\d", text.text)) or numbered >= len(tips) / 2


def _before_its_number(text: Text) -> tuple[float, float] | None:
    match = _TRAILING.fullmatch(text.text)
    if not match:
        return None
    width = text.length * len(match[1]) / len(text.text)
    gaps = [gap for gap in text.gaps if 0.6 * width < text.length - gap[1] < 1.5 * width]
    return max(gaps, key=lambda gap: gap[1] - gap[0] - abs(text.length - gap[1] - width) / 8, default=None)
