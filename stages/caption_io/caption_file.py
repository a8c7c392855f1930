"""`caption --out`: rows go to a file as they come, and the same command goes on where it was stopped."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from ...artifacts.caption_formats.folders import split_of
from ...artifacts.caption_record import RECORD, Pictures, read_record, record_path, write_record
from ...artifacts.caption_rows import Row
from ...artifacts.caption_sheet import JSON_SUFFIXES, SHEET, CaptionSheet, Line, is_metadata
from ...artifacts.image_folder import is_image_name
from ...artifacts.storage.files import discard, file_lock, keep_edited
from ...artifacts.storage.guard import check_output, spare
from ...artifacts.storage.record import Provenance
from ...core.errors import CaptError, InputError, StoppedEarly, listing
from ...core.progress import QUIET, Progress
from ...core.shard import Shard
from ...core.signals import OUT_OF_TIME, Stop
from .caption_job import CaptionJob
from .caption_places import PicturePlaces
from .caption_review import Captioning, Review, review
from .caption_shards import check_siblings, shard_path, share_of


@dataclass
class RowFile:
    _out: Path
    _shard: Shard | None
    _sheet: CaptionSheet
    _job: CaptionJob
    _record: Pictures
    skipped: int = 0
    _kept: dict[str, Line] = field(default_factory=dict)

    @property
    def _start(self) -> str:
        """Where the rows' names lead from, if not from the working directory."""
        return str(self._out.parent) if self._sheet.is_metadata else ""

    def _path(self, name: str) -> str:
        return os.path.join(self._start, name)  # noqa: PTH118

    def kept(self) -> dict[str, Row]:
        """The rows that `complete` found and left, by the names that it was given."""
        return {
            self._path(name): self._sheet.row_of(line, self._path(name)) for name, line in self._kept.items()
        }

    def complete(
        self,
        names: Iterable[str],
        by_paths: Captioning,
        progress: Progress,
        added: Callable[[Row], None] = lambda _: None,
    ) -> Counter[str]:
        """Gives a row to each picture that has none, or has changed. → how many had each status"""

        def captioning(names: list[str]) -> Iterator[Row]:
            rows = by_paths(list(map(self._path, names)))
            return (replace(row, image=name) for name, row in zip(names, rows, strict=True))

        sheet = self._sheet
        names = [_inside(self._out, name) for name in names] if sheet.is_metadata else names
        places = PicturePlaces(sheet.path, names, self._start or ".")
        if self._shard:
            places.named = share_of(self._out, self._shard, places)
        found = review(sheet, self._record, places, captioning, self._job.open_row)
        known = self._record.pictures or {}
        owed = [*found.changed, *(places.find(name, known.get(name)) for name in self._record.owed)]
        wanted = places.named | {each: places.name_of(each) for each in owed if each not in places.named}
        places.contents(wanted)

        pictures, to_do = found.pictures, list[str]()
        for picture, name in wanted.items():
            if picture not in found.done:
                to_do.append(name := picture if name in pictures else name)
                pictures[name] = places.seen(picture)
        rows = captioning(to_do)
        if last := found.suspect:  # It heads the first batch, since it most often turns out to be torn.
            name = last.name if places.of(last.name) == last.picture else last.picture
            rows = captioning([name, *to_do])
            if last.is_torn(fresh := next(rows), sheet):
                found.drop(last)
                pictures[name], to_do, rows = places.seen(last.picture), [name, *to_do], chain([fresh], rows)
        self._put_right(found, progress)
        self._remember(Pictures(pictures, tuple(n for n in to_do if places.of(n) not in places.named)))

        self._kept = {name: found.done[each] for each, name in places.named.items() if each in found.done}
        errors = [line.name for line in self._kept.values() if line.status == "error"]
        if errors:
            progress.warn(f"These edited rows stay, and still have the status error: {listing(errors)}.")
        self.skipped = len(self._kept) - len(errors)
        return self._add(to_do, rows, progress, added) + Counter(error=len(errors))

    def _put_right(self, found: Review, progress: Progress) -> None:
        sheet = self._sheet
        if found.displaced or sheet.strays:
            kept = keep_edited(sheet.path)
            what = listing([*found.displaced, *["a line that is no whole row"] * bool(sheet.strays)])
            progress.warn(
                f"Rows that were cut short, or whose picture has changed, leave {sheet.path}: {what}. "
                f"In case you have edited them, the file as it was is kept as {kept}."
            )
        if found.doubtful:
            progress.warn(
                f"{listing(found.doubtful)}: an earlier capt wrote the row, and the picture is newer or has "
                "over 8 bits. Such rows stay, since they may be edited. Delete one to have it made again."
            )
        if found.renamed and (known := self._record.pictures):
            # A kill between the two writes must not leave a row under the digest of another picture.
            unsure = {name: known[name]._replace(content="") for name in found.renamed if name in known}
            self._remember(replace(self._record, pictures=known | unsure))
        if found.lines != sheet.lines or sheet.strays or not sheet.appendable:
            sheet.lines = found.lines
            sheet.save()

    def _add(
        self, names: list[str], rows: Iterator[Row], progress: Progress, added: Callable[[Row], None]
    ) -> Counter[str]:
        """Every row is kept as it comes, so a signal may end this anywhere."""
        statuses, stop, pictures = Counter[str](), Stop(), dict(self._record.pictures or {})
        self._sheet.known = pictures
        try:
            with progress.task("caption", self.skipped + len(names), "images", self.skipped) as advance:
                for name, row in zip(names, rows, strict=True):
                    # An error is done again next time, so it is no progress.
                    if row.status != "error" and stop():
                        raise StoppedEarly(OUT_OF_TIME)
                    if row.caption or not self._sheet.is_metadata:
                        self._sheet.append(line := self._sheet.line_of(row))
                        pictures[name] = pictures[name]._replace(row=line.digest)
                    if row.status == "error":
                        progress.warn(f"{self._path(name)} has no caption: {row.reason}.")
                    added(replace(row, image=self._path(name)))
                    statuses[row.status] += 1
                    advance(1)
        finally:
            # Without this, as after a kill, the next run only takes more care over these rows.
            with suppress(CaptError, OSError):
                self._sheet.sync()
                owed = tuple(name for name in self._record.owed if not pictures[name].row)
                self._remember(Pictures(pictures, owed))
        return statuses

    def _remember(self, record: Pictures) -> None:
        if record != self._record:
            write_record(self._sheet.path, self._job.provenance, record)
        self._record = record


