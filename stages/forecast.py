"""How long a run with a pretrained model will take, from a short trial of each kind of work."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from statistics import mean, median
from typing import NamedTuple

import torch

from ..artifacts.checkpoints import read_state_head, state_path
from ..artifacts.dataset import Entry
from ..core.errors import InputError
from ..core.hardware import Hardware, choose_hardware, own_random_state
from ..core.launch import launch
from ..core.models.captioner import Images
from ..core.models.layers.layout import Rows, to_device
from ..core.prefetch import in_between
from ..core.pretrained.config import PretrainedConfig
from ..core.pretrained.tokenizer import PretrainedTokenizer
from ..core.training.captioning import CrossEntropy
from ..core.training.loop import RngKey
from ..core.training.sizing import LIMIT
from ..core.vision.images import UnreadableImage
from ..core.vision.regions import Picture, Regions
from . import pipeline
from .engine.freshness import continues
from .engine.selection import captioned
from .extract_features.work import build_extractor
from .families import load_family
from .families.base import ImageInputs, ModelSpec
from .trained.predictor import Predictor
from .training.fit import schedule_of
from .workspace import Workspace

_SAMPLE = 200
"""So many images, spread over the set, tell how long its captions are."""
_STRAGGLING = 1.3
"""A batch is searched until its longest caption ends, with ever fewer rows."""


class Seconds(NamedTuple):
    least: float
    most: float
    """More, for training that may end when it stops gaining."""


def forecast(workspace: Workspace, base: str, due: Collection[str]) -> dict[str, Seconds]:
    """For each of these stages that runs a network."""
    settings, seconds = workspace.settings, {}
    hardware = choose_hardware(settings.device, settings.precision)
    entries = workspace.dataset().entries
    sample = entries[:: max(len(entries) // _SAMPLE, 1)]
    if "extract-features" in due:
        each, regions = _extraction(workspace, sample, hardware)
        if regions is None:  # The stage says what is wrong with them.
            return {}
        seconds["extract-features"] = Seconds(total := each * _lacking_features(workspace), total)
    else:
        regions = workspace.features()[next(iter(workspace.features().rows))]
    with own_random_state():
        trial = _Trial.of(workspace, base, [e for e in sample if e.captions], regions, hardware)
        for section in [section for section in ("xe", "scst") if f"train-{section}" in due]:
            seconds[f"train-{section}"] = _training(workspace, section, trial)
        if "decode" in due:
            total = trial.search(settings.decode.beam) * len(workspace.entries(workspace.selection))
            seconds["decode"] = Seconds(total, total)
    return seconds


def in_words(stages: dict[str, Seconds]) -> str:
    total = Seconds(*map(sum, zip(*stages.values(), strict=True)))
    parts = ", ".join(f"{stage} {_span(own)}" for stage, own in stages.items())
    return f"This will take {'about ' * (total.most >= 60)}{_span(total)} here ({parts})."


def _span(seconds: Seconds) -> str:
    if seconds.most < 60:
        return "under a minute"
    unit, size, digits = ("hour", 3600, 1) if seconds.least > 5400 else ("minute", 60, 0)
    least, most = (f"{max(each / size, 1):.{digits}f}" for each in seconds)
    return f"{' to '.join(dict.fromkeys([least, most]))} {unit}{'s' * (most != '1')}"


def _seconds(work: Callable[[], object]) -> float:
    """The work must end by reading from the device."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _extraction(
    workspace: Workspace, sample: Sequence[Entry], hardware: Hardware
) -> tuple[float, Regions | None]:
    """→ the seconds for one picture, and its tokens"""
    settings, root = workspace.settings, workspace.dataset().root
    extractor = build_extractor(settings.features, hardware)
    count = 2 if hardware.device.type == "cpu" else settings.features.batch_size

    def decode(entry: Entry) -> Picture:
        return extractor.decode((root / entry.file).read_bytes(), ())

    def extract(entry: Entry) -> list[Regions]:
        return extractor(next(in_between(decode, [[entry] * count], settings.workers)))

    for entry in sample:
        with suppress(OSError, UnreadableImage):
            regions = extract(entry)[0]
            return _seconds(partial(extract, entry)) / count, regions
    return 0, None


def _lacking_features(workspace: Workspace) -> int:
    stage = pipeline.maker_of("features")
    with suppress(InputError):
        if workspace.features().record.provenance == stage.provenance(workspace):
            return len(stage.output.outdated(workspace)[0])
    return len(workspace.dataset().entries)


