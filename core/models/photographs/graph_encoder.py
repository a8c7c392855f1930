"""From regions and their graph to the nodes that the decoder attends to (Shi et al., section 2.2)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from ...vision.regions import Regions
from ..configs import PhotoConfig
from ..detector.graph import Graph
from ..layers.layout import Ragged, joined, sums_by


class GraphBatch(NamedTuple):
    names: Tensor  # (regions,)
    subjects: Tensor  # (edges,), counted over all the batch's regions
    predicates: Tensor
    objects: Tensor
    edges: Ragged


class PhotoBatch(NamedTuple):
    features: Tensor  # (regions, feature width)
    regions: Ragged
    graphs: GraphBatch | None

    @classmethod
    def of(cls, images: Sequence[Regions], graphs: Sequence[Graph] | None) -> "PhotoBatch":
        counts = [len(image.features) for image in images]
        features = joined(image.features for image in images)
        if graphs is None:
            return cls(features, Ragged.of(counts), None)
        starts = np.cumsum([0, *counts[:-1]])
        edges = [
            graph.edges + np.array([start, 0, start]) for graph, start in zip(graphs, starts, strict=True)
        ]
        names = torch.from_numpy(np.concatenate([graph.names for graph in graphs])).long()
        subjects, predicates, objects = torch.from_numpy(np.concatenate(edges).T.copy())
        layout = Ragged.of([len(graph.edges) for graph in graphs])
        return cls(features, Ragged.of(counts), GraphBatch(names, subjects, predicates, objects, layout))

    def padded(self) -> "PhotoBatch":
        regions, places = self.regions.filled()
        features = regions.spread(self.features, places)
        if (graphs := self.graphs) is None:
            return PhotoBatch(features, regions, None)
        edges, edge_places = graphs.edges.filled()
        ends = (places[graphs.subjects], graphs.predicates, places[graphs.objects])
        subjects, predicates, objects = (edges.spread(each, edge_places) for each in ends)
        names = regions.spread(graphs.names, places)
        return PhotoBatch(features, regions, GraphBatch(names, subjects, predicates, objects, edges))

    @property
    def size(self) -> int:
        return len(self.regions.mask)

    @property
    def device(self) -> torch.device:
        return self.features.device


def standardised(features: Tensor) -> Tensor:
    """Each row at zero mean and unit variance, so that one learning rate serves any encoder."""
    return layer_norm(features.float(), features.shape[-1:])


def feed_forward(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.ReLU())


def _embedding(count: int, width: int) -> nn.Embedding:
    table = nn.Embedding(count, width)
    nn.init.normal_(table.weight, std=0.3)  # Adam's small steps would hardly move a table of unit variance.
    return table


class GraphEncoder(nn.Module):
    """Eq. 6-7, then the convolution unless it is turned off."""

    def __init__(self, config: PhotoConfig) -> None:
        super().__init__()
        self.name_embedding = _embedding(config.names, config.width)
        self.predicate_embedding = _embedding(config.predicates, config.width)
        self.phi_object = feed_forward(config.width + config.feature_width, config.width)
        self.phi_predicate = feed_forward(config.width, config.width)
        self.convolution = GraphConvolution(config.width, config.residual) if config.convolution else None

    def forward(self, features: Tensor, graphs: GraphBatch) -> tuple[Tensor, Tensor]:
        """→ object nodes (regions, width) and predicate nodes (edges, width)"""
        object_nodes = self.phi_object(torch.cat([self.name_embedding(graphs.names), features], 1))
        predicate_nodes = self.phi_predicate(self.predicate_embedding(graphs.predicates))
        if self.convolution is not None:
            object_nodes, predicate_nodes = self.convolution(object_nodes, predicate_nodes, graphs)
        return object_nodes, predicate_nodes

    def mean_predicate(self, graphs: GraphBatch) -> Tensor:
        """(images, width): the top LSTM's first state, and zero for an image with no predicate."""
        total = graphs.edges.pad(self.predicate_embedding(graphs.predicates)).sum(1)
        return total / graphs.edges.mask.sum(1, keepdim=True).clamp(min=1)


class GraphConvolution(nn.Module):
    """Eq. 8-9. An object with no edge keeps its own features. If `residual`, so does every node."""

    def __init__(self, width: int, residual: bool = False) -> None:
        super().__init__()
        self.residual = residual
        self.f_predicate = feed_forward(3 * width, width)
        self.f_out = feed_forward(2 * width, width)
        self.f_in = feed_forward(2 * width, width)

    def forward(
        self, object_nodes: Tensor, predicate_nodes: Tensor, graphs: GraphBatch
    ) -> tuple[Tensor, Tensor]:
        subjects = object_nodes.index_select(0, graphs.subjects)
        objects = object_nodes.index_select(0, graphs.objects)
        in_context = self.f_predicate(torch.cat([subjects, objects, predicate_nodes], 1))

        outgoing = self.f_out(torch.cat([subjects, predicate_nodes], 1))
        incoming = self.f_in(torch.cat([objects, predicate_nodes], 1))
        messages, receivers = torch.cat([outgoing, incoming]), torch.cat([graphs.subjects, graphs.objects])
        real = graphs.edges.real.repeat(2)[:, None].to(messages.dtype)
        total, degree = (sums_by(receivers, each, len(object_nodes)) for each in (messages * real, real))
        mean = total / degree.clamp(min=1)
        if self.residual:
            return object_nodes + mean, predicate_nodes + in_context
        return torch.where(degree > 0, mean, object_nodes), in_context
