"""A model's weights as plain arrays, which is how artifacts hold them."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from ..errors import InputError, listing
from ..training.state import Weights
from .captioner import Captioner


def _state(model: nn.Module) -> dict[str, Tensor]:
    return model.trainable_state() if isinstance(model, Captioner) else model.state_dict()


def trainable_parameters(model: nn.Module) -> dict[str, nn.Parameter]:
    state = _state(model)
    return {name: each for name, each in model.named_parameters() if name in state and each.requires_grad}


def weights_of(model: nn.Module) -> Weights:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in _state(model).items()}


def load_weights(model: nn.Module, weights: Weights) -> None:
    if odd := sorted(weights.keys() ^ _state(model).keys()):
        raise InputError(
            f"The saved weights and the network differ in {listing(odd, 3)}. Install the version of the "
            "model's family that saved them, or train again."
        )
    model.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()}, strict=False)


Renumbering = tuple[Sequence[str], Sequence[str]]
"""What a layer's rows stood for, and what they stand for now."""


@torch.no_grad()
def carry_over(model: nn.Module, weights: Weights, vocabularies: Mapping[nn.Module, Renumbering]) -> bool:
    """Loads another model's weights. Where a layer has grown, its new rows keep their own.

    → whether the other model had them all
    """
    layers, whole = dict(model.named_modules()), True
    for name, tensor in _state(model).items():
        old = torch.from_numpy(weights[name]).to(tensor.device)
        if renumbering := vocabularies.get(layers[name.rpartition(".")[0]]):
            before = {word: row for row, word in enumerate(renumbering[0])}
            rows = {row: before[word] for row, word in enumerate(renumbering[1]) if word in before}
            tensor[list(rows)] = old[list(rows.values())]
            whole &= len(rows) == len(renumbering[1])
        else:
            shared = tuple(map(slice, map(min, old.shape, tensor.shape)))
            tensor[shared] = old[shared]
            whole &= tensor.numel() <= old.numel()
    return whole
