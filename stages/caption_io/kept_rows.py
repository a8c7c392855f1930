"""Tables for the rows that `--out` keeps from before, which may have been made without `--tables`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from ...artifacts.caption_rows import ChartRow, Row
from ...artifacts.tables.exhibits import Exhibit
from ...core.errors import StoppedEarly
from ...core.progress import Progress
from ...core.signals import OUT_OF_TIME, Stop
from ..tables import TableFolder
from .caption_review import Captioning
from .chart_rows import BLANK, NO_CHART, UNMEASURED

Told = TypeVar("Told", Row, Exhibit)


def add_kept(tables: TableFolder, kept: Mapping[str, Row], reading: Captioning, progress: Progress) -> None:
    """The pages show each row's words, with a person's edits. `reading` must need no model.

    A row of text has no numbers, so its picture is read again unless the folder has them.
    """
    stop, unread = Stop(), list[str]()
    for name, row in kept.items():
        known = tables.known(name)
        if isinstance(row, ChartRow) and (row.panels or not row.table):
            if not known and stop():
                raise StoppedEarly(OUT_OF_TIME)
            tables.add(row)
        elif known:
            tables.put(_in_words_of(row, known))
        else:
            unread.append(name)
    if not unread:
        return
    with progress.task("tables", len(unread), "images") as advance:
        for name, fresh in zip(unread, reading(unread), strict=True):
            if fresh.status != "error" and stop():
                raise StoppedEarly(OUT_OF_TIME)
            tables.add(_in_words_of(kept[name], fresh))
            advance(1)


def _in_words_of(row: Row, told: Told) -> Told:
    """A row of text has its reason where another has its caption."""
    if row.caption in (None, told.reason, NO_CHART, UNMEASURED, BLANK):
        return replace(told, caption=None, reason=row.caption or row.reason or told.reason)
    return replace(told, caption=row.caption)
