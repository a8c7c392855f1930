"""Work on a picture a piece at a time, since each copy of a large one takes a gigabyte."""

from collections.abc import Callable, Iterator
from itertools import chain

from PIL import Image

Size = tuple[int, int]
Corners = tuple[int, int, int, int]
"""Left, top, right and bottom."""

_SIDE = 1024


def tiles(size: Size, multiple: int = 1) -> Iterator[Corners]:
    """They cover a picture of this size, and begin at multiples of `multiple`."""
    (width, height), side = size, max(_SIDE // multiple, 1) * multiple
    for top in range(0, height, side):
        for left in range(0, width, side):
            yield left, top, min(left + side, width), min(top + side, height)


def window(tile: Corners) -> tuple[slice, slice]:
    """Its rows and columns in an array."""
    left, top, right, bottom = tile
    return slice(top, bottom), slice(left, right)


def assembled(size: Size, piece: Callable[[Corners], Image.Image], factor: int = 1) -> Image.Image:
    """The picture that has these pieces, with its sides divided by `factor`."""
    pieces = ((tile, piece(tile).reduce(factor)) for tile in tiles(size, factor))
    first = next(pieces)
    whole = Image.new(first[1].mode, (-(-size[0] // factor), -(-size[1] // factor)))
    for (left, top, _, _), each in chain([first], pieces):
        whole.paste(each, (left // factor, top // factor))
    return whole
