"""`caption --out --shard`: each shard has a file of its own, and each picture is in one of them."""

import glob
import re
from contextlib import suppress
from pathlib import Path

from ...artifacts.caption_record import read_record
from ...artifacts.caption_sheet import CaptionSheet
from ...core.errors import InputError, listing
from ...core.shard import Shard
from .caption_job import CaptionJob
from .caption_places import PicturePlaces


def shard_path(path: Path, shard: Shard | None) -> Path:
    """`rows.jsonl` becomes `rows-2-of-4.jsonl`.

    Files of another number of shards are refused, since joining the lot would repeat images.
    """
    if shard is None:
        return path
    pattern = re.compile(rf"{re.escape(path.stem)}-\d+-of-(\d+){re.escape(path.suffix)}")
    files = sorted(path.parent.glob(f"{glob.escape(path.stem)}-*-of-*"))
    if others := [f for f in files if (found := pattern.fullmatch(f.name)) and int(found[1]) != shard.count]:
        raise InputError(
            f"Shard {shard} does not belong with {listing(others, 3)}, from another number of shards. "
            "Use that number, or give another --out."
        )
    return _of_shard(path, shard)


def _of_shard(path: Path, shard: Shard) -> Path:
    return path.with_name(f"{path.stem}-{shard.name}{path.suffix}")


def check_siblings(out: Path, shard: Shard, job: CaptionJob) -> None:
    for index in set(range(shard.count)) - {shard.index}:
        path, changed = _of_shard(out, Shard(index, shard.count)), []
        with suppress(InputError):
            if path.exists() and (recorded := read_record(path)):
                changed = job.unlike(recorded[0])
        if changed:
            raise InputError(
                f"Shard {shard} does not belong with {path}: {listing(changed)}. Give another --out, or "
                "start every shard over with --force."
            )


def share_of(out: Path, shard: Shard, places: PicturePlaces) -> dict[str, str]:
    """A picture stays with the shard that has it, whatever it is called now. A new one goes by its name."""
    owners: dict[str, int] = {}
    for index in sorted(range(shard.count), key=lambda index: index == shard.index):
        with suppress(InputError):
            owners |= dict.fromkeys(_pictures_of(_of_shard(out, Shard(index, shard.count)), places), index)
    return {
        picture: name
        for picture, name in places.named.items()
        if (owners[picture] == shard.index if picture in owners else shard.owns(name))
    }


def _pictures_of(path: Path, places: PicturePlaces) -> list[str]:
    if not (recorded := read_record(path)):
        return []
    provenance, record = recorded
    if record.pictures is not None:
        return [places.find(name, seen) for name, seen in record.pictures.items()]
    sheet = CaptionSheet(path, bool(provenance.settings.get("--json")))
    sheet.read()
    return [places.find(line.name, None) for line in sheet.lines if line.name]
