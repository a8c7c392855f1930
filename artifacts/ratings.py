"""People's ratings of captions: a table with an image, a caption and one or more ratings on each row."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import InputError, listing
from .caption_formats.caption_tables import table_of_objects
from .caption_formats.columns import is_row, result_captions, result_columns
from .caption_formats.tables import TextTable, parse_table, plain, shown
from .limits import check_caption, check_name
from .storage.files import is_json_lines, parse_json, parse_json_lines, read_users_text

_USUAL = [
    re.compile(r"(?:rating|humanscore|humanrating|judge?ment|expert|rater|annotator)s?\d*"),
    re.compile(r"scores?\d*"),
]
"""A score may be a model's, so it counts only where there is nothing else."""
_GAPS = ("", "na", "n/a", "nan", "null", "none")


@dataclass(frozen=True)
class RatedCaption:
    image: str
    caption: str
    ratings: list[float]


def read_ratings(path: Path, columns: Sequence[str] = (), encoding: str | None = None) -> list[RatedCaption]:
    """Rows of the same image and caption are gathered. `columns` name the ratings, if not as usual."""
    table = _table(read_users_text(path, encoding), path)
    if not (places := result_columns(table.header)):
        raise InputError(
            f"{path} does not say where the images and the captions are. It must be a table with a header "
            "such as `image,caption,rating`, or a list or lines of JSON objects with such keys."
        )
    if len(captions := result_captions(table.header)) > 1:
        raise InputError(f"{path} has {listing(captions)}. Rename all but the caption that was rated.")
    rating_places = _rating_columns(table, columns)
    rated: dict[tuple[str, str], list[float]] = {}
    for row in table.rows:
        if table.delimiter and row.cells[0].startswith("#") and not is_row(row.cells):
            continue
        if len(row.cells) <= min(rating_places):
            raise InputError(
                f"{table.place(row)}, has too few fields. Put a caption of several lines in quotes."
            )
        cells = table.fitted(row, len(table.header))
        image, caption = (cells[place] for place in places)
        if type(image) not in (str, int) or not str(image).strip() or not isinstance(caption, str):
            raise InputError(
                f"{table.place(row)}, lacks an image's name or a caption. Give both on every row."
            )
        check_name(str(image), path)
        check_caption(caption, image, path)
        if ratings := [n for place in rating_places for n in _numbers(cells[place], table.place(row))]:
            rated.setdefault((str(image).strip(), caption.strip()), []).extend(ratings)
    if len({rating for ratings in rated.values() for rating in ratings}) < 2:
        raise InputError(f"{path} has no two ratings that differ, so nothing can agree with them. Add rows.")
    return [RatedCaption(*key, ratings) for key, ratings in rated.items()]


def _table(text: str, path: Path) -> TextTable:
    if is_json_lines(text):
        return table_of_objects(parse_json_lines(text, path), path, "line")
    if text.lstrip().startswith(("[", "{")):
        rows = parse_json(text, path)
        return table_of_objects(enumerate(rows if isinstance(rows, list) else [rows], 1), path, "entry")
    return parse_table(text, path, result_columns, is_row)


def _rating_columns(table: TextTable, asked: Sequence[str]) -> list[int]:
    names = list(map(plain, table.header))
    has = f"It has {listing((f'`{name[:40]}`' for name in table.header), 20)}: choose with --rating-column."
    if lacking := [name for name in asked if plain(name) not in names]:
        raise InputError(f"{table.source} has no column `{lacking[0]}`. {has}")
    if asked:
        return [place for place, name in enumerate(names) if name in map(plain, asked)]
    for usual in _USUAL:
        places = [place for place, name in enumerate(names) if usual.fullmatch(name)]
        # Beside a rating, a column called `rater` says who gave it.
        places = [place for place in places if not re.fullmatch("expert|rater|annotator", names[place])]
        if len({names[place].rstrip("0123456789") for place in places}) > 1:
            raise InputError(f"{table.source} has more than one kind of rating. {has}")
        if places:
            return places
    raise InputError(f"{table.source} has no column with a usual name for ratings. {has}")


def _numbers(cell: object, place: str) -> list[float]:
    """None for a gap. A decimal comma is as good as a point, unless it may mark thousands."""
    numbers = []
    for value in cell if isinstance(cell, list) else [cell]:
        if (text := str(value).strip().lower()) not in _GAPS:
            is_number = re.fullmatch(r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?", text)
            if (
                not is_number
                or re.search(r"[1-9]\d*,\d{3}$", text)
                or not math.isfinite(number := float(text.replace(",", ".")))
            ):
                raise InputError(f"{place}: the rating is {shown(value)}. Give a number, or leave it empty.")
            numbers.append(number)
    return numbers