def _inside(metadata: Path, name: str) -> str:
    """A picture's path from the folder of a metadata file."""
    for spell in (os.path.abspath, os.path.realpath):
        with suppress(ValueError):
            folder = Path(spell(Path(name).parent)).relative_to(spell(metadata.parent))
            path = (folder / Path(name).name).as_posix()
            if split_of(path):
                raise InputError(
                    f"Hugging Face would not apply {metadata} to {name}, which is in the folder of a split. "
                    f"Caption each split by itself, with a {metadata.name} inside it."
                )
            return (
                f"./{path}" if metadata.suffix == ".csv" and path[0] in "=+-@" else path
            )  # It is no formula.
    if os.path.isdir(name):  # noqa: PTH112
        raise InputError(f"{name} holds no pictures. Name the folder that does.")
    raise InputError(
        f"{metadata} is for the pictures under its own folder, and {name} is not one. "
        f"Give --out DIR/{metadata.name}, where DIR holds the pictures."
    )


def check_name(out: Path, as_json: bool, shard: Shard | None = None, inputs: Iterable[str] = ()) -> None:
    """Refuses a name that would be false, somebody else's file, and an input."""
    if is_image_name(out.name) or (as_json and out.suffix.lower() in (".tsv", ".csv")):
        raise InputError(
            f"{out} would hold {'JSON Lines' if as_json else 'text'}, which is not what its name says. "
            f"Give a name that ends in {'.jsonl' if as_json else '.tsv'}."
        )
    if is_metadata(out) and shard and out.suffix == ".csv":
        raise InputError(f"Shards of {out} could not be joined, for their headers. Write metadata.jsonl.")
    check_output(out if out.is_dir() else None, SHEET)
    path = shard_path(out, shard)
    needed = [Path(name) for name in inputs if not is_image_name(name) and os.path.exists(name)]  # noqa: PTH110
    check_output(record_path(path), RECORD, *needed)
    check_output(path, SHEET, *needed)


