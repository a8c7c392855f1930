"""A run directory with its settings: where each artifact is, and what it holds now."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar, cast

from ..artifacts.caption_formats.flickr import read_names
from ..artifacts.checkpoints import (
    Checkpoint,
    DetectorMetadata,
    open_detector,
)
from ..artifacts.dataset import Dataset, Entry, read_dataset, read_images_only
from ..artifacts.features import Features
from ..artifacts.graphs import Graphs
from ..artifacts.names import places_of
from ..artifacts.run_file import RunFile, change_run_file, read_run_file
from ..core.errors import CaptError, InputError, StoppedEarly, listing
from ..core.pretrained.names import OWN_FILE
from ..core.progress import QUIET, SILENT, Progress
from . import pipeline
from .families import load_family
from .families.base import Family, Need
from .families.saved import SavedModel, is_run, open_model
from .settings import Settings
from .settings.configuration import NO_RECIPE, Recipe, as_values, check_known, find_recipe, resolve
from .settings.recorded import idle_settings
from .trained.inheritance import (
    detector_of,
    inherited_settings,
    is_preferred,
    recipe_for_own_data,
)

T = TypeVar("T")


@dataclass(frozen=True)
class Workspace:
    """Make one with `Workspace.open`, and hand it to any stage."""

    run_dir: Path
    recipe: Recipe
    settings: Settings
    overrides: dict[str, Any]
    """All that are in force and will be remembered."""
    newly_set: frozenset[str]
    forgotten: frozenset[str]
    outputs: Mapping[str, Path] = field(default_factory=dict)
    expected_dataset: Dataset | None = None
    """While planning: the dataset that `prepare` is about to write."""
    images_only: bool = False
    """For extraction: the dataset may come without its captions."""
    _cache: dict[object, tuple[object, object]] = field(default_factory=dict, repr=False)

    @classmethod
    def open(
        cls,
        config: str | Path | Recipe | None = None,
        run_dir: str | Path | None = None,
        overrides: Mapping[str, Any] | None = None,
        *,
        once: Mapping[str, Any] | None = None,
        forget: Iterable[str] = (),
        progress: Progress = QUIET,
    ) -> "Workspace":
        """`overrides` are remembered by the run directory once a stage has used them, and `once` are not."""
        overrides, forgotten = dict(overrides or {}), frozenset(forget)
        for key in forgotten:
            check_known(key)
        remembered = read_run_file(Path(run_dir)) if run_dir is not None else None
        own_data = any(f"data.{key}" in overrides for key in ("captions", "images", "train", "val", "test"))
        recipe = _choose_recipe(config, remembered, progress)
        guessed = config is None and not remembered and own_data and "synthesize.kind" in recipe.values()
        if guessed:
            recipe, kept_from_model = recipe_for_own_data(_reused_model(overrides))
            overrides = kept_from_model | overrides
            progress.note(f"Using the recipe `{recipe.source}`. Name another with -c.")
        if run_dir is None:
            run_dir = Path("runs", resolve(recipe, _only_name(overrides)).name or Path(recipe.source).stem)
            remembered = read_run_file(run_dir)
            if guessed and overrides.get("files.model") and (run_dir / "xe.h5").exists():
                raise InputError(f"{run_dir} holds a trained run. Give this dataset its own --run-dir.")
            if guessed:
                progress.note(f"Give later commands `--run-dir {run_dir}`.")
        recipe = as_run_began(recipe, remembered)
        kept = _overrides_after(remembered, forgotten, overrides)
        values = as_values(resolve(recipe, kept))  # with absolute paths, which hold in any working directory
        chosen = kept | dict(once or {})
        workspace = cls(
            Path(run_dir),
            recipe,
            resolve(recipe, chosen),
            {key: values[key] for key in kept},
            frozenset(overrides),
            forgotten,
        )
        workspace = replace(workspace, settings=inherited_settings(workspace, chosen))
        told = {**overrides, **(once or {})}
        idle = workspace._idle() if told else {}
        for key in told:
            if why := idle.get(key):
                progress.note(f"{key} has no effect, since {why}.")
        return workspace

    def _idle(self) -> dict[str, str]:
        """The settings that can have no effect in this run, each with the reason."""
        values, files = as_values(self.settings), self.settings.files
        sections = {
            name: f"files.{name} is given"
            for name in ("features", "triples", "mil", "graphs")
            if getattr(files, name)
        }
        if "files.model" in self.overrides:
            sections |= dict.fromkeys(("xe", "mil", "triples", "model"), "a trained model is given")
        given = {key: sections[name] for key in values if (name := key.partition(".")[0]) in sections}
        return idle_settings(values) | given

    @contextmanager
    def remembering(self, in_use: Callable[[], object] = bool) -> Iterator[None]:
        """Records the recipe and overrides, unless they turn out to be ones that a stage cannot use.

        `in_use` tells, after a failure, whether other shards or saved training go on with them.
        """
        mine = {key: self.overrides[key] for key in self.newly_set}

        def with_mine(run: RunFile | None) -> RunFile:
            overrides = _overrides_after(run, self.forgotten, mine)
            return RunFile(self.recipe.source, self.recipe.text, overrides, dict(self.recipe.defaults))

        before = change_run_file(self.run_dir, with_mine)
        try:
            yield
        except CaptError as error:
            if not isinstance(error, StoppedEarly) and not in_use():
                change_run_file(self.run_dir, lambda run: before if run == with_mine(before) else run)
            raise

    def writing(self, artifact: str, path: Path | None) -> "Workspace":
        """The same, with one stage's output somewhere else."""
        return replace(self, outputs={artifact: path}) if path else self

    def given(self, artifact: str) -> Path | None:
        """Where `[files]` says that the artifact is, if it was made elsewhere."""
        files = self.settings.files
        if files.model and artifact == "xe":
            return self.model_paths()[0]
        if files.model and artifact == "mil" and not files.mil:
            model = self.model_paths()[0]
            with suppress(InputError):
                if detector := detector_of(self.load(model, open_model)):
                    return detector.path
            return model.with_name("mil.h5")
        return cast(Path | None, getattr(files, artifact, None))

    def path(self, artifact: str) -> Path:
        if chosen := self.outputs.get(artifact) or self.given(artifact):
            return chosen
        if (declared := pipeline.artifacts().get(artifact)) is None:
            return self.run_dir / f"{artifact}.h5"
        if declared.by_selection and self.selection != "test":
            ids = self.settings.decode.ids
            artifact += f"-ids-{ids.stem}" if ids else f"-{self.selection}"
        return self.run_dir / (artifact + declared.format.suffixes[0])

    def load(self, path: Path, reader: Callable[[Path], T]) -> T:
        """`reader(path)`, read again only if the file has changed."""
        if not path.is_file():
            return reader(path)
        status = path.stat()
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns)
        return self.kept((path, reader), stamp, lambda: reader(path))

    def kept(self, name: object, stamp: object, make: Callable[[], T]) -> T:
        """`make()`, called again only if the stamp has changed."""
        if self._cache.get(name, (None,))[0] != stamp:
            self._cache[name] = stamp, make()
        return cast(T, self._cache[name][1])

    def dataset(self) -> Dataset:
        path = self.path("dataset")
        lean = self.images_only and (path, read_dataset) not in self._cache
        return self.expected_dataset or self.load(path, read_images_only if lean else read_dataset)

    def features(self) -> Features:
        return self.load(self.path("features"), Features)

    def graphs(self) -> Graphs:
        return self.load(self.path("graphs"), Graphs)

    def detector(self) -> Checkpoint[DetectorMetadata]:
        return self.load(self.path("mil"), open_detector)

    def captioner(self, artifact: str) -> SavedModel:
        return self.load(self.path(artifact), open_model)

    def captioners(self) -> list[SavedModel]:
        return [self.load(path, open_model) for path in self.model_paths()]

    @property
    def family(self) -> Family:
        return load_family(self.settings.model.family)

    @property
    def needs(self) -> set[Need]:
        """What the model that the settings describe reads besides features."""
        return self.family.needs(self.settings.model)

    def decoding_needs(self) -> set[Need]:
        """The same for the models that `decode` uses, once they exist."""
        with suppress(InputError):
            return {need for model in self.captioners() for need in model.spec.needs}
        return self.needs

    def model_paths(self) -> list[Path]:
        """The models given, or else the run's best."""
        given = self.settings.files.model
        return [path for each in given for path in self.models_at(each)] or self._best_trained()

    def models_at(self, path: Path) -> list[Path]:
        """A run directory stands for the models that `decode` uses there."""
        if not is_run(path):
            return [path]
        return self._best_trained() if path.resolve() == self.run_dir.resolve() else models_of_run(path)

    def _best_trained(self) -> list[Path]:
        """The tuned model, unless the records show it to be worse than its start, or from an old one."""
        xe, scst = (self.outputs.get(name) or self.run_dir / f"{name}.h5" for name in ("xe", "scst"))
        if not (self.settings.scst.epochs and scst.exists()):
            return [xe]
        if not xe.exists():
            return [scst]
        return [scst if is_preferred(self.load(scst, open_model), self.load(xe, open_model)) else xe]

    @property
    def selection(self) -> str:
        """Which images are captioned and scored: a split, "all" or "ids"."""
        return "ids" if self.settings.decode.ids else self.settings.decode.split

    def entries(self, selection: str) -> list[Entry]:
        entries = self.dataset().entries
        if selection != "ids" or not (path := self.settings.decode.ids):
            return [entry for entry in entries if selection in (entry.split, "all")]
        names = read_names(path, self.settings.data.encoding)
        places = places_of(names, entries, path, self.dataset().root)
        if unknown := [name for name, place in zip(names, places, strict=True) if place is None]:
            raise InputError(f"{path} names images that {self.path('dataset')} lacks: {listing(unknown)}.")
        return [entries[place] for place in dict.fromkeys(places) if place is not None]


