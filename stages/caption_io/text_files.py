"""`caption --txt`: each caption in a `.txt` beside its picture, as trainers of image generators read them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ...artifacts.caption_texts import TextFolder, picture_digest
from ...artifacts.image_folder import is_file
from ...core.errors import InputError, StoppedEarly, counted, listing
from ...core.progress import Progress
from ...core.signals import OUT_OF_TIME, Stop
from .caption_job import CaptionJob
from .caption_review import Captioning


class TextCounts(NamedTuple):
    statuses: Counter[str]
    """Of the pictures that were captioned now."""
    kept: int
    """Texts that capt wrote before, and that still hold."""
    foreign: int
    """Texts that somebody else wrote or edited."""


class _Target(NamedTuple):
    name: str
    folder: TextFolder
    text: Path


def write_texts(
    names: Iterable[str], captioning: Captioning, job: CaptionJob, force: bool, progress: Progress
) -> TextCounts:
    """Only a text that is just as capt wrote it is replaced: for a new picture, or with `force` a new job."""
    targets = _targets(names)
    ours = {each.name: found for each in targets if (found := each.folder.written(each.text))}
    unlike = {id(other): job.unlike(other) for other in {id(w.job): w.job for w in ours.values()}.values()}
    others = {name: changed for name, written in ours.items() if (changed := unlike[id(written.job)])}
    if others and not force:  # Or a forgotten --model would leave a folder with captions in two styles.
        name, changed = next(iter(others.items()))
        raise InputError(
            f"capt wrote the texts of {counted(len(others), 'picture')}, such as {name}, in another way: "
            f"{listing(changed)}. Give --force to replace those that you have not edited."
        )
    foreign = {each.name for each in targets if each.folder.is_foreign(each.text)}
    kept = {name for name, written in ours.items() if name not in others and written.picture == _digest(name)}
    to_do = [each for each in targets if each.name not in foreign and each.name not in kept]
    statuses, stop = Counter[str](), Stop()
    with progress.task("caption", len(targets), "images", len(targets) - len(to_do)) as advance:
        for (name, folder, text), row in zip(to_do, captioning([each.name for each in to_do]), strict=True):
            if row.caption and statuses and stop():
                raise StoppedEarly(OUT_OF_TIME)
            if folder.is_foreign(text):  # Somebody may be at work in the folder.
                foreign.add(name)
            elif row.caption:
                folder.write(text, row.caption, _digest(name), job.provenance)
            else:
                stays = f" {text} is of an earlier picture or model." * (name in ours)
                progress.warn(f"{name} has no caption: {row.reason}.{stays}")
            statuses += Counter([row.status] * (name not in foreign))
            advance(1)
    return TextCounts(statuses, len(kept), len(foreign))


def _targets(names: Iterable[str]) -> Sequence[_Target]:
    folder_at, targets = cache(TextFolder), dict[tuple[TextFolder, str], _Target]()
    for name in names:
        path = Path(name)
        folder = folder_at(path.parent.resolve() if is_file(name) else path.parent)
        if is_file(name) and len(namesakes := folder.namesakes(path.name)) > 1:
            pictures = listing(map(path.with_name, namesakes))
            raise InputError(f"{pictures} would share one .txt. Rename all but one.")
        targets.setdefault((folder, path.name), _Target(name, folder, folder.text_of(path.name)))
    return list(targets.values())


def _digest(name: str) -> str:
    with suppress(OSError):
        return picture_digest(Path(name))
    return ""