@contextmanager
def row_file(
    out: Path,
    job: CaptionJob,
    as_json: bool,
    force: bool,
    shard: Shard | None = None,
    progress: Progress = QUIET,
    names: Iterable[str] = (),
) -> Iterator[RowFile]:
    """The rows of another job are never added to."""
    check_name(out, as_json, shard)
    path = shard_path(out, shard)
    if is_metadata(out) and not force and (recorded := read_record(path)) and path.exists():
        as_json = as_json or bool(recorded[0].settings.get("--json"))  # It goes on as it began.
    as_metadata = is_metadata(out) and not as_json
    for name in names if as_metadata else ():  # before anything is written
        _inside(out, name)
    as_json = as_json or out.suffix.lower() in JSON_SUFFIXES
    job = job.written(as_json and not as_metadata)
    if shard and not force:
        check_siblings(out, shard, job)
    with file_lock(path, "capt caption"):
        recorded = read_record(path)
        record = recorded[1] if recorded else Pictures()
        is_begun = path.exists() and path.stat().st_size > 0
        if is_begun and recorded and not force:
            if changed := job.unlike(recorded[0]):
                raise InputError(
                    f"{path} is not this job's to go on with: {listing(changed)}. Give another --out, or "
                    f"start over with --force, which keeps it as {spare(path).name}."
                )
            sheet = CaptionSheet(path, as_json, record.pictures or (), as_metadata)
            sheet.read()
            _check_has_rows(sheet, record)
            if job.has_other_reader(recorded[0]):
                progress.warn(
                    f"{path} was begun by another version of the chart reader, and its rows stay. Delete any "
                    "to have it made again, or start over with --force, which keeps a copy."
                )
        else:
            if is_begun:
                _set_aside(path, recorded, is_metadata(out))
            # The pictures stay in the record, since they tell which are this shard's.
            known = record.pictures or {}
            record = Pictures({name: seen._replace(row=None) for name, seen in known.items()})
            write_record(path, job.provenance, record)
            (sheet := CaptionSheet(path, as_json, (), as_metadata)).start()
        yield RowFile(out, shard, sheet, job, record)


def _set_aside(path: Path, recorded: tuple[Provenance, Pictures] | None, named_metadata: bool) -> None:
    if not recorded:
        raise InputError(f"{path} has no record that says that capt wrote it. Move it, or write elsewhere.")
    provenance, record = recorded
    whole = bool(provenance.settings.get("--json"))
    as_metadata = named_metadata and not whole
    as_json = whole or (as_metadata and path.suffix == ".jsonl")
    sheet = CaptionSheet(path, as_json, record.pictures or (), as_metadata)
    with suppress(InputError):  # To start over is a way out of a damaged file.
        sheet.read()
    _check_has_rows(sheet, record)
    keep_edited(path)
    discard(path)


def _check_has_rows(sheet: CaptionSheet, record: Pictures) -> None:
    """A record may have outlived its file, and the name have gone to another."""
    known = record.pictures
    if any(
        line.status or (sheet.is_row(line) if known is None else line.name in known) for line in sheet.lines
    ):
        return
    texts = [*(line.text for line in sheet.lines if not sheet.is_header(line)), *sheet.strays]
    texts = [text for text in texts if text.strip() and not text.startswith("#")]
    is_one_open_line = len(texts) == 1 and not any(line.end for line in sheet.lines)
    if texts and not (is_one_open_line and not any(seen.row for seen in (known or {}).values())):
        shape = "JSON objects with a status" if sheet.is_json else "an image and a status in two cells"
        raise InputError(
            f"{sheet.path} holds none of the rows that capt wrote there, which are {shape}. "
            "Mend it, move it, or write elsewhere."
        )
