"""Networks that turn images into feature maps, from which any box can be described."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from torchvision.ops import roi_align

from ..errors import InputError
from ..pretrained.names import CONTRASTIVE_PREFIX, TRANSFORMERS_PREFIXES, encoder_model
from .folding import fold_batch_norms
from .grids import grid_side
from .hub import cache_first, loading, quiet_transformers
from .pooling import box_means
from .view import View

_INTERPOLATE = "interpolate_pos_encoding"
"""Without this argument, ViT, CLIP and SigLIP take no size but their own."""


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


class _PretrainedEncoder(Encoder, ABC):
    """Its network gives a map, or a square of patches after any class and register tokens."""

    def __init__(self, network: Any, view: View) -> None:
        super().__init__()
        self.network, self.view = network.eval(), view
        self._side = grid_side(network, self._output, view.size)

    @abstractmethod
    def _output(self, pixels: Tensor) -> Tensor:
        """The network's map, or its tokens."""

    def forward(self, pixels: Tensor) -> FeatureMaps:
        return self._maps(self._output(pixels))

    def _maps(self, output: Tensor) -> FeatureMaps:
        if (side := self._side) is None:
            channels_last = output.shape[2] != output.shape[3]  # A square picture has a square map.
            return FeatureMaps(output.permute(0, 3, 1, 2) if channels_last else output)
        leading = output.shape[1] - side**2
        grid = output[:, leading:].unflatten(1, (side, side)).permute(0, 3, 1, 2)
        return FeatureMaps(grid, output[:, 0] if leading else None)


class TimmEncoder(_PretrainedEncoder):
    def __init__(self, network: Any, size: int) -> None:
        if type(network).__name__ == "ResNet":
            fold_batch_norms(network)
        mean, std = (tuple(network.pretrained_cfg[key]) for key in ("mean", "std"))
        super().__init__(network, View(size, square=True, mean=mean, std=std))

    def _output(self, pixels: Tensor) -> Tensor:
        output: Tensor = self.network.forward_features(pixels)
        return output


class TransformersEncoder(_PretrainedEncoder):
    def _output(self, pixels: Tensor) -> Tensor:
        output: Tensor = self._run(pixels).last_hidden_state
        return output

    def _run(self, pixels: Tensor) -> Any:
        resized = getattr(self.network.config, "image_size", None) != self.view.size
        able = _INTERPOLATE in signature(self.network.forward).parameters
        options = {_INTERPOLATE: True} if resized and able else {}
        return self.network(pixel_values=pixels, **options)


class ContrastiveEncoder(TransformersEncoder):
    """The image tower of CLIP or SigLIP, whose summary of a picture is its image-text embedding."""

    def __init__(self, network: Any, view: View) -> None:
        if not (hasattr(network, "vision_model") and hasattr(network, "logit_scale")):
            raise InputError(
                f"features.encoder names a {type(network).__name__}, which has no text tower. "
                "Choose a CLIP or a SigLIP, such as contrastive:google/siglip-base-patch16-224."
            )
        super().__init__(network.vision_model, view)
        self.projection = getattr(network, "visual_projection", nn.Identity())

    def forward(self, pixels: Tensor) -> FeatureMaps:
        """CLIP's embedding and patches differ in width, so the narrower ends in zeros."""
        output = self._run(pixels)
        grid, embedding = self._maps(output.last_hidden_state).grid, self.projection(output.pooler_output)
        wider = grid.shape[1] - embedding.shape[1]
        return FeatureMaps(pad(grid, (0, 0, 0, 0, 0, max(-wider, 0))), pad(embedding, (0, max(wider, 0))))


@cache_first
def load_encoder(name: str, size: int) -> Encoder:
    if name in WEIGHTLESS:
        return WEIGHTLESS[name](size)
    return (_load_transformers if name.startswith(TRANSFORMERS_PREFIXES) else _load_timm)(name, size)


def _load_timm(name: str, size: int) -> Encoder:
    import timm

    model = name.removeprefix("timm/")
    with loading(name, "features.encoder"):
        config = timm.get_pretrained_cfg(model)
        sized: dict[str, Any] = {"img_size": size} if config and config.fixed_input_size else {}
        network = timm.create_model(model, pretrained=True, num_classes=0, **sized)
    return TimmEncoder(network, size)


def _load_transformers(name: str, size: int) -> Encoder:
    from transformers import AutoImageProcessor, AutoModel

    model = encoder_model(name)
    with quiet_transformers():
        with loading(name, "features.encoder"):
            processor = AutoImageProcessor.from_pretrained(model)
            network = AutoModel.from_pretrained(model, dtype=torch.float32)  # and not in the checkpoint's own
            view = View(size, square=True, mean=tuple(processor.image_mean), std=tuple(processor.image_std))
        if name.startswith(CONTRASTIVE_PREFIX):
            return ContrastiveEncoder(network, view)
        return TransformersEncoder(getattr(network, "vision_model", network), view)
