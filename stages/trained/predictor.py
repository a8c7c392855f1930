"""From images to captions. Decoding, `caption` and validation all take this road."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from ...core.errors import CaptError, InputError, listing
from ...core.hardware import Hardware
from ...core.models.captioner import Captioner, Decoder, Ensemble, EnsembleBatch, Images
from ...core.models.execution import PACKED, Execution
from ...core.models.explain import Explanation, explain
from ...core.models.layers.layout import to_device
from ...core.models.search import BeamSearch, Hypothesis, Sampling
from ...core.models.weights import load_weights
from ...core.text.tokenizer import CaptionWord, Tokenizer
from ..families.base import ImageInputs, ModelSpec, Need
from ..families.saved import SavedModel
from ..settings import Settings


def execution_of(models: Sequence[Captioner], hardware: Hardware, settings: Settings) -> Execution:
    execution = Execution.of(models, hardware.device, settings.static_shapes, settings.compile)
    if (settings.compile or settings.static_shapes is True) and not execution.static:
        raise InputError("This family cannot run with static shapes. Leave compile and static_shapes unset.")
    return execution


@dataclass(frozen=True)
class Predictor:
    """One model, or an ensemble. Its methods take a batch from `collate`, and move it to the device."""

    specs: Sequence[ModelSpec]
    models: Sequence[Captioner]
    hardware: Hardware
    files: Sequence[SavedModel] = ()
    """Empty for a model that is being trained."""
    execution: Execution = PACKED

    @classmethod
    def load(cls, files: Sequence[SavedModel], hardware: Hardware, settings: Settings) -> "Predictor":
        specs = [file.spec.adapted(settings) for file in files]
        for other, spec in zip(files, specs, strict=True):
            if spec.tokenizer != specs[0].tokenizer:
                raise InputError(
                    f"{files[0].path} and {other.path} differ in vocabulary or length, so they cannot be an "
                    "ensemble. Train both on one dataset, with the same model.min_count and model.max_length."
                )
        models = [spec.build().eval() for spec in specs]
        for file, model in zip(files, models, strict=True):
            load_weights(model, file.weights())
            model.to_hardware(hardware)
        return cls(specs, models, hardware, files, execution_of(models, hardware, settings))

    @property
    def tokenizer(self) -> Tokenizer:
        return self.specs[0].tokenizer

    @property
    def needs(self) -> set[Need]:
        return {need for spec in self.specs for need in spec.needs}

    def collate(self, images: Sequence[ImageInputs]) -> Images:
        batches = tuple(spec.collate(images) for spec in self.specs)
        return EnsembleBatch(batches) if batches[1:] else batches[0]

    def search(
        self, batch: Images, width: int, length_penalty: float = 0.0, no_repeat: int = 0, n_best: int = 1
    ) -> list[list[Hypothesis]]:
        """Each image's best captions, with their log-probabilities."""
        beam = BeamSearch(width, self.tokenizer, length_penalty, no_repeat, self.execution)
        with self.hardware.autocast():
            found = beam(self._decoder, self._on_device(batch), n_best)
        return [
            [each._replace(score=beam.log_probability(each)) for each in own] for own in self._sound(found)
        ]

    def sample(
        self, batch: Images, uniforms: torch.Tensor, temperature: float, top_p: float, no_repeat: int
    ) -> list[list[Hypothesis]]:
        sampling, device = (
            Sampling(self.tokenizer, temperature, top_p, no_repeat, self.execution),
            self.hardware.device,
        )
        with self.hardware.autocast():
            return self._sound(sampling(self._decoder, self._on_device(batch), uniforms.to(device)))

    def explain(
        self, batch: Images, captions: Sequence[Sequence[int]], tokenizers: Sequence[Tokenizer]
    ) -> list[tuple[list[CaptionWord], Explanation]]:
        """Each caption's words, and what the first model makes of each word."""
        batch = to_device(
            batch.members[0] if isinstance(batch, EnsembleBatch) else batch, self.hardware.device
        )
        ended = [[*ids, self.tokenizer.eos] for ids in captions]
        with self.hardware.autocast():
            explained = explain(self.models[0], batch, ended, self.tokenizer.bos)
        all_words = [tokenizer.words(ids) for tokenizer, ids in zip(tokenizers, captions, strict=True)]
        return [
            (words, explanation.by_word([word.start for word in words]))
            for words, explanation in zip(all_words, explained, strict=True)
        ]

    def _on_device(self, batch: Images) -> Images:
        return to_device(self.execution.images(batch), self.hardware.device)

    @property
    def _decoder(self) -> Decoder:
        return Ensemble(self.models) if self.models[1:] else self.models[0]

    def _sound(self, found: list[list[Hypothesis]]) -> list[list[Hypothesis]]:
        """Only weights that have overflowed give an empty caption. Training reports that in its own way."""
        if self.files and not all(own[0].words for own in found):
            raise CaptError(
                f"{listing(file.path for file in self.files)} gives NaN in place of probabilities. "
                "Train it again at a lower learning rate."
            )
        return found
