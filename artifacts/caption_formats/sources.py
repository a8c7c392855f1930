"""Reads captions in any format that capt knows, telling which it is from the content."""

import re
from dataclasses import replace
from pathlib import Path

from ...core.errors import InputError, counted, listing
from ..dataset import check_distinct
from ..image_folder import is_image_name, tidy
from ..limits import check_caption, check_name
from ..storage.encodings import decode_users_text
from ..storage.files import is_json_lines, parse_json_lines, read_bytes
from . import workbooks
from .caption_tables import captions_in, table_of_objects
from .captioned import LIST, CaptionedImage, Source, split_named
from .columns import COLUMN_CHOICES, USUAL, ColumnOptions, is_row
from .flickr import is_list, is_token_file, parse_names, parse_tokens
from .folders import contents_of, read_sidecars, split_of
from .json_captions import parse_json_captions
from .tables import TextTable, parse_table

_TABLES = {"\t": "TSV", ",": "CSV", ";": "CSV with semicolons", "|": "CSV with bars"}
_JSON = re.compile(r"""\s*(?:<|\{\s*(?:["'}/]|\w+\s*:|$)|\[\s*(?:[\[{"'\]]|\d+\s*[,\]](?! ?[^\W\d])|$))""")


def read_captions(path: Path, options: ColumnOptions = USUAL) -> list[CaptionedImage]:
    return read_source(path, options).images


def read_source(path: Path, options: ColumnOptions, lists: bool = False) -> Source:
    """With `lists`, bare names or ids are a source too."""
    source = _from_folder(path, options) if path.is_dir() else _from_file(path, options)
    if not source.images:
        raise InputError(f"{path} holds no images. Check that it is the file or the folder of captions.")
    if source.format == LIST and not lists and not all(is_image_name(str(i.id)) for i in source.images):
        raise InputError(
            f"{path} does not say which image each line belongs to. Give a table with the columns image and "
            "caption, COCO or Karpathy JSON, JSON Lines or a Flickr token file."
        )
    check_distinct([str(image.id) for image in source.images], path)
    for image in source.images:
        check_name(max(str(image.id), image.file, key=len), path)
        check_caption(max([*image.captions, *image.labels], key=len, default=""), image.id, path)
    if flagged := sum(image.flagged for image in source.images):
        left_out = f"{counted(flagged, 'caption')} marked is_rejected or is_precanned"
        return replace(source, format=f"{source.format}, without {left_out}")
    return source


def _from_folder(folder: Path, options: ColumnOptions) -> Source:
    contents = contents_of(folder)
    if not contents.metadata:
        options.check_no_groups(folder)
        kinds = " or ".join(sorted({Path(file).suffix.lower() for file in contents.sidecars.values()}))
        format = f"images with a {kinds} file beside each" if kinds else "images without captions"
        return Source(read_sidecars(folder, contents, options.encoding), format)
    images = []
    for file in contents.metadata:
        source = _from_file(folder / file, options)
        for image in source.images:
            whole = tidy(f"{file.rpartition('/')[0] or '.'}/{image.file or image.id}")
            image.id, image.file = whole if image.id == image.file else image.id, whole
            image.split = image.split or split_of(whole)
        images += source.images
    return Source(images, f"a folder with {listing(contents.metadata, 3)}, {source.format}", COLUMN_CHOICES)


def _from_file(path: Path, options: ColumnOptions) -> Source:
    raw = read_bytes(path)
    if raw.startswith(workbooks.SIGNATURE):
        return _from_workbook(workbooks.parse_workbook(raw, path, options.is_header, is_row), options, path)
    text = decode_users_text(raw, path, options.encoding)
    del raw
    if is_json_lines(text):
        return captions_in(
            table_of_objects(parse_json_lines(text, path), path, "line"), options, "JSON Lines"
        )
    if _JSON.match(text) or (path.suffix.lower() in (".json", ".jsonl") and text.strip()):
        return parse_json_captions(text, options, path)
    if is_token_file(text):
        options.check_no_groups(path)
        return Source(parse_tokens(text, path), "a Flickr token file")
    table = parse_table(text, path, options.is_header, is_row)
    if not options.is_header(table.header) and is_list(text):
        return Source([CaptionedImage(name, name) for name in parse_names(text, path)], LIST)
    return captions_in(table, options, _TABLES[table.delimiter or ","])


def _from_workbook(sheets: dict[str, TextTable], options: ColumnOptions, path: Path) -> Source:
    if options.sheet:
        chosen = [name for name in sheets if name.casefold() == options.sheet.casefold()]
        if not chosen:
            raise InputError(
                f"{path} has no sheet {options.sheet}. Give --sheet one of {listing(sheets, 20)}."
            )
    else:
        chosen = (
            [name for name, table in sheets.items() if options.is_header(table.header)]
            or [name for name, table in sheets.items() if any(is_row(row.cells) for row in table.rows)]
            or list(sheets)[:1]
        )
    if len(chosen) > 1 and not all(map(split_named, chosen)):
        raise InputError(
            f"{path} has captions on the sheets {listing(chosen, 20)}. Choose one with --sheet, or name them "
            "train, val and test."
        )
    images: dict[str, CaptionedImage] = {}
    format = ""
    for name in chosen:
        source = captions_in(sheets[name], options, f"Excel, sheet {listing(chosen)}")
        format = source.format
        for image in source.images:
            known = images.setdefault(str(image.id), image)
            earlier = set(known.captions)
            known.captions += [caption for caption in image.captions if caption not in earlier]
            known.put_in(image.split or (split_named(name) if len(chosen) > 1 else None))
    return Source(list(images.values()), format, (*COLUMN_CHOICES, "sheet"))
