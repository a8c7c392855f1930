"""Which reference image each of a system's captions is for."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from ...artifacts.caption_formats.captioned import CaptionedImage
from ...artifacts.caption_formats.columns import USUAL, ColumnOptions
from ...artifacts.caption_formats.results import Result, one_each
from ...artifacts.caption_formats.sources import read_source
from ...artifacts.captions import read_learned
from ...artifacts.image_folder import is_file, tidy
from ...artifacts.names import ImageFolder, places_of
from ...core.errors import InputError, counted, listing
from ...core.metrics.metric import needs_images, needs_references, with_implied
from ...core.progress import Progress
from ...core.text.raw_output import Unclear, composed, plain_references, plain_results
from ..settings import ScoreSettings


def as_paths(references: Path | Sequence[Path]) -> list[Path]:
    """Several files are a list of images, and captions on the same lines."""
    return list(dict.fromkeys([references] if isinstance(references, Path) else references))


def reads_references(settings: ScoreSettings) -> bool:
    return needs_references(with_implied(settings.metrics, False, settings.instances))


def _folder_of(path: Path) -> Path:
    return path if path.is_dir() else path.parent


@dataclass(frozen=True)
class ReferenceSet:
    name: str
    """What messages call it."""
    images: Sequence[CaptionedImage]
    training: Sequence[str]
    """The captions of the training split, if the file has one."""
    root: Path
    """The folder of the pictures."""
    exact: bool = True
    """Whether the images' files are paths from there, as a dataset's are. If not, they are searched for."""
    way_out: str = "Give the references that belong with these results."
    options: ColumnOptions = USUAL
    """How the user's files are read."""
    are_read: bool = True
    """False if no metric reads references, so that an image needs none."""

    @classmethod
    def open(
        cls,
        references: Path | Sequence[Path],
        source: Path,
        named: Iterable[Sequence[str]],
        settings: ScoreSettings,
        options: ColumnOptions,
        folder: Path | None,
        progress: Progress,
    ) -> "ReferenceSet":
        """The pictures are in `folder`, or else where a dataset says, or else beside the references.

        With no references, the images are those that each file has `named`. The first file is `source`.
        """
        if folder and not needs_images(settings.metrics):
            raise InputError("None of the metrics looks at the pictures. Leave out --images.")
        are_read = reads_references(settings)
        if paths := as_paths(references):
            return replace(cls._read(paths, settings, options, folder, progress), are_read=are_read)
        if are_read:
            raise InputError("These metrics compare captions with references. Give --references FILE.")
        pictures, by_file = ImageFolder(folder or _folder_of(source)), dict[str, CaptionedImage]()
        for names in named:  # Two systems may spell one picture's path differently.
            files = (
                _found(list(map(tidy, names)), pictures, exact=False)
                if needs_images(settings.metrics)
                else names
            )
            for name, file in zip(names, files, strict=True):
                by_file.setdefault(file, CaptionedImage(name, file))
        images = list(by_file.values())
        return cls(str(source), images, [], pictures.root, options=options, are_read=False)

    @classmethod
    def _read(
        cls,
        paths: Sequence[Path],
        settings: ScoreSettings,
        options: ColumnOptions,
        folder: Path | None,
        progress: Progress,
    ) -> "ReferenceSet":
        path, *parallel = paths
        source = read_source(path, options, parallel=parallel)
        images = source.images
        if flagged := sum(image.flagged for image in images):
            progress.note(f"Leaving out {flagged:,} references marked is_rejected or is_precanned.")
        if not (settings.train or settings.frequencies):  # Columns may be meant for those.
            options.check_heeded(source.choices, str(path))
        written = [caption for image in images for caption in image.captions]
        captions, removed = plain_references(list(map(composed, written)))
        if removed:
            progress.warn(f"The references of {path} are taken without {', and '.join(removed)}.")
        if captions != written:
            rest = iter(captions)
            images = [replace(image, captions=list(islice(rest, len(image.captions)))) for image in images]
        training = [text for image in images if image.split == "train" for text in image.captions]
        root = folder or source.root or _folder_of(path)
        return cls(str(path), images, training, root, root is source.root, options=options)

    def can_score(self, place: int) -> bool:
        return bool(self.images[place].captions) or not self.are_read

    def places(self, names: Sequence[str], source: Path, optional: Container[str] = ()) -> list[int | None]:
        """Of the images that `source` names. Only those that are `optional` may be unknown."""
        places = places_of(names, self.images, source)
        found = zip(names, places, strict=True)
        if unknown := dict.fromkeys(name for name, place in found if place is None and name not in optional):
            raise InputError(
                f"{source} has image ids that are not in {self.name}: {listing(unknown, 10)}. "
                f"The ids there look like {listing(image.id for image in self.images[:2])}. {self.way_out}"
            )
        return places

    def files(self, images: Sequence[CaptionedImage]) -> list[Path]:
        names = [image.file or str(image.id) for image in images]
        return [self.root / file for file in _found(names, ImageFolder(self.root), self.exact)]


