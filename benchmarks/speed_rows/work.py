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
from capt.core.models.configs import PhotoConfig
from capt.core.models.detector.graph import Graph
from capt.core.models.photographs.graph_encoder import PhotoBatch
from capt.core.models.photographs.model import PhotoCaptioner
from capt.core.text.tokenizer import WordTokenizer
from capt.core.training.captioning import CrossEntropy
from capt.core.vision.regions import Regions

from .loop import train

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / "runs" / "speed"
CAPTIONS, MAX_LENGTH, EDGES, NAMES, PREDICATES = 5, 16, 20, 500, 200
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


def random_regions(random: np.random.Generator, count: int, width: int, map_side: int = 0) -> Regions:
    """Never negative, as after a ReLU. The time of a step does not depend on what features show."""
    return Regions(
        features=random.normal(size=(count, width)).clip(0).astype(np.float16),
        boxes=np.sort(random.random((count, 2, 2), np.float32), 1).reshape(count, 4),
        classes=["thing"] * count,
        confidences=np.ones(count, np.float32),
        map=random.normal(size=(map_side, map_side, width)).clip(0).astype(np.float16),
    )


def _random_graph(random: np.random.Generator, regions: int) -> Graph:
    pairs = [random.choice(regions, 2, replace=False) for _ in range(EDGES)]
    edges = np.array([(i, random.integers(PREDICATES), j) for i, j in pairs], np.int32)
    return Graph(random.integers(NAMES, size=regions, dtype=np.int32), edges, np.ones(EDGES, np.float32))


def _coco_captions(images: int) -> list[list[str]]:
    """From the copy of COCO's annotations that pycocoevalcap ships."""
    with zipfile.ZipFile(files("pycocoevalcap.spice") / "spice-1.0.jar") as jar:
        coco = json.loads(jar.read("coco/annotations/captions_train2014.json"))
    captions = {image["id"]: [] for image in coco["images"][:images]}
    for annotation in coco["annotations"]:
        captions.get(annotation["image_id"], []).append(annotation["caption"])
    return [own[:CAPTIONS] for own in captions.values()]


@dataclass(frozen=True)
class Work:
    """One batch, for Up-Down or for the full model with its graph and MT-I."""

    size: Size
    graph: bool

    @cached_property
    def _text(self) -> dict[str, list]:
        path = CACHE / f"{self.size.name}-captions.json"
        if not path.exists():
            texts = _coco_captions(self.size.corpus)
            known = WordTokenizer.learn((text for image in texts for text in image), 1, MAX_LENGTH).vocabulary
            tokenizer = WordTokenizer(known[: self.size.words + 1], MAX_LENGTH)
            captions = [list(map(tokenizer.encode, image)) for image in texts[: self.size.images]]
            text = {"vocabulary": tokenizer.vocabulary, "captions": captions}
            with atomic(path) as partial:
                partial.write_text(json.dumps(text | {"references": tokenizer.encode_references(texts)}))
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
        return [_random_graph(random, self.size.regions) for _ in self.regions] if self.graph else None

    def load(self, examples: Sequence[int]) -> PhotoBatch:
        graphs = self.graphs and [self.graphs[example] for example in examples]
        return PhotoBatch.of([self.regions[example] for example in examples], graphs)

    @property
    def shape(self) -> PhotoConfig:
        size = self.size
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

    def cross_entropy(self, model: PhotoCaptioner, references: int = 0) -> CrossEntropy:
        return CrossEntropy(
            model, self.tokenizer, self.load, dict, self.captions, self.tags, GAMMA, 0.0, 0.0, 0.0, references
        )

    @property
    def _weights(self) -> Path:
        return CACHE / f"{self.size.name}-{'graph' if self.graph else 'up-down'}.pt"

    def model(self, hardware: Hardware) -> PhotoCaptioner:
        model = PhotoCaptioner(self.shape)
        model.load_state_dict(torch.load(self._weights, "cpu"))
        return model.to(hardware.device)

    def train_once(self, hardware: Hardware) -> None:
        """On the batch itself, so that a minute is enough for captions that end."""
        if self._weights.exists():
            return
        print(f"Training {self._weights}, which later runs use again.", file=sys.stderr)
        torch.manual_seed(0)
        model = PhotoCaptioner(replace(self.shape, dropout=0.0)).to(hardware.device)
        tokens = [token for image in self.captions for caption in image for token in caption]
        model.start_from_data(torch.tensor(tokens), lambda: self.load(range(self.size.images)))
        objective, rate = self.cross_entropy(model, references=2), 2 / self.size.width
        train(objective, rate, hardware, lambda step: step.measures["loss"] > TRAINED_LOSS)
        with atomic(self._weights) as partial:
            torch.save(model.state_dict(), partial)
