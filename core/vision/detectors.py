"""Object detectors: each gives boxes with classes, and the feature maps of its own backbone."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor, nn
from torchvision.models.detection import FasterRCNN_ResNet50_FPN_V2_Weights, fasterrcnn_resnet50_fpn_v2
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import batched_nms, box_convert

from .encoders import FeatureMaps
from .folding import fold_batch_norms
from .hub import cache_first, loading, quiet_transformers
from .view import View

_COCO_WEIGHTS = FasterRCNN_ResNet50_FPN_V2_Weights.COCO_V1

_Level = tuple[Tensor, Tensor]
"""Of DETR's backbone: a feature map and its mask."""


class Candidates(NamedTuple):
    """One image's boxes, as shares of its sides."""

    boxes: Tensor
    confidences: Tensor
    labels: Tensor


@dataclass(frozen=True)
class Selection:
    """Section 3.1: suppression within each class, then between `least` and `most` boxes by confidence."""

    least: int
    most: int
    confidence: float
    overlap: float

    def __call__(self, found: Candidates) -> Candidates:
        surest_first = batched_nms(found.boxes, found.confidences, found.labels, self.overlap)
        sure = int((found.confidences[surest_first] >= self.confidence).sum())
        kept = surest_first[: min(max(sure, self.least), self.most)]
        return Candidates(*(field[kept] for field in found))


class Detector(nn.Module):
    """Called on normalised pixels, it returns each image's `Candidates`, and `FeatureMaps`."""

    view: View
    classes: list[str]


class Detr(Detector):
    def __init__(self, network: Any, size: int) -> None:
        super().__init__()
        self.network, self.view = network, View(size, square=False)
        self.classes = [network.config.id2label[label] for label in range(network.config.num_labels)]
        fold_batch_norms(network.model.backbone)

    def forward(self, pixels: Tensor) -> tuple[list[Candidates], FeatureMaps]:
        grids: list[Tensor] = []

        def go_on_in_float32(_: nn.Module, __: object, levels: list[_Level]) -> list[_Level]:
            """Box arithmetic in bfloat16 would be off by several pixels."""
            undo.enter_context(torch.autocast(pixels.device.type, enabled=False))
            grid, mask = levels[-1]
            grids.append(grid.float())
            return [(grids[0], mask)]

        with ExitStack() as undo:
            undo.enter_context(self.network.model.backbone.register_forward_hook(go_on_in_float32))
            output = self.network(pixel_values=pixels)
        confidences, labels = output.logits.softmax(-1)[..., :-1].max(-1)  # The last is "no object".
        boxes = box_convert(output.pred_boxes, "cxcywh", "xyxy").clamp(0, 1)
        return list(map(Candidates, boxes, confidences, labels)), FeatureMaps(*grids)


class _BoxHeadMaps(FeatureMaps):
    """Faster R-CNN returns no features, so the kept boxes go through its box head once more."""

    def __init__(self, heads: Any, pyramid: dict[str, Tensor], sizes: list[tuple[int, int]]) -> None:
        super().__init__(pyramid["3"])
        self._heads, self._pyramid, self._sizes = heads, pyramid, sizes

    def pool(self, boxes: list[Tensor], cells: int) -> Tensor:
        height, width = self._sizes[0]
        in_pixels = [box * box.new_tensor([width, height, width, height]) for box in boxes]
        pooled: Tensor = self._heads.box_head(self._heads.box_roi_pool(self._pyramid, in_pixels, self._sizes))
        return pooled


class FasterRcnn(Detector):
    def __init__(self, network: Any, size: int) -> None:
        super().__init__()
        self.network, self.view = network, View(size, square=False)
        self.classes = list(_COCO_WEIGHTS.meta["categories"])

    def forward(self, pixels: Tensor) -> tuple[list[Candidates], FeatureMaps]:
        count, _, height, width = pixels.shape
        sizes = [(height, width)] * count
        pyramid = self.network.backbone(pixels)
        # Box arithmetic in bfloat16 would be off by several pixels.
        with torch.autocast(pixels.device.type, enabled=False):
            pyramid = {level: grid.float() for level, grid in pyramid.items()}
            proposals, _ = self.network.rpn(ImageList(pixels, sizes), pyramid)
            found, _ = self.network.roi_heads(pyramid, proposals, sizes)
        scale = pixels.new_tensor([width, height, width, height])
        candidates = [Candidates(image["boxes"] / scale, image["scores"], image["labels"]) for image in found]
        return candidates, _BoxHeadMaps(self.network.roi_heads, pyramid, sizes)


@cache_first
def load_detr(name: str, size: int) -> Detr:
    from transformers import DetrForObjectDetection

    with loading(name, "features.detr_model"), quiet_transformers():
        network, report = cast(Any, DetrForObjectDetection).from_pretrained(
            name, dtype=torch.float32, output_loading_info=True
        )
        if report["missing_keys"]:
            raise ValueError("it does not hold the weights of a DETR detector")
        return Detr(network, size)


def load_faster_rcnn(weights: Path | None, size: int, selection: Selection) -> FasterRcnn:
    network = fasterrcnn_resnet50_fpn_v2(
        box_score_thresh=0.0, box_nms_thresh=selection.overlap, box_detections_per_img=selection.most
    )
    with loading(weights or "fasterrcnn_resnet50_fpn_v2", "features.faster_rcnn_weights"):
        if weights:
            network.load_state_dict(torch.load(weights, map_location="cpu", weights_only=True))
        else:
            network.load_state_dict(_COCO_WEIGHTS.get_state_dict(progress=False, check_hash=True))
    return FasterRcnn(network, size)
