"""From the decoder's state to the next word and its tag (Shi et al., section 2.3.1)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ...text.triples import Tag
from ..captioner import Predictions
from ..configs import PhotoConfig
from ..layers.linear import TokenLinear


class Readout(NamedTuple):
    """What one step leaves for the head. Each is (tokens, width)."""

    top: Tensor
    attended_objects: Tensor
    attended_predicates: Tensor


class WordHead(nn.Module):
    """Up-Down's: one linear layer, and no tags."""

    def __init__(self, config: PhotoConfig) -> None:
        super().__init__()
        self.f_word = nn.Sequential(nn.Dropout(config.dropout), TokenLinear(config.width, config.words))

    def forward(self, readout: Readout) -> Predictions:
        return Predictions(self.f_word(readout.top), None)


class IndependentHead(nn.Module):
    """MT-I, eq. 14-15."""

    def __init__(self, config: PhotoConfig) -> None:
        super().__init__()
        self.f_tag = _classifier(config, len(Tag))
        self.f_word = _classifier(config, config.words)

    def forward(self, readout: Readout) -> Predictions:
        return Predictions(self.f_word(readout.top), self.f_tag(readout.top))


class AdaptiveHead(IndependentHead):
    """MT-II, eq. 16-18: the tag's probabilities choose what the word is read from."""

    def forward(self, readout: Readout) -> Predictions:
        tags = self.f_tag(readout.top)
        chances = torch.softmax(tags, 1)[:, :, None]
        mixed = (
            chances[:, Tag.NONE] * readout.top
            + chances[:, Tag.PREDICATE] * readout.attended_predicates
            + chances[:, Tag.OBJECT] * readout.attended_objects
        )
        return Predictions(self.f_word(mixed), tags)


def _classifier(config: PhotoConfig, classes: int) -> nn.Sequential:
    hidden = TokenLinear(config.width, config.width)
    nn.init.kaiming_uniform_(hidden.weight, nonlinearity="relu")
    return nn.Sequential(hidden, nn.ReLU(), nn.Dropout(config.dropout), TokenLinear(config.width, classes))


HEADS: dict[str, type[WordHead | IndependentHead]] = {
    "none": WordHead,
    "I": IndependentHead,
    "II": AdaptiveHead,
}
