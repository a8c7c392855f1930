"""The weakly supervised detector: predicates of pairs (Shi et al., figure 3b), and names of regions."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ...vision.regions import Regions
from ..configs import DetectorConfig
from ..photographs.graph_encoder import standardised
from .graph import ordered_pairs

GEOMETRY_WIDTH = 16


class PairBatch(NamedTuple):
    features: Tensor  # (regions, feature width)
    boxes: Tensor  # (regions, 4)
    maps: Tensor  # (images, side, side, map width), with a side of 0 where there is no map
    subjects: Tensor  # (pairs,), counted over all the batch's regions
    objects: Tensor
    image_of_region: Tensor
    region_counts: list[int]

    @classmethod
    def of(cls, images: Sequence[Regions]) -> "PairBatch":
        counts = [len(image.boxes) for image in images]
        starts = np.cumsum([0, *counts[:-1]])
        pairs = np.concatenate([ordered_pairs(n) + start for n, start in zip(counts, starts, strict=True)])
        return cls(
            features=torch.from_numpy(np.concatenate([image.features for image in images])),
            boxes=torch.from_numpy(np.concatenate([image.boxes for image in images])),
            maps=torch.from_numpy(np.stack([image.map for image in images])),
            subjects=torch.tensor(pairs[:, 0]),
            objects=torch.tensor(pairs[:, 1]),
            image_of_region=torch.from_numpy(np.repeat(np.arange(len(images)), counts)),
            region_counts=counts,
        )

    @property
    def pair_counts(self) -> list[int]:
        return [count * (count - 1) for count in self.region_counts]

    @property
    def image_of_pair(self) -> Tensor:
        return self.image_of_region[self.subjects]


class PairNetwork(nn.Module):
    """A feed-forward network over [subject; object; union box; geometry].

    Its first layer is linear, so each region and each cell of the map is projected once, and a pair only
    pools and adds.
    """

    def __init__(self, shape: DetectorConfig) -> None:
        super().__init__()
        self.dropout = nn.Dropout(shape.dropout)
        self.subject = nn.Linear(shape.feature_width, shape.width, bias=False)
        self.object = nn.Linear(shape.feature_width, shape.width, bias=False)
        self.union = nn.Linear(shape.map_width, shape.width, bias=False)
        self.geometry = nn.Linear(GEOMETRY_WIDTH, shape.width)
        self.output = nn.Linear(shape.width, shape.predicates)

    def forward(self, batch: PairBatch) -> Tensor:
        """(pairs, predicates) logits."""
        features = self.dropout(standardised(batch.features))
        subjects, objects = batch.boxes[batch.subjects], batch.boxes[batch.objects]
        hidden = self._unions(batch, features, union_boxes(subjects, objects))
        hidden += self.subject(features).index_select(0, batch.subjects)
        hidden += self.object(features).index_select(0, batch.objects)
        hidden += self.geometry(pair_geometry(subjects, objects))
        logits: Tensor = self.output(hidden.relu_())
        return logits

    def _unions(self, batch: PairBatch, features: Tensor, boxes: Tensor) -> Tensor:
        """Pooled from the map's cells or, for imported features, from the regions that overlap each box."""
        if side := batch.maps.shape[1]:
            maps = self.dropout(standardised(batch.maps.flatten(1)).view(batch.maps.shape))
            parts = self.union(maps).flatten(1, 2).unbind()
            shares = cell_shares(boxes, side).split(batch.pair_counts)
        else:
            parts = self.union(features).split(batch.region_counts)
            regions = batch.boxes.split(batch.region_counts)
            shares = tuple(map(region_shares, boxes.split(batch.pair_counts), regions))
        return torch.cat([share @ image for share, image in zip(shares, parts, strict=True)])


