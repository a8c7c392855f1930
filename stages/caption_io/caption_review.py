"""Which rows of an earlier `caption --out` stay. A row belongs to its picture's content, edited or not."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...artifacts.caption_record import WHOLE, Pictures, Seen
from ...artifacts.caption_rows import Row
from ...artifacts.caption_sheet import CaptionSheet, Line
from ...artifacts.image_folder import is_file
from ...core.vision.depth import is_deep
from .caption_places import PicturePlaces

Captioning = Callable[[list[str]], Iterator[Row]]

_TICK_SECONDS, _COPY_SECONDS = 1, 60


@dataclass(eq=False)
class _FoundRow:
    """A row in the file."""

    number: int
    line: Line
    name: str
    picture: str
    seen: Seen | None

    @property
    def is_ours(self) -> bool:
        """Whether it is known to say only what capt wrote."""
        return self.seen is not None and self.seen.row == self.line.digest

    @property
    def is_unknown(self) -> bool:
        return self.seen is None or self.seen.row in (None, WHOLE)

    @property
    def is_unfinished(self) -> bool:
        return self.seen is not None and self.seen.row is None

    def is_outdated(self, contents: Mapping[str, str | None]) -> bool:
        """Whether its picture is another, or is gone."""
        return self.seen is not None and self.seen.content not in (None, contents[self.picture])

    def is_torn(self, fresh: Row, sheet: CaptionSheet) -> bool:
        """Whether it is the beginning of what capt writes for its picture, and no person has shortened it."""
        text, whole = self.line.text, sheet.line_of(replace(fresh, image=self.name)).text
        if whole == text or not whole.startswith(text):
            return False
        at_cut = whole[len(text) - 1 : len(text) + 1]
        if self.seen is None:  # Nothing says that it was ever whole, so only a sentence's end is believed.
            return at_cut != ". "
        return at_cut.isalnum() or (self.is_unfinished and not self.line.end)


@dataclass
class Review:
    lines: list[Line] = field(default_factory=list)
    """What the file should hold."""
    pictures: dict[str, Seen] = field(default_factory=dict)
    """For the rows that stay."""
    done: dict[str, Line] = field(default_factory=dict)
    """The same rows, by picture."""
    changed: list[str] = field(default_factory=list)
    """Pictures that have lost their row."""
    displaced: list[str] = field(default_factory=list)
    """The names of rows that go, and may hold a person's work."""
    renamed: list[str] = field(default_factory=list)
    """The new names of rows that follow their picture."""
    doubtful: list[str] = field(default_factory=list)
    """The names of rows of the first release that stay, though nothing shows that they are right."""
    suspect: _FoundRow | None = None
    """The last row, if only captioning its picture again can tell whether a kill has torn it."""

    def drop(self, last: _FoundRow) -> None:
        del self.done[last.picture], self.pictures[self.lines.pop().name or ""]
        self.displaced.append(last.name)


def review(
    sheet: CaptionSheet, record: Pictures, places: PicturePlaces, captioning: Captioning, open_row: Row | None
) -> Review:
    """`open_row` is what another job said of the pictures that it left for this one."""
    known = record.pictures or {}
    rows = [
        _FoundRow(number, line, name, places.find(name, known.get(name)), known.get(name))
        for number, line in enumerate(sheet.lines)
        if (name := line.name) is not None and sheet.is_row(line)
    ]
    contents = places.contents([*places.named, *(row.picture for row in rows)])
    result, lines = Review(), dict(enumerate(sheet.lines))
    if lines and _is_plainly_torn(sheet, rows[-1] if rows else None, places):
        number, line = lines.popitem()
        rows = [row for row in rows if row.number != number]
        result.displaced.append(line.name or line.text)

    changed = {row for row in rows if row.is_outdated(contents) and contents[row.picture]}
    if record.pictures is None and rows:
        changed, doubtful = _judged_by_times(rows, sheet.path)
        result.doubtful = [row.name for row in doubtful]
    going = changed | _errors_to_retry([row for row in rows if row not in changed], sheet, places, captioning)
    going |= _left_open(rows, sheet, places, open_row) if open_row else set()
    if sheet.is_metadata:  # Hugging Face reads no folder that lacks a row's picture.
        going |= {row for row in rows if not is_file(row.picture)}
    lost = [row.picture for row in rows if row in changed]
    _follow_content(rows, going, places)

    taken = {row.name for row in rows if row not in going and _name_holds(row, places)}
    for row in rows:
        if row in going:
            del lines[row.number]
            result.displaced += [row.name] * (not row.is_ours)
            continue
        name, seen = row.name, row.seen
        if not _name_holds(row, places):
            # From another working directory, its name may have meant another picture.
            name = row.picture if places.named[row.picture] in taken else places.named[row.picture]
            lines[row.number] = sheet.renamed(row.line, name)
            result.renamed.append(name)
        if row.picture in places.named or not seen:
            seen = _brought_up_to_date(row, name, places)
        result.pictures[name], result.done[row.picture] = seen, lines[row.number]
    result.lines = list(lines.values())
    last = rows[-1] if rows and rows[-1].line is sheet.lines[-1] and rows[-1] not in going else None
    if last and not (sheet.is_json or last.is_ours) and (last.is_unfinished or not last.line.end):
        result.suspect = last
    result.changed = [picture for picture in lost if picture not in result.done]
    return result


