"""The work of `prepare`."""

import re
from contextlib import suppress

from ...artifacts.dataset import Dataset, Entry
from ...artifacts.image_folder import folded, is_file, is_image_name, walk
from ...core.errors import InputError, counted, listing
from ..engine.context import StageContext
from ..engine.edits import save_entries
from ..settings import DataSettings
from ..trained.learned import keep_prints
from .building import build_dataset

_MARKUP = re.compile(r"</[a-z]+>|<br ?/?>|&(?:[a-z]{2,6}|#\d+);|\x1b")


def run(context: StageContext) -> list[str]:
    dataset = build_dataset(context.workspace, context.progress, unpacking=True)
    present = [entry for entry in dataset.entries if is_file(f"{dataset.root}/{entry.file}")]
    _check_missing(context, dataset, present)
    if present and (unnamed := _unnamed(context.settings.data, dataset)):
        context.progress.note(
            f"{dataset.root} has {counted(len(unnamed), 'other image')}, which the dataset leaves out: "
            f"{listing(unnamed, 3)}. An image is used once the captions name it."
        )
    if marked := [entry.file for entry in dataset.entries if any(map(_MARKUP.search, entry.captions))]:
        context.progress.warn(
            f"The captions of {counted(len(marked), 'image')} hold HTML or control codes, which a model "
            f"would learn as words: {listing(marked, 3)}."
        )
    keep_prints(context.out.parent)
    return [*save_entries(context, dataset.root, dataset.entries), *_about_captions(dataset.entries)]


def _check_missing(context: StageContext, dataset: Dataset, present: list[Entry]) -> None:
    found = {entry.file for entry in present}
    missing = [entry.file for entry in dataset.entries if entry.file not in found]
    if not missing or (context.settings.features.imports and not present):
        return
    if present or context.workspace.path("features").exists():
        context.progress.warn(f"{dataset.root} lacks {len(missing):,} of the images: {listing(missing)}.")
    # A recipe may name a folder of images that someone who imports features has never made.
    elif "data.images" in context.workspace.overrides or (
        context.settings.data.images and any(map(is_image_name, walk(dataset.root)))
    ):
        raise InputError(
            f"None of the images is in {dataset.root} or beneath it: there is no {missing[0]}. "
            "Set --images to their folder, or leave it out if their features will be imported."
        )
    else:
        context.progress.warn(
            f"None of the images is in {dataset.root}. Give --images, or run "
            "`capt extract-features --import PATH`."
        )


def _unnamed(data: DataSettings, dataset: Dataset) -> list[str]:
    """Such as pictures that were added while their rows were not yet saved."""
    if not (data.images and data.captions) or data.train or data.val or data.test:
        return []
    named = {folded(entry.file) for entry in dataset.entries}
    with suppress(InputError):
        images = filter(is_image_name, walk(dataset.root))
        return sorted(file for file in images if folded(file) not in named)
    return []


def _about_captions(entries: list[Entry]) -> list[str]:
    counts = sorted(len(entry.captions) for entry in entries if entry.captions)
    if not counts:
        return ["with no captions, these images can be decoded, and not trained on or scored"]
    fewest, most = counts[0], counts[-1]
    each = f"{fewest} to {most} captions" if fewest < most else counted(most, "caption")
    example = next(entry for entry in entries if entry.captions)
    lines = [f"{each} an image, as in {example.file}: {example.captions[0][:100]}"]
    if bare := [entry.file for entry in entries if not entry.captions]:
        lines.append(f"{counted(len(bare), 'image')} without a caption: {listing(bare, 3)}")
    if unscored := sum(entry.split == "test" and not entry.captions for entry in entries):
        lines.append(
            f"{counted(unscored, 'test image')} of those will be captioned, with nothing to score against"
        )
    return lines
