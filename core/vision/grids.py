"""Which of a network's tokens lie where in the picture, found by trying it on one.

Their number alone does not tell: some are class or register tokens, and some networks pool or shuffle theirs.
"""

from collections.abc import Callable
from contextlib import ExitStack
from math import isqrt

import torch
from torch import Tensor, nn

from ..errors import InputError, first_line

_WIDEST_CELL = 64
"""In pixels. Fewer tokens than that allows are summaries of the whole picture."""


@torch.no_grad()
def grid_side(network: nn.Module, run: Callable[[Tensor], Tensor], size: int) -> int | None:
    """The side of the square of patches that ends the network's tokens. None if it gives a map."""
    pixels = torch.randn(1, 3, size, size, generator=torch.Generator().manual_seed(0))
    convolved: list[torch.Size] = []
    with ExitStack() as hooks:
        for layer in network.modules():
            if isinstance(layer, nn.Conv2d):
                hooks.enter_context(layer.register_forward_hook(lambda _, __, y: convolved.append(y.shape)))
        try:
            dimensions = (tokens := run(pixels)).ndim
        except Exception as error:  # Each architecture has its own way to fail.
            raise InputError(
                f"features.encoder gives no features for a picture of {size} pixels ({first_line(error)}). "
                "Choose another encoder, or another features.encoder_size."
            ) from error
    if dimensions == 4:
        return None
    if dimensions != 3:
        raise _no_grid("it pools the picture into one vector")
    if not torch.allclose(tokens, run(pixels), rtol=1e-3, atol=1e-3, equal_nan=True):
        raise _no_grid("it masks or shuffles its tokens at random")
    _, count, width = tokens.shape
    # The first convolution cuts the patches, and only a network that merges some makes its tokens wider.
    merges = not convolved or width > convolved[0][1]
    for side in range(isqrt(count), 0, -1) if merges else [convolved[0][-1]]:
        if 0 <= count - side**2 <= _most_leading(network) and (side + 1) * _WIDEST_CELL > size:
            return side
    raise _no_grid(f"its tokens, {count} in all, are not one for each patch")


def _most_leading(network: nn.Module) -> int:
    """A class token and a distillation token, or as many as transformers or timm declares."""
    registers: int = getattr(getattr(network, "config", None), "num_register_tokens", 0)
    return max(2, 1 + registers, *(getattr(part, "num_prefix_tokens", 0) for part in network.modules()))


def _no_grid(cause: str) -> InputError:
    return InputError(
        f"features.encoder gives no grid from which a box could be described: {cause}. "
        "Choose another, such as transformers:facebook/dinov2-small."
    )