class NameNetwork(nn.Module):
    """The second noisy-OR head: which of the captions' nouns a region shows."""

    def __init__(self, shape: DetectorConfig) -> None:
        super().__init__()
        self.hidden = nn.Sequential(
            nn.Dropout(shape.dropout), nn.Linear(shape.feature_width, shape.width), nn.ReLU()
        )
        self.output = nn.Linear(shape.width, shape.nouns)

    def forward(self, batch: PairBatch) -> Tensor:
        """(regions, nouns) logits."""
        logits: Tensor = self.output(self.hidden(standardised(batch.features)))
        return logits


class RelationshipDetector(nn.Module):
    def __init__(self, shape: DetectorConfig) -> None:
        super().__init__()
        self.pairs = PairNetwork(shape)
        self.names = NameNetwork(shape) if shape.nouns else None

    def noun_probabilities(self, batch: PairBatch) -> list[NDArray[np.float32]]:
        """For each image, (regions, nouns)."""
        logits = torch.empty(len(batch.boxes), 0) if self.names is None else self.names(batch)
        return np.split(logits.float().sigmoid().cpu().numpy(), np.cumsum(batch.region_counts)[:-1])


class CrossFittedDetector(RelationshipDetector):
    """The detector of all the training images, with one for each fold of them that never saw that fold."""

    def __init__(self, shape: DetectorConfig, folds: int) -> None:
        super().__init__(shape)
        self.folds = nn.ModuleList(RelationshipDetector(shape) for _ in range(folds))

    def blind_to(self, fold: int | None) -> RelationshipDetector:
        return self if fold is None else cast(RelationshipDetector, self.folds[fold])


def union_boxes(first: Tensor, second: Tensor) -> Tensor:
    return torch.cat(
        [torch.minimum(first[:, :2], second[:, :2]), torch.maximum(first[:, 2:], second[:, 2:])], 1
    )


def cell_shares(boxes: Tensor, side: int) -> Tensor:
    """(boxes, side²): the share of each box that lies in each cell of the map."""
    edges = torch.linspace(0, 1, side + 1, device=boxes.device)
    lengths = torch.minimum(boxes[:, 2:, None], edges[1:]) - torch.maximum(boxes[:, :2, None], edges[:-1])
    lengths = lengths.clamp(min=0)  # (boxes, x and y, side)
    across, down = (lengths / lengths.sum(2, keepdim=True).clamp(min=1e-9)).unbind(1)
    return (down[:, :, None] * across[:, None, :]).flatten(1)


def region_shares(boxes: Tensor, regions: Tensor) -> Tensor:
    """(boxes, regions): each region's intersection over union with the box, scaled to sum to one."""
    common = torch.minimum(boxes[:, None, 2:], regions[:, 2:]) - torch.maximum(
        boxes[:, None, :2], regions[:, :2]
    )
    shared = common.clamp(min=0).prod(2)
    box_areas, region_areas = ((box[:, 2:] - box[:, :2]).prod(1) for box in (boxes, regions))
    overlaps = shared / (box_areas[:, None] + region_areas - shared).clamp(min=1e-9)
    return overlaps / overlaps.sum(1, keepdim=True).clamp(min=1e-9)


def pair_geometry(subjects: Tensor, objects: Tensor) -> Tensor:
    """Where the boxes are, their offset and ratio of sizes, and how much of each lies in the other."""
    subject_size, object_size = ((box[:, 2:] - box[:, :2]).clamp(min=1e-3) for box in (subjects, objects))
    shift = (objects[:, :2] + objects[:, 2:] - subjects[:, :2] - subjects[:, 2:]) / 2
    offset = (shift / (subject_size + object_size)).asinh() * 2
    common = torch.minimum(subjects[:, 2:], objects[:, 2:]) - torch.maximum(subjects[:, :2], objects[:, :2])
    shared = common.clamp(min=0).prod(1, keepdim=True)
    inside = [shared / size.prod(1, keepdim=True) for size in (subject_size, object_size)]
    ratio = (object_size / subject_size).log()
    return torch.cat([2 * subjects - 1, 2 * objects - 1, offset, offset.abs(), ratio, *inside], 1)
