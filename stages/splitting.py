"""A split for the images that were given none, which does not change as others are added."""

from collections import defaultdict
from collections.abc import Sequence

from ..artifacts.captioned import CaptionedImage
from ..artifacts.columns import BY_FOLDER
from ..artifacts.dataset import SPLITS, Split
from ..artifacts.image_folder import folded, without_suffix
from ..artifacts.record import digest_of
from ..core.errors import counted, listing
from ..core.progress import Progress
from .settings import DataSettings

Group = list[CaptionedImage]


def assign_splits(images: Sequence[CaptionedImage], data: DataSettings, progress: Progress) -> None:
    """An image is left without one where it belongs in a split whose list does not have it."""
    if torn := [f"{image.file} ({image.split})" for image in images if image.torn]:
        progress.warn(
            f"{counted(len(torn), 'image')} in two splits, kept in the held-out one: {listing(torn)}."
        )
    listed = [split for split in SPLITS if getattr(data, split)]
    drawn: dict[float, Group] = {}
    spread = []
    for key, group in _groups(images, data).items():
        given = {image.split for image in group if image.split}
        spread += [key] if len(given) > 1 and data.group_by else []
        if not (waiting := [image for image in group if not image.split]):
            continue
        lot = int(digest_of([data.split_seed, key])[:12], 16) / 16**12
        split: Split | None = max(given, key=SPLITS.index) if given else _by_lot(lot, data.held_out)
        if split in listed and not (given and data.group_by):
            split = None if "train" in listed else "train"
        for image in waiting:
            image.split = split
        if split == "train" and not given:
            drawn[lot] = group
    if spread:
        progress.warn(f"The splits that were given part {counted(len(spread), 'group')}: {listing(spread)}.")
    if data.held_out:
        _fill_empty({"val", "test"} - {*listed, *(image.split for image in images)}, drawn, progress)


def _groups(images: Sequence[CaptionedImage], data: DataSettings) -> dict[str, Group]:
    """An image in no group is one of its own, whatever the case and the suffix of its name."""
    by_folder = data.group_by == BY_FOLDER and not any(image.group for image in images)
    groups = defaultdict(list)
    for image in images:
        group = image.file.rpartition("/")[0] if by_folder else image.group
        groups[folded(group or without_suffix(str(image.id)))].append(image)
    return groups


def _by_lot(lot: float, held_out: float) -> Split:
    return "test" if lot < held_out else "val" if lot < 2 * held_out else "train"


def _fill_empty(empty: set[str], drawn: dict[float, Group], progress: Progress) -> None:
    """Among a handful of images the lots may leave a split empty, and then nothing could be trained."""
    for split in [split for split in SPLITS if split in empty]:
        if len(drawn) > 1:
            group = drawn.pop(min(drawn))
            for image in group:
                image.split = split
            progress.warn(
                f"No image fell to {split}, so {listing((image.file for image in group), 3)} stands in until "
                "one does. Add images, or raise --held-out."
            )
