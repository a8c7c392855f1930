"""A model's weights as plain arrays, which is how artifacts hold them."""

import torch
from torch import nn

from ..training.snapshot import Weights


def weights_of(model: nn.Module) -> Weights:
    return {name: tensor.cpu().numpy().copy() for name, tensor in model.state_dict().items()}


def load_weights(model: nn.Module, weights: Weights) -> None:
    model.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
