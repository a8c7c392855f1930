"""Which of a table's columns hold the image, its captions and the rest."""

# ruff: noqa: SIM905

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from ...core.errors import InputError, listing
from ..image_folder import is_image_name, tidy
from .tables import TableRow, TextTable, check_width, plain

# Names are compared without case, spaces and punctuation.
_FILES = """
    filename file filepath path image imagename imagefile imagefilename imagepath images img imgname imgfile
    imgpath photo picture
""".split()
_IDS = "cocoid imageid imgid".split()
_LAST_RESORT_IDS = "imagekey id key name segid".split()  # Beside a file name, these may only number the rows.
_CAPTIONS = [  # One of the first kind is taken without a question, whatever else there is.
    "caption captions captiontext".split(),
    "text sentence sentences comment description alt alttext raw reference references".split(),
]
_CONVERSATIONS = "conversations messages".split()
_SPLITS = "split set subset partition".split()
_LANGUAGES = "language lang locale".split()
_NUMBERS = "commentnumber captionnumber captionid index".split()
_FLAGS = "isrejected isprecanned".split()

# A system's results go by these, the surest first.
_RESULT_IDS = "imageid cocoid imgid image img filename file imagename imagepath path id key segid".split()
_RESULT_CAPTIONS = """
    caption prediction predictedcaption generatedcaption pred hypothesis candidate captions generatedtext
    output text sentence hyp
""".split()

BY_FOLDER = "folder"
COLUMN_CHOICES = ("image_column", "caption_column", "id_column", "split_column", "group_by", "language")


class ColumnOptions(NamedTuple):
    """What the user has said about how to read the files."""

    image_column: str | None = None
    caption_column: str | None = None
    id_column: str | None = None
    split_column: str | None = None
    group_by: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    language: str | None = None

    def is_header(self, cells: Sequence[str]) -> bool:
        names = [plain(cell) for cell in cells]
        chosen = [plain(name) for name in (self.image_column, self.id_column) if name]
        images = {*_FILES, *_IDS, *_LAST_RESORT_IDS, *chosen}
        captions = [plain(self.caption_column)] if self.caption_column else [*chain(*_CAPTIONS)]
        return bool(images.intersection(names) and _numbered(names, captions))

    def check_heeded(self, choices: Container[str], what: str) -> None:
        """`choices` are those that had a say in reading `what`."""
        for name in [name for name in self._fields if name.endswith(("_column", "sheet", "language"))]:
            if getattr(self, name) and name not in choices:
                kind = "a workbook's sheet" if name == "sheet" else "a table's column"
                raise InputError(
                    f"--{name.replace('_', '-')} picks {kind}, and there is none to pick in {what}. "
                    f"Leave it out; `--set data.{name}=` undoes one that a run or a recipe has."
                )


USUAL = ColumnOptions()


def unnumbered(name: str) -> str:
    """Flickr's `a.jpg#0` is the first caption of `a.jpg`."""
    file, _, number = name.rpartition("#")
    return file if number.strip().isdecimal() and is_image_name(file) else name


def names_image(cell: str) -> bool:
    return is_image_name(unnumbered(cell))


def is_row(cells: Sequence[str]) -> bool:
    return any(map(names_image, cells)) or (len(cells) > 1 and cells[0].strip().isdecimal())


def is_image_column(name: str) -> bool:
    return plain(name) in (*_FILES, *_IDS, *_LAST_RESORT_IDS)


def is_caption_column(name: str) -> bool:
    return any(_numbered([plain(name)], stems) for stems in _CAPTIONS)


def result_columns(header: Iterable[str]) -> tuple[int, int] | None:
    """The places of the id and the caption in a system's results, if they have both."""
    names = [plain(name) for name in header]
    id, caption = _first(names, _RESULT_IDS), _first(names, _RESULT_CAPTIONS)
    return None if id is None or caption is None else (id, caption)


def result_captions(header: Iterable[str]) -> list[str]:
    """All the columns that may be a system's captions."""
    return [name for name in header if plain(name) in _RESULT_CAPTIONS]


def _first(names: Sequence[str], wanted: Sequence[str]) -> int | None:
    return next((names.index(name) for name in wanted if name in names), None)


@dataclass(frozen=True)
class Columns:
    width: int
    file: int | None
    id: int | None
    captions: list[int]
    split: int | None = None
    group: int | None = None
    labels: int | None = None
    number: int | None = None
    free_text: int | None = None
    """The caption, if no other column could hold a delimiter."""
    flags: Sequence[int] = ()
    """Where any is true, the row's caption is none."""
    language: tuple[int, str] | None = None
    """A column, and what it says on the rows that count."""
    by_folder: bool = False

    def describe(self, header: Sequence[str]) -> str:
        roles: dict[str, Sequence[int | None]] = {"images": [self.file], "ids": [self.id]}
        roles |= {"captions": self.captions, "splits": [self.split], "groups": [self.group]}
        roles["labels"] = [self.labels]
        return "; ".join(
            f"{role} in {listing(_called(header, place) for place in places if place is not None)}"
            for role, places in roles.items()
            if places and places != [None]
        )


def _called(header: Sequence[str], place: int) -> str:
    return f"`{header[place]}`" if header and header[place] else f"column {place + 1}"