def models_of_run(run_dir: Path) -> list[Path]:
    if (run_dir / OWN_FILE).is_file():  # an exported adapter
        return [run_dir / OWN_FILE]
    if (run_dir / "adapter_config.json").is_file():
        raise InputError(
            f"{run_dir} is an adapter that capt did not export. Merge it into its base with peft."
        )
    # Without its own start, which it has no need of here, two runs tuned from each other make no circle.
    config, once = None if read_run_file(run_dir) else NO_RECIPE, {"files.init_from": None}
    return Workspace.open(config, run_dir, once=once, progress=SILENT).model_paths()


def _only_name(overrides: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in overrides.items() if key == "name"}


def _overrides_after(run: RunFile | None, forgotten: frozenset[str], new: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in (run.overrides if run else {}).items() if key not in forgotten} | new


def _reused_model(overrides: Mapping[str, Any]) -> SavedModel | None:
    """One that cannot be read is reported later, by what needs it."""
    files = resolve(NO_RECIPE, {key: overrides[key] for key in overrides if key.startswith("files.")}).files
    with suppress(InputError):
        if path := files.model[0] if files.model else files.init_from:
            return open_model(models_of_run(path)[0] if is_run(path) else path)
    return None


def _choose_recipe(
    config: str | Path | Recipe | None, remembered: RunFile | None, progress: Progress
) -> Recipe:
    if config is not None:
        return config if isinstance(config, Recipe) else find_recipe(config)
    if remembered is None:
        return find_recipe("pipeline.toml" if Path("pipeline.toml").is_file() else "demo")
    if Path(remembered.recipe).is_absolute() and not Path(remembered.recipe).exists():
        progress.warn(f"{remembered.recipe} is gone, so this run goes on with the copy that it keeps.")
        return Recipe(remembered.recipe, remembered.recipe_text)
    return find_recipe(remembered.recipe)


def as_run_began(recipe: Recipe, remembered: RunFile | None) -> Recipe:
    """A release may improve the built-in recipes and the defaults, and that must make no run stale."""
    if remembered is None:
        return recipe
    built_in = recipe.source == remembered.recipe and not Path(recipe.source).is_absolute()
    return Recipe(recipe.source, remembered.recipe_text if built_in else recipe.text, remembered.defaults)
