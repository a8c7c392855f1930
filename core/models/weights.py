"""A model's weights as plain arrays, which is how artifacts hold them."""

from collections.abc import Mapping, Sequence

import torch
from torch import nn

from ..training.state import Weights


def weights_of(model: nn.Module) -> Weights:
    return {name: tensor.cpu().numpy().copy() for name, tensor in model.state_dict().items()}


def load_weights(model: nn.Module, weights: Weights) -> None:
    model.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})


Renumbering = tuple[Sequence[str], Sequence[str]]
"""What a layer's rows stood for, and what they stand for now."""


@torch.no_grad()
def carry_over(model: nn.Module, weights: Weights, vocabularies: Mapping[nn.Module, Renumbering]) -> bool:
    """Loads another model's weights. Where a layer has a row for each word, new words keep their own.

    → whether the other model had them all
    """
    layers, whole = dict(model.named_modules()), True
    for name, tensor in model.state_dict().items():
        old = torch.from_numpy(weights[name]).to(tensor.device)
        if renumbering := vocabularies.get(layers[name.rpartition(".")[0]]):
            before = {word: row for row, word in enumerate(renumbering[0])}
            rows = {row: before[word] for row, word in enumerate(renumbering[1]) if word in before}
            tensor[list(rows)] = old[list(rows.values())]
            whole &= len(rows) == len(renumbering[1])
        else:
            tensor.copy_(old)
    return whole
