"""What a row tells besides its caption: a photograph's graph, and a chart's claims."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
from numpy.typing import NDArray

from ...artifacts.caption_rows import Assertion, ChartRow, Edge, Node, Row, SceneGraph
from ...core.charts.chart import Claim
from ...core.charts.parser import parse
from ...core.models.detector.graph import Graph
from ...core.text.copying import CopyTokenizer
from ...core.text.labelled import joined
from ...core.text.tokenizer import LabelTokenizer
from ...core.vision.regions import Regions
from ..families.base import ModelSpec, of_image
from ..families.charts import ChartFamily


def scene_graph(
    graph: Graph, regions: Regions, names: Sequence[str], predicates: Sequence[str]
) -> SceneGraph:
    nodes = zip(graph.names.tolist(), regions.boxes.tolist(), strict=True)
    edges = zip(graph.edges.tolist(), graph.probabilities.tolist(), strict=True)
    return SceneGraph(
        [Node(names[name], [round(side, 4) for side in box]) for name, box in nodes],
        [Edge(i, predicates[predicate], j, round(chance, 4)) for (i, predicate, j), chance in edges],
    )


def as_chart_row(
    row: Row, spec: ModelSpec, regions: Regions, log_probabilities: NDArray[np.float32]
) -> ChartRow:
    """Type, labels and claims are what the caption's own text says."""
    family = cast(ChartFamily, spec.family)
    reason = family.shortfall(spec.config, spec.tokenizer, regions)
    if not family.has_chart(regions):
        return ChartRow(row.image, "no_chart", reason=reason, model=row.model)
    known = set(cast(LabelTokenizer | CopyTokenizer, of_image(spec.tokenizer, regions)).labels)
    labels = list(dict.fromkeys(word for word in row.words if word in known))
    reading = parse(row.caption or "", labels)
    confidences = _confidences(row.words, labels, log_probabilities)
    return ChartRow(
        **vars(replace(row, status="partial", reason=reason) if reason else row),
        chart_type=next(iter(reading.types), None),
        labels=labels,
        claims=[Assertion(*claim, confidences.get(claim, 0.0)) for claim in dict.fromkeys(reading.claims)],
        labels_read=family.labels_read(regions),
    )


def _confidences(
    words: list[str], labels: list[str], log_probabilities: NDArray[np.float32]
) -> dict[Claim, float]:
    """For each claim, the probability that the model gave to the labels of its sentence."""
    confidences: dict[Claim, float] = {}
    ends = [place + 1 for place, word in enumerate(words) if word == "."]
    for start, end in zip([0, *ends], [*ends, len(words)], strict=True):
        chosen = [place for place in range(start, end) if words[place] in labels]
        for claim in parse(joined(words[start:end]), labels).claims:
            confidences.setdefault(claim, round(float(np.exp(log_probabilities[chosen].sum())), 4))
    return confidences