def _name_holds(row: _FoundRow, places: PicturePlaces) -> bool:
    if row.picture not in places.named or places.of(row.name) == row.picture:
        return True
    return places.spelled(row.name, row.seen) == row.picture if row.seen else not row.name.startswith("/")


def _brought_up_to_date(row: _FoundRow, name: str, places: PicturePlaces) -> Seen:
    now = places.seen(row.picture, (row.seen and row.seen.row) or WHOLE)
    if row.seen:
        now = now._replace(content=now.content or row.seen.content)
    if places.of(name) == row.picture:
        return now
    return now._replace(start=row.seen.start if row.seen else places.start_of(name, row.picture))


def _is_plainly_torn(sheet: CaptionSheet, row: _FoundRow | None, places: PicturePlaces) -> bool:
    """Whether the last line of text ends within a name, or was being written for a picture now gone."""
    last = sheet.lines[-1]
    if sheet.is_json or last.end:
        return False
    if row is None or row.line is not last:
        return any(sheet.cell(name).startswith(last.text) for name in places.named.values())
    return row.is_unfinished and row.is_outdated(places.contents([]))


def _errors_to_retry(
    rows: list[_FoundRow], sheet: CaptionSheet, places: PicturePlaces, captioning: Captioning
) -> set[_FoundRow]:
    """Not those in which a person has written what capt could not."""
    errors = [row for row in rows if row.line.status == "error" and row.picture in places.named]
    retried, unknown = {row for row in errors if row.is_ours}, [row for row in errors if row.is_unknown]
    for row, fresh in zip(unknown, captioning([row.picture for row in unknown]), strict=True):
        if sheet.says_only(row.line, fresh):
            row.seen = places.seen(row.picture, row.line.digest)
        if row.is_ours or fresh.status != "error":
            retried.add(row)
    return retried


def _left_open(
    rows: list[_FoundRow], sheet: CaptionSheet, places: PicturePlaces, open_row: Row
) -> set[_FoundRow]:
    """They are known by their words, so that a later command still finds those that this one leaves."""
    contents = places.contents([])
    at_hand = [row for row in rows if row.picture in places.named and contents[row.picture]]
    found = {row for row in at_hand if row.line.status == open_row.status}
    found = {row for row in found if sheet.says_only(row.line, open_row)}
    for row in found:
        row.seen = places.seen(row.picture, row.line.digest)
    return found


def _follow_content(rows: list[_FoundRow], going: set[_FoundRow], places: PicturePlaces) -> None:
    """A picture that has been renamed takes its row along, which then does not go."""
    contents, loose = places.contents([]), defaultdict(list)
    for row in reversed(rows):
        is_worthless = row.line.status == "error" and row.is_ours
        if row.seen and row.is_outdated(contents) and not is_worthless:
            loose[row.seen.content].append(row)
    staying = {row.picture for row in rows if row not in going}
    for picture in places.named:
        if picture not in staying and loose.get(contents[picture]):
            row = loose[contents[picture]].pop()
            row.picture = picture
            going.discard(row)


def _judged_by_times(rows: list[_FoundRow], path: Path) -> tuple[set[_FoundRow], list[_FoundRow]]:
    """The first release recorded no contents. → the rows of changed pictures, and those that may be wrong

    Where no picture is older than the file they were copied or touched together, which tells nothing.
    """
    times = {row: Path(row.picture).stat().st_mtime for row in rows if is_file(row.picture)}
    written = since = path.stat().st_mtime
    if times and min(times.values()) > written - _TICK_SECONDS:
        since = max(written, statistics.median(times.values())) + _COPY_SECONDS
    changed = {row for row, time in times.items() if time > since}
    unsure = [
        row for row, time in times.items() if time > written + _TICK_SECONDS or is_deep(Path(row.picture))
    ]
    return changed, [row for row in unsure if row not in changed]