def _training(workspace: Workspace, section: str, trial: "_Trial") -> Seconds:
    settings, stage = getattr(workspace.settings, section), pipeline.maker_of(section)
    images, validated = (len(captioned(workspace, split)) for split in ("train", "val"))
    schedule, state = schedule_of(settings), state_path(stage.path(workspace))
    head = read_state_head(state) if continues(state, stage.provenance(workspace), schedule.epochs) else None
    steps = schedule.steps_per_epoch(images)
    done = head[1].epochs_done + head[1].step / steps if head else 0
    fewest = (
        min(max(schedule.patience, int(done)) + 1, schedule.epochs) if schedule.patience else schedule.epochs
    )
    if section == "xe":
        each = trial.cross_entropy(settings.batch_size, settings.references or trial.references)
    else:
        drawn = settings.samples
        each = trial.cross_entropy(settings.batch_size, drawn) + trial.search(drawn, settings.batch_size)
    with_loss = section == "xe" and schedule.patience > 0  # A forward pass is about a third of a step.
    validation = min(validated, settings.val_images or validated) * (trial.search(1) + with_loss * each / 3)
    processes = launched.size if (launched := launch()) else 1
    epoch = (schedule.laps(images) * images * each + validation) / processes
    return Seconds((fewest - done) * epoch, (schedule.epochs - done) * epoch)


@dataclass(frozen=True)
class _Trial:
    """The model with random LoRA weights, on one picture's tokens and on captions of the usual length."""

    predictor: Predictor
    regions: Regions
    length: int
    references: int
    batch_size: int

    @classmethod
    def of(
        cls, workspace: Workspace, base: str, sample: Sequence[Entry], regions: Regions, hardware: Hardware
    ) -> "_Trial":
        model, tokenizer = workspace.settings.model.model_dump(), PretrainedTokenizer(base, LIMIT)
        keys = ("prompt", "lora_rank", "lora_alpha", "dropout", "tune_projection")
        spec = ModelSpec(
            load_family("pretrained"), PretrainedConfig(base, **{k: model[k] for k in keys}), tokenizer
        )
        lengths = [len(tokenizer.ids(caption)) + 1 for entry in sample for caption in entry.captions]
        return cls(
            Predictor([spec], [spec.build().to_hardware(hardware).eval()], hardware),
            regions,
            round(mean(lengths or [20])),
            max(round(len(lengths) / max(len(sample), 1)), 1),
            16 if hardware.device.type == "cpu" else workspace.settings.decode.batch_size,
        )

    def cross_entropy(self, batch_size: int, references: int) -> float:
        """The seconds for one picture."""
        (model,), hardware, tokenizer = (
            self.predictor.models,
            self.predictor.hardware,
            self.predictor.tokenizer,
        )
        count = min(model.images_at_once(references * self.length) or batch_size, batch_size)
        captions = [[[tokenizer.eos] * self.length] * references] * count
        objective = CrossEntropy(
            model, tokenizer, lambda _: self._batch(count), dict, captions, None, 0, 0, 0, 0
        )

        def step() -> None:
            with hardware.autocast():
                loss = objective.measure(
                    to_device(objective.load(range(count), RngKey(0, 0)), hardware.device)
                )
            loss["loss"].backward()
            loss["loss"].item()

        step()  # It chooses kernels.
        return _seconds(step) / count

    @torch.no_grad()
    def search(self, width: int, batch_size: int | None = None) -> float:
        """The same, for the prompt and then a step for each token."""
        (model,), hardware, count = (
            self.predictor.models,
            self.predictor.hardware,
            batch_size or self.batch_size,
        )
        rows = Rows.of(torch.arange(count * width, device=hardware.device), width)
        with hardware.autocast():
            memory, tokens = model.encode(to_device(self._batch(count), hardware.device)), rows.images
            cache = model.start(memory, rows)

            def step() -> None:
                nonlocal cache
                logits, cache = model.step(memory, rows, cache, tokens)
                logits.float().log_softmax(1).topk(width).values.tolist()

            prompt, _, *steps = (_seconds(step) for _ in range(5))
        return (prompt + median(steps) * self.length * _STRAGGLING) / count

    def _batch(self, count: int) -> Images:
        return self.predictor.collate([ImageInputs(self.regions)] * count)
