"""Networks that turn images into feature maps, from which any box can be described."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

from torch import Tensor, nn
from torchvision.ops import roi_align

from ..errors import InputError, first_line
from .folding import fold_batch_norms
from .hub import cache_first
from .pooling import box_means
from .view import View


@dataclass
class FeatureMaps:
    grid: Tensor
    """(images, channels, height, width)"""
    class_token: Tensor | None = None
    """(images, channels): a vision transformer's own summary of the image."""

    def pool(self, boxes: list[Tensor], cells: int) -> Tensor:
        """RoIAlign of each image's boxes, given as shares of the image → (all boxes, width)."""
        height, width = self.grid.shape[2:]
        scale = boxes[0].new_tensor([width, height, width, height])
        grids, boxes = self.grid.float(), [box * scale for box in boxes]
        pooled: Tensor = (
            box_means(grids, boxes) if cells == 1 else roi_align(grids, boxes, cells, aligned=True)
        )
        return pooled.flatten(1)


class Encoder(nn.Module):
    """Called on normalised pixels, it returns `FeatureMaps`."""

    view: View


class PixelEncoder(Encoder):
    """The map is the picture itself. With several cells a region, that tells drawn shapes apart."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.view = View(size, square=True, mean=(1.0, 1.0, 1.0), std=(-1.0, -1.0, -1.0))  # white is zero

    def forward(self, pixels: Tensor) -> FeatureMaps:
        return FeatureMaps(pixels)


class ColourEncoder(Encoder):
    """How much of each patch has each colour. ImageNet's networks hardly tell a chart's colours apart."""

    _LEVELS, _PATCH = 10, 32

    def __init__(self, size: int) -> None:
        super().__init__()
        self.view = View(size, square=True, mean=(0.0, 0.0, 0.0), std=(1.0, 1.0, 1.0))

    def forward(self, pixels: Tensor) -> FeatureMaps:
        levels, patch = self._LEVELS, self._PATCH
        red, green, blue = (pixels * (levels - 1)).round().long().unbind(1)
        colours = ((red * levels + green) * levels + blue).unfold(1, patch, patch).unfold(2, patch, patch)
        colours = colours.flatten(3)  # (images, rows, columns, pixels of a patch)
        shares = pixels.new_zeros(*colours.shape[:3], levels**3)
        shares.scatter_add_(3, colours, pixels.new_full((), 1 / patch**2).expand(colours.shape))
        return FeatureMaps(shares.sqrt().permute(0, 3, 1, 2))  # The root lets a thin line count beside a bar.


WEIGHTLESS: dict[str, Callable[[int], Encoder]] = {"pixels": PixelEncoder, "colours": ColourEncoder}


class TimmEncoder(Encoder):
    def __init__(self, network: Any, size: int) -> None:
        super().__init__()
        self.network = network
        if type(network).__name__ == "ResNet":
            fold_batch_norms(network)
        config = network.pretrained_cfg
        self.view = View(size, square=True, mean=tuple(config["mean"]), std=tuple(config["std"]))

    def forward(self, pixels: Tensor) -> FeatureMaps:
        output = self.network.forward_features(pixels)
        if output.ndim == 3:
            return _from_tokens(output)
        channels_last = getattr(self.network, "output_fmt", "NCHW") == "NHWC"
        return FeatureMaps(output.permute(0, 3, 1, 2) if channels_last else output)


class TransformersEncoder(Encoder):
    def __init__(self, network: Any, view: View) -> None:
        super().__init__()
        self.network, self.view = network, view

    def forward(self, pixels: Tensor) -> FeatureMaps:
        output = self.network(pixel_values=pixels).last_hidden_state
        return _from_tokens(output) if output.ndim == 3 else FeatureMaps(output)


def _from_tokens(tokens: Tensor) -> FeatureMaps:
    """A square of patches comes last, after any class and register tokens."""
    side = int(tokens.shape[1] ** 0.5)
    extra = tokens.shape[1] - side**2
    grid = tokens[:, extra:].unflatten(1, (side, side)).permute(0, 3, 1, 2)
    return FeatureMaps(grid, tokens[:, 0] if extra else None)


@cache_first
def load_encoder(name: str, size: int) -> Encoder:
    if name in WEIGHTLESS:
        return WEIGHTLESS[name](size)
    with loading(name, "features.encoder"):
        if name.startswith("transformers:"):
            return _load_transformers(name.removeprefix("transformers:"), size)
        return _load_timm(name.removeprefix("timm/"), size)


def _load_timm(name: str, size: int) -> Encoder:
    import timm

    config = timm.get_pretrained_cfg(name)
    sized: dict[str, Any] = {"img_size": size} if config and config.fixed_input_size else {}
    return TimmEncoder(timm.create_model(name, pretrained=True, num_classes=0, **sized), size)


def _load_transformers(name: str, size: int) -> Encoder:
    from transformers import AutoImageProcessor, AutoModel

    quieten_transformers()
    processor, network = AutoImageProcessor.from_pretrained(name), AutoModel.from_pretrained(name)
    view = View(size, square=True, mean=tuple(processor.image_mean), std=tuple(processor.image_std))
    return TransformersEncoder(getattr(network, "vision_model", network), view)


def quieten_transformers() -> None:
    from transformers.utils import logging

    cast(Any, logging).set_verbosity_error()
    cast(Any, logging).disable_progress_bar()


@contextmanager
def loading(name: object, setting: str) -> Iterator[None]:
    """Hubs and loaders fail in a dozen ways, which all come to the same thing for the user."""
    try:
        yield
    except Exception as error:
        raise InputError(
            f"The model {name} could not be loaded ({first_line(error)}). Check `{setting}`; "
            "a model that is not on this machine yet needs the network once: run `capt fetch`."
        ) from error
