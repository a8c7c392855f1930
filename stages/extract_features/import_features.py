"""`extract-features --import`: other people's features → regions, one row at a time."""

import shlex
from collections import Counter
from itertools import groupby

from ...artifacts.dataset import Entry
from ...artifacts.feature_formats.imported import Damaged, Item, Store, as_regions
from ...artifacts.feature_formats.imports import common_width, open_stores
from ...artifacts.features import LeftOut, regions_as_arrays
from ...artifacts.storage.files import in_turn
from ...artifacts.storage.parts import PartWriter, parts_folder
from ...core.errors import InputError, counted, listing
from ..engine.context import StageContext
from ..engine.sharding import Batches, Extracted
from .import_matching import RowMatches, match_rows, present_imports


def import_features(
    context: StageContext, entries: list[Entry], writer: PartWriter, found: Extracted, begun: bool
) -> Batches:
    """Once an import has `begun`, a file may be removed."""
    settings, keys = context.settings.features, found.keys
    paths = (present_imports(context.workspace) if begun else []) or settings.imports
    if gone := [path for path in settings.imports if path not in paths]:
        context.progress.warn(f"{listing(gone)} does not exist. What was imported before is kept.")
    stores = open_stores(paths)
    width = common_width(stores)
    # One shard reads the files through, and the others use what it remembers of them.
    with in_turn(parts_folder(context.out) / "import"):
        matches = match_rows(context.workspace, stores, context.progress)
    _tell_of(matches, context)
    keys |= {entry.name: key for entry in entries if (key := matches.key(entry))}

    new = [id for id in matches.rows if id in keys and keys[id] not in writer]
    faults: dict[str, str] = {}
    yield from _import(context, {keys[id]: (id, *matches.rows[id]) for id in new}, width, writer, faults)
    found.left_out = {
        entry.name: LeftOut(key, entry.file, faults.get(key, "no imported row is for it"))
        for entry in entries
        if (key := keys.get(entry.name, "")) not in writer
    }
    found.new = sum(keys[id] in writer for id in new)
    found.row_names = listing(matches.strangers or matches.rows, 2)


def check_imported(context: StageContext, left_out: dict[str, LeftOut], row_names: str) -> None:
    settings, entries = context.settings.features, context.workspace.dataset().entries
    if len(left_out) == len(entries):
        raise InputError(
            f"No image has a sound row in {listing(settings.imports)}. The rows are called {row_names}, and "
            f"the first image has the id {entries[0].name} and the file {entries[0].file}. "
            "Import the features of this dataset."
        )
    if left_out:
        lacking = f"No features are imported for {counted(len(left_out), 'image')}: {listing(left_out)}."
        if settings.strict:
            raise InputError(f"{lacking} Import theirs too, or set features.strict=false.")
        context.progress.warn(f"{lacking} `capt inspect {shlex.quote(str(context.out))}` lists them all.")


def _tell_of(matches: RowMatches, context: StageContext) -> None:
    for number, fault in enumerate(matches.faults):
        _refuse_or_skip(context, fault, number)
    if matches.doubts:
        raise InputError(f"{matches.doubts[0]}. Say which is meant: --set features.match=id, or =file.")
    if matches.repeats:
        repeats = f"{counted(len(matches.repeats), 'row')} repeating an earlier one, and left out"
        context.progress.warn(f"{repeats}: {listing(matches.repeats, 3)}.")
    if matches.strangers:
        strangers = f"{counted(len(matches.strangers), 'row')} for no image of the dataset"
        context.progress.note(f"{strangers}: {listing(matches.strangers, 3)}.")


def _refuse_or_skip(context: StageContext, fault: str, earlier: int) -> None:
    if not context.settings.features.skip_damaged:
        raise InputError(f"{fault}. Mend the file, or keep the rest with --skip-damaged.")
    if earlier < 20:
        context.progress.warn(f"{fault}. The row is skipped.")


def _import(
    context: StageContext,
    wanted: dict[str, tuple[str, Store, Item]],
    width: int,
    writer: PartWriter,
    faults: dict[str, str],
) -> Batches:
    """Tells in `faults` what is wrong with each row that cannot be used, by its key."""
    labels = {entry.name: entry.labels for entry in context.workspace.dataset().entries}
    guesses = Counter[str]()
    with context.progress.task("import", len(wanted), "images") as advance:
        for store, rows in groupby(wanted.items(), key=lambda row: row[1][1]):
            with store.reading() as read:
                for key, (id, _, item) in rows:
                    advance(1)
                    try:
                        regions, guess = as_regions(read(item))
                        if (found := regions.features.shape[1]) != width:
                            raise Damaged(f"its width is {found:,}, and that of the others {width:,}")
                    except Damaged as fault:
                        faults[key] = f"{item.place}, cannot be imported: {fault}"
                        _refuse_or_skip(context, faults[key], len(faults) - 1)
                    else:
                        writer.add(key, regions_as_arrays(regions._replace(labels=labels[id])))
                        writer.end_batch()
                        guesses[guess] += 1
                        yield {}
    for guess, count in guesses.items():
        if guess:
            context.progress.warn(f"The features of {counted(count, 'image')} {guess}.")
