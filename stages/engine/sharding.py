"""How a stage is divided: each shard saves rows as it goes, and the last to finish joins them.

A stage without `--shard` is a set of one shard, so it stops and goes on in the same way.

Three locks keep shards on different nodes apart. Each shard holds *its own* while it lives. It holds *the
output's* only while it enters the set or joins it, where a stage without `--shard` holds that throughout.
And shards wait for each other at *the door* before they take the output's, so that a shard which finds that
one taken knows that it is not by a shard.
"""

import time
from collections.abc import Callable, Container, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from ...artifacts.features import LeftOut
from ...artifacts.storage.files import file_lock, in_turn
from ...artifacts.storage.parts import PartReader, PartWriter
from ...artifacts.storage.record import Format
from ...artifacts.storage.shards import Rows, RowStream, ShardSet, Terms
from ...core.errors import Busy, CaptError, InputError, StoppedEarly, counted, listing
from ...core.shard import Shard
from ...core.signals import OUT_OF_TIME, STOPPED, stop_requests
from ..workspace import Workspace
from .context import StageContext
from .freshness import differences
from .stage import Stage

T = TypeVar("T")

Batches = Generator[Rows, None, None]
"""The rows of each batch as it is done. The work can be stopped after any batch."""

_SAVE_ROWS = 256
_SAVE_SECONDS = 120  # the most work that a kill can lose


@dataclass(frozen=True)
class Share:
    shards: ShardSet
    shard: Shard

    def saved(self) -> RowStream:
        """The rows from before it was stopped."""
        return self.shards.rows(self.shard)

    @cached_property
    def done(self) -> frozenset[str]:
        return frozenset(name for name, _ in self.saved())

    def of(self, items: Iterable[T]) -> Iterator[T]:
        """Whole batches are dealt out, so that an image has the same neighbours with any number of shards."""
        return self.shard.take(items, self.shards.terms.block)


@dataclass
class Extracted:
    """The one row of a shard of `extract-features`. Its features are in the parts."""

    keys: dict[str, str]
    """By id. It begins with those of the images that were extracted before."""
    left_out: dict[str, LeftOut] = field(default_factory=dict)
    new: int = 0
    parts: list[str] = field(default_factory=list)
    row_names: str = ""
    """What the rows of imported files are called, for the message if none is any image's."""


def part_writer(context: StageContext, format: Format, redone: Iterable[str] = ()) -> PartWriter:
    """For a stage whose shards add parts, and the last one the index.

    A job that starts afresh uses no part of the present index. A part is named after its content, so the
    parts that are `redone` may have the names of old ones.
    """
    redo: Container[str] = ()
    if context.afresh:
        with suppress(InputError):
            redo = PartReader(context.out, format).part_sizes.keys() - set(redone)
    return PartWriter(context.out, format, context.provenance, redo)


def run_all(stage: Stage, context: StageContext) -> list[str]:
    """Without `--shard`, and under the output's lock: all that is left to do."""
    shards = _to_finish(stage, context)
    context = replace(context, afresh=shards.terms.afresh)
    with _on_failure(lambda: _leave(shards)):
        for shard in shards.unfinished():
            _work(stage, context, shards, shard)
    return _join(stage, context, shards)


def run_one(stage: Stage, context: StageContext, shards: ShardSet, shard: Shard) -> tuple[list[str], bool]:
    """Under the shard's own lock. Returns lines of summary, and whether it has joined the set."""
    if shard in shards.unfinished():
        with _on_failure(lambda: _leave_as_shard(shards, shard)):
            _work(stage, context, shards, shard)
    # Each shard looks after it has finished, and one at a time, so exactly one finds the set complete.
    with _door(context.out):
        finished = f"shard {shard} has finished"
        if ShardSet.read(context.out) != shards:
            return [f"{finished}, and another has written {context.out}"], False
        if shards.unfinished():
            return [f"{finished}; {shards}"], False
        with in_turn(context.out, f"capt {stage.name}"):
            return [f"{finished}, as the last", *_join(stage, context, shards)], True


def _to_finish(stage: Stage, context: StageContext) -> ShardSet:
    shards, terms = ShardSet.read(context.out), terms_of(context.workspace, stage, count=1)
    if shards and not (unlike := differences(shards.terms.provenance, terms.provenance)):
        if shards.count > 1 or shards.terms.afresh == context.afresh:
            return shards
    elif shards and shards.count > 1:
        context.progress.note(f"The shards in {shards.folder} are dropped: {listing(unlike)}.")
    return ShardSet.begin(context.out, replace(terms, afresh=context.afresh))