def _found(names: Sequence[str], pictures: ImageFolder, exact: bool) -> list[str]:
    """Their files, as paths from the folder."""
    found = {name: name for name in names} if exact else pictures.find_all(names, {})
    if missing := [name for name in names if name not in found or not is_file(pictures.root / found[name])]:
        way_out = "Put them back" if exact else "Give their folder with --images"
        raise InputError(
            f"A metric looks at the pictures, and {pictures.root} lacks {len(missing):,} of them: "
            f"{listing(missing)}. {way_out}, or leave that metric out."
        )
    return [found[name] for name in names]


def captioned_names(results: Iterable[Result]) -> list[str]:
    """Without the files that `capt caption` failed on, which may be no pictures at all."""
    return [str(result.id) for result in results if not result.failed]


@dataclass(frozen=True)
class System:
    path: Path
    results: dict[int, Result]
    """By the image's place among the references, and in that order, whatever the file's own order."""
    captioned: set[int]
    """These places, and those of the images that have a result and no reference."""

    def trained_on(self, places: Iterable[int]) -> int | None:
        """How many of these images its model was trained on, if that is known."""
        learned = read_learned(self.path)
        ids = {str(self.results[place].id) for place in places}
        return None if learned is None else len(ids.intersection(learned))


def as_words(captions: Sequence[str], path: Path, references: ReferenceSet, progress: Progress) -> list[str]:
    """Without what a model's raw output has besides."""
    known = [caption for image in references.images for caption in image.captions]
    try:
        words, removed = plain_results(list(captions), known)
    except Unclear as cause:
        raise InputError(
            f"The captions of {path} are a model's raw output, and {cause}. "
            "Decode only the new tokens, with the model's tokenizer, and skip the special ones."
        ) from None
    if removed:
        progress.warn(f"The captions of {path} are scored without {', and '.join(removed)}.")
    return list(map(composed, words if removed else captions))


def system_of(results: Sequence[Result], path: Path, references: ReferenceSet, progress: Progress) -> System:
    captions = as_words([result.caption for result in results], path, references, progress)
    results = [Result(result.id, text, result.status) for result, text in zip(results, captions, strict=True)]
    return paired(results, path, references, progress)


def paired(results: Sequence[Result], path: Path, references: ReferenceSet, progress: Progress) -> System:
    """The results that can be scored. Those for images without a reference are left out, with a warning."""
    images = references.images
    optional = {str(result.id) for result in results if result.failed}
    found = list(zip(references.places([str(r.id) for r in results], path, optional), results, strict=True))
    places = {str(images[place].id): place for place, _ in found if place is not None}
    by_id = one_each([(str(images[place].id), result) for place, result in found if place is not None], path)
    placed = [(places[id], result) for id, result in by_id.items()]
    if failed := [result.id for _, result in placed if result.failed]:
        progress.warn(f"{path} has no caption for {listing(failed)}, so each is scored as an empty one.")
    scorable = {place: result for place, result in placed if references.can_score(place)}
    if not scorable:
        raise InputError(f"No image of {path} has a caption in {references.name}. Scoring needs references.")
    if bare := [result.id for place, result in placed if place not in scorable]:
        progress.warn(
            f"{path} has {counted(len(bare), 'image')} with no reference, left unscored: {listing(bare)}."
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
