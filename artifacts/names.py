"""Which of a dataset's images each id or file name in a list or in results means."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from ..core.errors import InputError, listing
from .dataset import ImageId
from .image_folder import Endings, tidy, without_strays


class Image(Protocol):
    @property
    def id(self) -> ImageId: ...
    @property
    def file(self) -> str: ...


def places_of(
    names: Sequence[str], images: Sequence[Image], source: Path, root: Path | None = None
) -> list[int | None]:
    """Each name's place among the images, by id or else by file. One that fits several is refused.

    `root` is the images' folder, if their files are known to be whole paths from there.
    """
    ids = {str(image.id): place for place, image in enumerate(images)}
    by_id = {name: ids.get(name, ids.get(name.removesuffix(".0"))) for name in names}  # pandas' 42.0
    if None not in by_id.values():
        return [by_id[name] for name in names]

    endings = Endings([image.file for image in images])
    # A number may be one image's id and another's file, so all numbers are read in one way.
    numbers = [name for name in by_id if name.isdecimal()]
    as_ids = [name for name in numbers if by_id[name] is not None]
    fits: dict[str, list[int]] = {}
    for name in by_id:
        fits[name] = endings.closest(tidy(name))
        if len(fits[name]) > 1 and by_id[name] is None and not (as_ids and name.isdecimal()):
            raise InputError(
                f"{source}: {name} may be any of {listing((images[p].file for p in fits[name]), 3)}. "
                "Give its folder and its whole name."
            )
    if as_ids:
        as_files = [name for name in numbers if fits[name]]
        if len(as_files) > len(as_ids) and any(fits[name] not in ([], [by_id[name]]) for name in as_ids):
            raise InputError(
                f"{source} has numbers that fit more file names than ids, and {as_ids[0]} is an id too. "
                "Give ids, or file names with their suffixes."
            )
        fits |= {name: [] for name in numbers}
    files = {tidy(name): images[places[0]].file for name, places in fits.items() if len(places) == 1}
    kept = without_strays(files, endings.has_folder, root)
    by_file = {name: fits[name][0] for name in fits if fits[name] and tidy(name) in kept}
    return [by_file.get(name) if by_id[name] is None else by_id[name] for name in names]
