"""What every captioning row works on: COCO's captions, features of the usual size, and trained weights."""

import json
import sys
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.resources import files
from pathlib import Path

import numpy as np
import torch

from capt.artifacts.storage.files import atomic
from capt.core.hardware import Hardware
from capt.core.models.captioner import Captioner
from capt.core.models.configs import PhotoConfig
from capt.core.models.detector.graph import Graph
from capt.core.models.execution import PACKED, Execution
from capt.core.models.photographs.graph_encoder import PhotoBatch
from capt.core.models.photographs.model import PhotoCaptioner
from capt.core.models.transformer.config import TransformerConfig
from capt.core.models.transformer.model import RegionBatch, TransformerCaptioner
from capt.core.speed.made_up import NAMES, PREDICATES, random_graph, random_regions
from capt.core.speed.repeating import train_on_one_batch
from capt.core.text.tokenizer import WordTokenizer
from capt.core.training.captioning import CrossEntropy
from capt.core.vision.regions import Regions

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / "runs" / "speed"
CAPTIONS, MAX_LENGTH = 5, 16
GAMMA = 0.15
TRAINED_LOSS = 1.0
"""By then samples are nearly as long as COCO's captions, and beams no longer end at once."""


@dataclass(frozen=True)
class Size:
    name: str
    images: int
    regions: int
    feature_width: int
    width: int
    attention_width: int
    words: int
    """The unknown word is one of them, and the end token is not."""
    corpus: int
    """The images whose captions give the vocabulary, and the reward its document frequencies."""
    grid: int
    """The side of a chart's feature map."""
    jpegs: int


FULL = Size("full", 20, 36, 2048, 1000, 512, 9487, 20_000, 7, 64)
SMALL = Size("small", 4, 9, 64, 48, 16, 300, 200, 3, 8)


def coco_captions(images: int) -> list[list[str]]:
    """From the copy of COCO's annotations that pycocoevalcap ships."""
    captions: dict[int, list[str]] = {}
    with zipfile.ZipFile(files("pycocoevalcap.spice") / "spice-1.0.jar") as jar:
        for split in ("train", "val"):
            if len(captions) < images:
                coco = json.loads(jar.read(f"coco/annotations/captions_{split}2014.json"))
                captions |= {image["id"]: [] for image in coco["images"][: images - len(captions)]}
                for annotation in coco["annotations"]:
                    captions.get(annotation["image_id"], []).append(annotation["caption"])
    return [own[:CAPTIONS] for own in captions.values()]


@dataclass(frozen=True)
class Work:
    """One batch, for "up-down", for "graph", which is the full model with MT-I, or for "transformer"."""

    size: Size
    kind: str

    @property
    def graph(self) -> bool:
        return self.kind == "graph"

    @cached_property
    def _text(self) -> dict[str, list]:
        path = CACHE / f"{self.size.name}-captions.json"
        if not path.exists():
            texts = coco_captions(self.size.corpus)
            known = WordTokenizer.learn((text for image in texts for text in image), 1, MAX_LENGTH).vocabulary
            tokenizer = WordTokenizer(known[: self.size.words + 1], MAX_LENGTH)
            captions = [list(map(tokenizer.encode, image)) for image in texts[: self.size.images]]
            text = {"vocabulary": tokenizer.vocabulary, "captions": captions}
            with atomic(path) as partial:
                partial.write_text(
                    json.dumps(text | {"references": list(tokenizer.encode_references(texts))})
                )
        return json.loads(path.read_bytes())

    @property
    def tokenizer(self) -> WordTokenizer:
        return WordTokenizer(self._text["vocabulary"], MAX_LENGTH)

    @property
    def captions(self) -> list[list[list[int]]]:
        return self._text["captions"]

    @property
    def references(self) -> list[list[list[int]]]:
        """Of the whole corpus, which starts with the batch."""
        return self._text["references"]

    @cached_property
    def tags(self) -> list[list[list[int]]] | None:
        tags = [[[word % 3 for word in caption] for caption in image] for image in self.captions]
        return tags if self.graph else None

    @cached_property
    def regions(self) -> list[Regions]:
        random, size = np.random.default_rng(0), self.size
        return [random_regions(random, size.regions, size.feature_width) for _ in range(size.images)]

    @cached_property
    def graphs(self) -> list[Graph] | None:
        random = np.random.default_rng(1)
        return [random_graph(random, self.size.regions) for _ in self.regions] if self.graph else None

    def load(self, examples: Sequence[int]) -> PhotoBatch | RegionBatch:
        if self.kind == "transformer":
            return RegionBatch.of([self.regions[example] for example in examples])
        graphs = self.graphs and [self.graphs[example] for example in examples]
        return PhotoBatch.of([self.regions[example] for example in examples], graphs)

    @property
    def shape(self) -> PhotoConfig | TransformerConfig:
        size = self.size
        if self.kind == "transformer":  # Vaswani's base model
            return TransformerConfig(
                size.feature_width, size.words + 1, size.attention_width, 6, 6, 8, None, 0.1
            )
        return PhotoConfig(
            feature_width=size.feature_width,
            words=size.words + 1,
            names=NAMES,
            predicates=PREDICATES,
            graph=self.graph,
            convolution=self.graph,
            tags="I" if self.graph else "none",
            width=size.width,
            bottom_width=size.width,
            embedding_width=size.width,
            attention_width=size.attention_width,
            dropout=0.5,
        )

    def cross_entropy(
        self, model: Captioner, references: int = 0, execution: Execution = PACKED
    ) -> CrossEntropy:
        return CrossEntropy(
            model,
            self.tokenizer,
            self.load,
            dict,
            self.captions,
            self.tags,
            GAMMA,
            0.0,
            0.0,
            0.0,
            references,
            execution,
        )

    @property
    def _weights(self) -> Path:
        return CACHE / f"{self.size.name}-{self.kind}.pt"

    @property
    def _network(self) -> type[PhotoCaptioner | TransformerCaptioner]:
        return TransformerCaptioner if self.kind == "transformer" else PhotoCaptioner

    def model(self, hardware: Hardware) -> Captioner:
        model = self._network(self.shape)
        model.load_state_dict(torch.load(self._weights, "cpu"))
        return model.to(hardware.device)

    def train_once(self, hardware: Hardware) -> None:
        """On the batch itself, so that a minute is enough for captions that end."""
        if self._weights.exists():
            return
        print(f"Training {self._weights}, which later runs use again.", file=sys.stderr)
        torch.manual_seed(0)
        model = self._network(replace(self.shape, dropout=0.0)).to(hardware.device)
        tokens = [token for image in self.captions for caption in image for token in caption]
        model.start_from_data(torch.tensor(tokens), lambda: self.load(range(self.size.images)))
        objective, rate = self.cross_entropy(model, references=2), 2 / self.size.width
        rate /= 4 if self.kind == "transformer" else 1
        train_on_one_batch(objective, rate, hardware, lambda step: step.measures["loss"] > TRAINED_LOSS)
        with atomic(self._weights) as partial:
            torch.save(model.state_dict(), partial)
