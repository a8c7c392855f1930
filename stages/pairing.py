"""Which reference image each of a system's captions is for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..artifacts.captioned import CaptionedImage
from ..artifacts.columns import USUAL, Wanted
from ..artifacts.named_images import places_of
from ..artifacts.results import Result, check_once, read_results
from ..artifacts.sources import read_captions
from ..core.errors import InputError, listing
from ..core.progress import Progress


@dataclass(frozen=True)
class ReferenceSet:
    name: str
    """What messages call it."""
    images: Sequence[CaptionedImage]
    training: Sequence[str]
    """The captions of the training split, if the file has one."""
    way_out: str = "Give the references that belong with these results."
    wanted: Wanted = USUAL
    """How the user's files are read."""

    @classmethod
    def read(cls, path: Path, wanted: Wanted) -> "ReferenceSet":
        images = read_captions(path, wanted)
        training = [text for image in images if image.split == "train" for text in image.captions]
        return cls(str(path), images, training, wanted=wanted)


@dataclass(frozen=True)
class System:
    path: Path
    results: dict[int, Result]
    """By the image's place among the references, and in that order, whatever the file's own order."""
    captioned: set[int]
    """These places, and those of the images that have a result and no reference."""


def read_system(path: Path, references: ReferenceSet, progress: Progress) -> System:
    """The results that can be scored. Those for images without a reference are left out, with a warning."""
    results, images = read_results(path, references.wanted.encoding), references.images
    found = list(zip(places_of([str(result.id) for result in results], images, path), results, strict=True))
    if unknown := [result.id for place, result in found if place is None]:
        raise InputError(
            f"{path} has image ids that are not in {references.name}: {listing(unknown, 10)}. "
            f"The ids there look like {listing(image.id for image in images[:2])}. {references.way_out}"
        )
    placed = [(place, result) for place, result in found if place is not None]
    check_once([str(images[place].id) for place, _ in placed], path)
    scorable = {place: result for place, result in placed if images[place].captions}
    if not scorable:
        raise InputError(f"No image of {path} has a caption in {references.name}. Scoring needs references.")
    if bare := [result.id for place, result in placed if place not in scorable]:
        progress.warn(
            f"{len(bare):,} images of {path} have no reference, and are not scored: {listing(bare)}."
        )
    return System(path, dict(sorted(scorable.items())), {place for place, _ in placed})


def note_subset(places: Sequence[int], references: ReferenceSet, progress: Progress) -> None:
    if len(places) == len(references.images):
        return
    sizes = Counter(image.split for image in references.images)
    taken = Counter(references.images[place].split for place in places)
    shares = [f"{count:,} of {sizes[split]:,} in {split}" for split, count in taken.items() if split]
    progress.note(
        f"Scoring a subset: {len(places):,} of the {len(references.images):,} images in {references.name}"
        + (f" ({', '.join(shares)})." if shares else ".")
    )
