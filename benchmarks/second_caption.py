"""A results file of true captions, worded afresh: what the metrics give a describer who is never wrong.

    python benchmarks/second_caption.py DATASET [--split test] [--seed 0] > second.json
    capt score second.json --references DATASET

A caption is detailed if its chart's references state any relation, and otherwise high-level. It is drawn as
they were, so now and then it equals one of them.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from capt.artifacts.dataset import SPLITS, read_dataset
from capt.core.charts.grammar import references
from capt.core.charts.parser import parse
from capt.core.errors import InputError


def second_captions(dataset: Path, split: str, seed: int) -> list[dict[str, object]]:
    rng = np.random.default_rng(seed)
    results: list[dict[str, object]] = []
    for entry in read_dataset(dataset).entries:
        if entry.split == split and entry.chart:
            detailed = any(parse(text, entry.chart.labels).claims for text in entry.captions)
            (caption,) = references(entry.chart, "detailed" if detailed else "high-level", rng, 1)
            results.append({"image_id": entry.id, "caption": caption})
    if not results:
        raise InputError(f"{dataset} has no chart in {split}. Make one with `capt synthesize charts`.")
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--split", choices=SPLITS, default="test")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    try:
        results = second_captions(arguments.dataset, arguments.split, arguments.seed)
    except InputError as error:
        parser.error(str(error))
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