def find_columns(table: TextTable, sample: Sequence[TableRow], options: ColumnOptions) -> Columns:
    """By the names that were asked for, then by the usual names, and last by what the first rows hold."""
    header = table.header or [""] * _width_without_header(table, sample)
    check_width(len(header), table.source)
    names = [plain(name) for name in header]

    def named(flag: str, asked: str | None, usual: Sequence[str] = ()) -> int | None:
        if asked and plain(asked) not in names:
            raise _unclear(table, f"has no column `{asked}`", flag)
        return _first(names, [plain(asked)] if asked else usual)

    file = named("--image-column", options.image_column)
    if file is None:
        file = _file_column(table, names, sample)
    id = named("--id-column", options.id_column, _IDS if file is not None else [*_IDS, *_LAST_RESORT_IDS])
    if file is None and id is None:
        if table.header:
            raise _unclear(table, "has no column that names the images", "--image-column")
        id = 0
    by_folder = options.group_by == BY_FOLDER and BY_FOLDER not in names
    split = named("--split-column", options.split_column, _SPLITS)
    group = None if by_folder else named("--group-by", options.group_by)
    labels, number = _first(names, ["labels"]), _first(names, _NUMBERS)
    flags = [place for place, name in enumerate(names) if name in _FLAGS]
    plain_columns = {file, id, split, number, *flags, *(n for n, name in enumerate(names) if name == "id")}
    if table.header and not names[0]:  # pandas' row numbers
        plain_columns.add(0)
    rest = [place for place in range(len(names)) if place not in {*plain_columns, group, labels}]
    language = None
    if options.language and (place := _first(names, _LANGUAGES)) is not None:
        language = place, plain(options.language)
    if options.language and not language:
        captions = _columns_in(options.language, table, names, options.caption_column)
    else:
        captions = _caption_columns(table, names, rest, sample, options)
    alone = len(captions) == 1 and len(plain_columns - {None, *captions}) == len(names) - 1
    free_text = captions[0] if alone else None
    id = None if id == file else id
    return Columns(
        len(names), file, id, captions, split, group, labels, number, free_text, flags, language, by_folder
    )


def _width_without_header(table: TextTable, sample: Sequence[TableRow]) -> int:
    """Two, unless every row has the same number: `a.jpg,0,A dog` must not become the caption `0,A dog`."""
    widths = {max(n for n, cell in enumerate(row.cells, 1) if cell.strip()) for row in sample}
    spaced = all(cell.startswith(" ") for row in sample for cell in row.cells[2:] if cell)
    return min(widths) if min(widths) > 2 and not (spaced and table.delimiter == ",") else 2


def _values(sample: Sequence[TableRow], place: int) -> list[object]:
    cells = [row.cells[place] for row in sample if place < len(row.cells)]
    return [cell for cell in cells if cell not in ("", None)]


def _file_column(table: TextTable, names: list[str], sample: Sequence[TableRow]) -> int | None:
    usual = [place for place, name in enumerate(names) if name in _FILES]
    holding = [
        place
        for place in range(len(names))
        if (values := _values(sample, place))
        and 2 * sum(isinstance(value, str) and names_image(value) for value in values) > len(values)
    ]
    candidates = [place for place in holding if place in usual] or holding or usual
    spelled = {place: [tidy(str(value)) for value in _values(sample, place)] for place in candidates}
    if len({tuple(file.rpartition("/")[2] for file in files) for files in spelled.values()}) > 1:
        both = listing(_called(table.header, place) for place in candidates)
        raise _unclear(table, f"names images in more than one column ({both})", "--image-column")
    # Of `name` and `path` the longer says more, unless it is a web address.
    local = [place for place in candidates if not any(":/" in file[2:] for file in spelled[place])]
    return max(local or candidates, key=lambda place: len("".join(spelled[place])), default=None)


def _numbered(names: Sequence[str], stems: Sequence[str]) -> list[int]:
    """The places of `caption`, and of `caption_1`, `caption_2` and so on."""
    return [place for place, name in enumerate(names) if name in stems or _stem(name) in stems]


def _stem(name: str) -> str:
    return name.rstrip("0123456789")


def _columns_in(language: str, table: TextTable, names: list[str], asked: str | None) -> list[int]:
    """Such as `de`, `caption_de` or `de_caption`."""
    code, stems = plain(language), [plain(asked)] if asked else ["", *chain(*_CAPTIONS)]
    for stem in stems:
        if places := _numbered(names, [stem + code, code + stem]):
            return places
    raise _unclear(table, f"has no column of captions in `{language}`", "--language")


def _caption_columns(
    table: TextTable, names: list[str], rest: list[int], sample: Sequence[TableRow], options: ColumnOptions
) -> list[int]:
    if options.caption_column:
        if places := _numbered(names, [plain(options.caption_column)]):
            return places
        raise _unclear(table, f"has no column `{options.caption_column}`", "--caption-column")
    for stems in _CAPTIONS:
        places = [place for place in _numbered(names, stems) if place in rest]
        if len({_stem(names[place]) for place in places}) > 1:
            both = listing(_called(table.header, place) for place in places)
            raise _unclear(
                table, f"has more than one column that may be the caption ({both})", "--caption-column"
            )
        if places:
            return places
    texts = [p for p in rest if any(re.search(r"[^\W\d_]", str(value)) for value in _values(sample, p))]
    texts = [place for place in texts if names[place] in _CONVERSATIONS] or texts
    if sum(re.fullmatch("[a-z]{2}", names[place]) is not None for place in texts) > 1:
        raise _unclear(table, "has captions in several languages", "--caption-column or --language")
    if len(texts) > 1 or (rest and not texts):
        raise _unclear(table, "has no column with a usual name for captions", "--caption-column")
    return texts


def _unclear(table: TextTable, problem: str, flag: str) -> InputError:
    if not table.header:
        return InputError(f"{table.source} {problem}, and no header. Add one, such as `image,caption`.")
    columns = listing((f"`{name[:40]}`" for name in table.header if name), 20)
    return InputError(f"{table.source} {problem}. It has {columns}: choose with {flag}, or rename a column.")
