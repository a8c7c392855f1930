"""Whether a picture is a figure: one whose printed words and numbers a model would get wrong."""

import cv2
import numpy as np
from PIL import Image

from .glance import is_thumbnail_of_figure, most_in_line, shading
from .numbers import number_in
from .ocr.text import Text
from .page import Page

_PURE, _PHOTOGRAPHIC = 0.02, 0.45
"""Shares of shading. Between them lie maps, scans and photographed pages, but also signs against the sky."""
_FEWEST_WORDS, _WORDS_PER_SHADING = 3, 20
_SPREAD = 0.15
"""Labels span more of a figure than this. The text of a sign or a product keeps together."""
_SLACK, _SLOPE = 0.4, 0.12


def is_figure(page: Page) -> bool:
    """The more it is shaded like a photograph, the more print it takes. Numbers set out as data always do."""
    image, numbers = Image.fromarray(page.pixels), [text for text in page.texts if number_in(text)]
    if _are_data(numbers) or is_thumbnail_of_figure(image):
        return True
    shaded = shading(image, page.texts)
    if shaded < _PURE:
        return bool(numbers) or len(page.texts) >= _FEWEST_WORDS
    words = [text for text in page.texts if len(text.text) > 1]
    enough = _FEWEST_WORDS + _WORDS_PER_SHADING * shaded
    return shaded < _PHOTOGRAPHIC and len(words) >= enough and _spread(words, page) >= _SPREAD


def _are_data(numbers: list[Text]) -> bool:
    """An axis, a column of a table, or shares. Lone digits count for less, since keys and dials have them."""
    long = [text for text in numbers if len(text.text) > 1]
    row, column = _in_line(long)
    shares = sum("%" in text.text for text in long)
    return max(row - 1, column, shares) >= 3 or _in_line(numbers)[1] >= 4


def _in_line(texts: list[Text]) -> tuple[int, int]:
    boxes = [(text.box.left, text.box.top, text.box.width, text.size) for text in texts]
    return most_in_line(np.array(boxes), _SLACK, _SLOPE)


def _spread(texts: list[Text], page: Page) -> float:
    corners = np.concatenate([text.corners for text in texts]).astype(np.float32)
    return float(cv2.contourArea(cv2.convexHull(corners))) / page.pixels[..., 0].size
