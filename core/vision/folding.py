"""A frozen batch norm only scales and shifts, which the convolution before it can do for free."""

from itertools import pairwise

import torch
from torch import nn


@torch.no_grad()
def fold_batch_norms(resnet: nn.Module) -> None:
    """Only for a ResNet, whose blocks list their layers in the order in which they use them."""
    for parent in list(resnet.modules()):
        for (_, convolution), (name, norm) in pairwise(list(parent.named_children())):
            plain = type(norm) is nn.BatchNorm2d or type(norm).__name__.endswith("FrozenBatchNorm2d")
            if isinstance(convolution, nn.Conv2d) and plain:
                state, epsilon = norm.state_dict(), getattr(norm, "eps", 1e-5)
                weight, bias, mean, variance = (
                    state[key] for key in ("weight", "bias", "running_mean", "running_var")
                )
                convolution.weight, convolution.bias = nn.utils.fuse_conv_bn_weights(
                    convolution.weight, convolution.bias, mean, variance, epsilon, weight, bias
                )
                setattr(parent, name, nn.Identity())
