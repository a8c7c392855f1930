"""A family and a reward as another package would write them. They share no habit with the built-in ones."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from capt.core.models.captioner import Captioner, Predictions
from capt.core.models.layers.linear import TokenLinear
from capt.core.text.tokenizer import Tokenizer
from capt.stages.families.base import Family
from capt.stages.settings import ModelSettings, setting


@dataclass(frozen=True)
class Letters(Tokenizer):
    """Writes in capitals, a letter at a time. Its special ids come after some letters."""

    max_length: int
    pieces = "AE^$_ BCDFGHIJKLMNOPQRSTUVWXYZ"
    bos, eos, banned, size = 2, 3, (2, 4), len(pieces)

    def ids(self, text):
        return [self.pieces.index(letter) for letter in text.upper() if letter.isalpha() or letter == " "]

    def text(self, ids):
        return "".join(self.pieces[id] for id in ids)


class LetterSettings(ModelSettings):
    width: int = setting(6, "The GRU's.")
    gain: float = setting(1.0, "Scales the image.")


@dataclass(frozen=True)
class LetterConfig:
    feature_width: int
    words: int
    width: int
    gain: float


class LetterModel(Captioner):
    """Its cache is a dict with the rows in second place, and its embedding is frozen and never saved."""

    def __init__(self, config):
        super().__init__()
        self.gain = config.gain
        self.embedding = nn.Embedding.from_pretrained(torch.eye(config.words))
        self.image = nn.Linear(config.feature_width, config.width)
        self.gru = nn.GRU(config.words, config.width)
        self.hidden = nn.Linear(config.width, config.width)
        self.output = TokenLinear(config.width, config.words)

    def trainable_state(self):
        return {name: each for name, each in self.state_dict().items() if not name.startswith("embedding")}

    def encode(self, images):
        return self.gain * self.image(images.regions.pad(images.features.float()).sum(1)).tanh().float()

    def start(self, memory, rows):
        return {"state": memory[rows.images][None]}

    def reorder(self, cache, parents):
        return {"state": cache["state"][:, parents]}

    def step(self, memory, rows, cache, tokens):
        outputs, state = self.gru(self.embedding(tokens)[None], cache["state"])
        return self.output(self.hidden(outputs))[0], {"state": state}

    def logits(self, memory, captions):
        inputs = nn.utils.rnn.PackedSequence(self.embedding(captions.inputs), torch.tensor(captions.sizes))
        outputs, _ = self.gru(inputs, self.start(memory, captions.rows)["state"])
        return Predictions(self.output(self.hidden(outputs.data)))


class LetterFamily(Family):
    Settings, Config, Tokenizer = LetterSettings, LetterConfig, Letters

    def learn_tokenizer(self, data):
        return Letters(data.settings.max_length or 80)

    def build(self, config):
        return LetterModel(config)


class Brevity:
    """Rewards a caption for being shorter than its image's first reference."""

    def __init__(self, data):
        self.data = data

    def score(self, images, samples):
        assert all(self.data.file(image).is_file() for image in images)
        references = np.array([len(self.data.entries[image].captions[0]) for image in images])
        return references / (references + [len(text) for text in samples.texts])