def _work(stage: Stage, context: StageContext, shards: ShardSet, shard: Shard) -> None:
    with closing(stage.work().run_shard(context, Share(shards, shard))) as batches:
        # While networks load there is nothing to save, so a signal acts at once until the first batch.
        rows, saved_at = dict(next(batches, {})), time.monotonic()
        with stop_requests() as stop:
            while not stop():
                if len(rows) >= _SAVE_ROWS or (rows and time.monotonic() - saved_at > _SAVE_SECONDS):
                    shards.save(shard, rows)
                    rows, saved_at = {}, time.monotonic()
                try:
                    rows |= next(batches)
                except StopIteration:
                    shards.save(shard, rows, last=True)
                    return
                except CaptError:
                    if not stop.signalled:  # A signal to the whole job also ends its worker processes.
                        raise
            if rows:
                shards.save(shard, rows)
            batches.close()  # This closes its part, which a second signal must not cut short.
            raise StoppedEarly(STOPPED if stop.signalled else OUT_OF_TIME)


def _join(stage: Stage, context: StageContext, shards: ShardSet) -> list[str]:
    try:
        summary: list[str] = stage.work().join(context, [shards.rows(shard) for shard in shards.shards])
    except InputError:
        shards.remove()  # The rows themselves are at fault, and would be refused again after any mending.
        raise
    shards.remove()
    return summary


def terms_of(workspace: Workspace, stage: Stage, count: int) -> Terms:
    provenance = stage.shared_provenance(workspace)
    block = stage.sharding.block(workspace) if stage.sharding else 1
    return Terms(stage.name, count, block, provenance.settings, provenance.inputs)


def set_to_enter(out: Path, terms: Terms) -> ShardSet | None:
    """The one that other shards have begun, if a shard on these terms belongs with them."""
    shards = ShardSet.read(out)
    return shards if shards and not _unlike(shards.terms, terms) else None


def check_may_begin(out: Path, terms: Terms, shard: Shard, force: bool) -> None:
    """A new set takes the place of any other, but never of one that is running, nor unasked of saved work."""
    if (shards := ShardSet.read(out)) is None or shards.count == 1:
        return
    finished, running = sorted(set(shards.shards) - set(shards.unfinished())), _running(shards)
    if running or (shards.has_rows() and not force):
        states = {"finished": finished, "running": running}
        others = "; ".join(f"{state}: {listing(which, 12)}" for state, which in states.items() if which)
        raise InputError(
            f"Shard {shard} does not belong with those in {shards.folder} ({others or 'stopped'}): "
            f"{listing(_unlike(shards.terms, terms))}. Run it as they were run, or "
            f"{'end them, and then ' * bool(running)}run every shard again with --force."
        )


def _unlike(theirs: Terms, mine: Terms) -> list[str]:
    if theirs.count != mine.count:
        return [f"they are a set of {theirs.count:,}"]
    return differences(theirs.provenance, mine.provenance)


@contextmanager
def entering(out: Path, who: str) -> Iterator[None]:
    with _door(out), file_lock(out, who):
        yield


def working(out: Path, shard: Shard, who: str) -> AbstractContextManager[object]:
    """Take it while `entering`."""
    # It lies outside the set's folder, which is removed while other shards are still on their way out.
    return file_lock(out.with_name(f"shard-{shard.name}-of-{out.name}"), who)


def check_idle(out: Path) -> None:
    """Under the output's lock, before a stage without `--shard` may write."""
    if (shards := ShardSet.read(out)) and (running := _running(shards)):
        raise Busy(
            f"{out} is being written by {counted(len(running), 'shard')} ({listing(running, 12)}). "
            "Wait for them, or end them."
        )


def _running(shards: ShardSet, but: Shard | None = None) -> list[Shard]:
    running = []
    for shard in shards.shards if shards.count > 1 else []:
        try:
            if shard != but:
                with working(shards.out, shard, "capt"):
                    pass
        except Busy:
            running.append(shard)
    return running


def _leave(shards: ShardSet, shard: Shard | None = None) -> None:
    """A set that came to nothing, as from a mistyped setting, must not stand in the way of later stages."""
    if not shards.has_rows() and not _running(shards, but=shard):
        shards.remove()


def _leave_as_shard(shards: ShardSet, shard: Shard) -> None:
    with _door(shards.out), in_turn(shards.out):
        _leave(shards, shard)


def _door(out: Path) -> AbstractContextManager[None]:
    return in_turn(out.with_name(f"shards-of-{out.name}"))


@contextmanager
def _on_failure(tidy: Callable[[], object]) -> Iterator[None]:
    try:
        yield
    except StoppedEarly:
        raise
    except Exception:
        with suppress(CaptError, OSError):
            tidy()
        raise
