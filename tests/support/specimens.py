"""A small model of any family, with three images for it."""

from dataclasses import replace

import numpy as np
import plain
import torch
from plain_family import LetterFamily
from readings import reading_of

from capt.artifacts.dataset import Entry
from capt.core.charts.chart import Chart, Series
from capt.core.hardware import Hardware
from capt.core.models.weights import trainable_parameters
from capt.core.pretrained.files import token_source
from capt.core.reading.regions import regions_of_chart
from capt.stages.families import load_family
from capt.stages.families.base import ImageInputs, ModelSpec, TrainingData

CPU = Hardware(torch.device("cpu"), False)
TRUE = "This is a pie chart. It compares 2 slices: Red and Sky Blue. Red is the maximum."
ENTRIES = [
    Entry(0, "0.png", "train", [TRUE], chart=Chart("pie", [Series("Red", [9]), Series("Sky Blue", [5])])),
    Entry(
        1, "1.png", "train", ["Tan is large"], chart=Chart("pie", [Series("Red", [1]), Series("Tan", [5])])
    ),
    Entry(2, "2.png", "train", ["a small slice of it"], chart=Chart("pie", [Series("Tan", [5])])),
]


class Grids(dict):
    path = "features.h5"
    source = {"features.boxes": "grid", "features.whole_image": False}  # noqa: RUF012


class Vocabularies:
    names, predicates = range(5), range(4)


def specified(name, base=None, sizes=((4, 3), (4, 0), (4, 1)), **chosen):
    """A small model of the family, with no weight at zero, and three images for it."""
    family = LetterFamily(name) if name == "letters" else load_family(name)
    small = {key: 8 for key in family.Settings.model_fields if key.endswith("width")}
    small.pop("encoder_width", None)
    settings = family.Settings(min_count=1, **small | chosen)
    regions, graphs = plain.some_photos(sizes=sizes)
    features = Grids(
        {e.name: own._replace(labels=e.chart.labels) for e, own in zip(ENTRIES, regions, strict=True)}
    )
    if name == "marks":
        bars = [reading_of(entry.chart) for entry in ENTRIES]
        features = Grids({e.name: regions_of_chart([own]) for e, own in zip(ENTRIES, bars, strict=True)})
        features.source = {"features.encoder": "reader:marks"}
    if base:
        tokens = np.random.default_rng(0).normal(size=(3, 4, 16)).astype(np.float16)
        features = Grids(
            {e.name: own._replace(features=t) for e, own, t in zip(ENTRIES, regions, tokens, strict=True)}
        )
        features.source = token_source(str(base))
    data = TrainingData(settings, ENTRIES, features, Vocabularies)
    tokenizer = replace(family.learn_tokenizer(data), max_length=6)
    spec = ModelSpec(family, family.configure(data, tokenizer), tokenizer)
    torch.manual_seed(0)
    model = spec.build().eval()
    for parameter in trainable_parameters(model).values():
        torch.nn.init.normal_(parameter, std=0.5)
    return spec, model, list(map(ImageInputs, features.values(), graphs))
