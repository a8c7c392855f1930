"""Reads captions in any format that capt knows, telling which it is from the content."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.errors import InputError, counted, listing
from ..dataset import Split, check_distinct
from ..image_folder import is_image_name, tidy
from ..limits import check_caption, check_name
from ..storage.files import split_lines
from .caption_tables import captions_in
from .captioned import LIST, TEXTS, CaptionedImage, Source, split_named
from .columns import BY_FOLDER, COLUMN_CHOICES, USUAL, ColumnOptions, is_row
from .flickr import is_list, parse_names
from .folders import contents_of, read_sidecars, split_of
from .parallel import read_parallel
from .source_file import FORMATS, NotText, SourceFile
from .tables import TOP, parse_table

_TABLES = {"\t": "TSV", ",": "CSV", ";": "CSV with semicolons", "|": "CSV with bars"}
_NUMBERED_LINE = re.compile(r"\s*(?=[\w/-]*\d{3})[\w/-]{1,200} *\t")
"""As in ROCO, whose names have no suffix, so that nothing else tells its first row from a header."""


def read_captions(path: Path, options: ColumnOptions = USUAL) -> list[CaptionedImage]:
    return read_source(path, options).images


def read_source(
    path: Path, options: ColumnOptions, lists: bool = False, parallel: Sequence[Path] = ()
) -> Source:
    """With `lists`, bare names or ids are a source too. `parallel` files go with this one, line by line."""
    if parallel:
        source = read_parallel([path, *parallel], options.encoding)
    else:
        source = _from_folder(path, options) if path.is_dir() else _from_file(path, options)
    if not source.images and options.language:
        raise InputError(f"{path} has no row in the language {options.language}. Check --language.")
    if not source.images:
        raise InputError(f"{path} holds no images. Check that it is the file or the folder of captions.")
    if source.format == LIST and not lists and not all(is_image_name(str(i.id)) for i in source.images):
        raise InputError(
            f"{path} does not say which image each line belongs to. Give a table with the columns image and "
            "caption, COCO or Karpathy JSON, JSON Lines or a Flickr token file."
        )
    by_column = options.group_by not in (None, BY_FOLDER)
    if by_column and source.format != LIST and "group_by" not in source.choices:
        raise InputError(f"{path} has no columns to group by. Give a table, or --group-by {BY_FOLDER}.")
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
    if contents.shards:
        return _from_shards(folder, contents.shards, options)
    if not contents.metadata:
        kinds = " or ".join(sorted({Path(file).suffix.lower() for file in contents.sidecars.values()}))
        format = f"images with a {kinds} file beside each" if kinds else "images without captions"
        return Source(read_sidecars(folder, contents, options.encoding), format if contents.images else TEXTS)
    images = []
    for file in contents.metadata:
        source = _from_file(folder / file, options)
        for image in source.images:
            whole = tidy(f"{file.rpartition('/')[0] or '.'}/{image.file or image.id}")
            image.id, image.file = whole if image.id == image.file else image.id, whole
            image.split = image.split or split_of(whole)
        images += source.images
    return Source(images, f"a folder with {listing(contents.metadata, 3)}, {source.format}", COLUMN_CHOICES)


def _from_shards(folder: Path, shards: Sequence[str], options: ColumnOptions) -> Source:
    """The Hub calls a set `train` if it has no splits, so the shards' names count only if they differ."""
    sources = {shard: _from_file(folder / shard, options) for shard in shards}
    splits = {shard: _split_of_shard(shard) for shard in shards}
    are_splits = len(set(splits.values())) > 1
    make_ids_agree(sources.values())
    images: dict[str, CaptionedImage] = {}
    for shard, source in sources.items():
        for image in source.images:
            image.split = image.split or (splits[shard] if are_splits else None)
            if (known := images.setdefault(str(image.id), image)) is not image:
                known.captions += [text for text in image.captions if text not in known.captions]
                known.put_in(image.split)
    format = f"a folder with {listing(shards, 3)}, {sources[shards[0]].format}"
    pictures = [stream for source in sources.values() for stream in source.pictures]
    return Source(list(images.values()), format, COLUMN_CHOICES, pictures=pictures)


def make_ids_agree(shards: Iterable[Source]) -> None:
    """Each may count its images from 0. If so, the files are the ids."""
    images = [image for shard in shards for image in shard.images]
    pairs = {(str(image.id), image.file) for image in images if image.file}
    if len(pairs) > len({id for id, _ in pairs}):
        for image in images:
            image.id = image.file


def _split_of_shard(shard: str) -> Split | None:
    """As in `test/0000.parquet`, `test-00000-of-00002.parquet` or `cc3m-validation-0001.tar`."""
    return split_of(shard) or next(filter(None, map(split_named, re.split(r"[-_.]", Path(shard).name))), None)


def _from_file(path: Path, options: ColumnOptions) -> Source:
    file, refusal = SourceFile(path, options), InputError(f"{path} is in no format that capt knows.")
    for name in sorted(FORMATS.names(), key=FORMATS.builtins.__contains__):  # Plug-ins are asked first.
        try:
            if source := FORMATS.load(name)(file):
                return source
        except NotText as error:
            refusal = error
    raise refusal


def _has_two_cells(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and _NUMBERED_LINE.fullmatch(f"{cells[0]}\t") is not None


def read_table(file: SourceFile) -> Source:
    """Any other text is a table, or a list of names."""
    top = [line for line in split_lines(file.text[:10_000])[:TOP] if line.strip()]
    numbered = all(map(_NUMBERED_LINE.match, top[:-1] or top)) and not any(map(is_image_name, top))
    table = parse_table(file.text, file.path, file.options.is_header, _has_two_cells if numbered else is_row)
    if not file.options.is_header(table.header) and is_list(file.text):
        return Source([CaptionedImage(name, name) for name in parse_names(file.text, file.path)], LIST)
    return captions_in(table, file.options, _TABLES[table.delimiter or ","])
