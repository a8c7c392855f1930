"""Training's peak memory on 12,000 images and on 120,000, with COCO's captions.

    python benchmarks/memory.py > benchmarks/results/training-memory.json

The networks and the features are so small that they hide nothing. `train-xe` runs a whole epoch, and
`train-scst` is stopped after 20 steps. It needs Linux, and about ten minutes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

RECIPE = """
device = "cpu"
files = {{dataset = "dataset.json", features = "features.h5", graphs = "graphs.h5"}}
triples = {{parser = "patterns"}}
model = {{width = 16, bottom_width = 16, embedding_width = 16, attention_width = 16, min_count = {least}}}
xe = {{epochs = 1, batch_size = 100}}
scst = {{epochs = 1}}
"""
VALIDATION, SCST_STEPS = 200, 20


def write_inputs(folder: Path, images: int) -> None:
    import numpy as np
    from speed_rows.work import coco_captions

    from capt.artifacts.dataset import Entry, write_entries
    from capt.artifacts.features import FEATURES, Features, regions_as_arrays
    from capt.artifacts.graphs import GRAPHS
    from capt.artifacts.storage.parts import PartWriter
    from capt.artifacts.storage.record import Provenance, digest_of
    from capt.core.speed.made_up import NAMES, PREDICATES, random_graph, random_regions

    entries = [
        Entry(n, f"COCO_train2014_{n:012}.jpg", "val" if n < VALIDATION else "train", captions)
        for n, captions in enumerate(coco_captions(images))
    ]
    write_entries(folder / "dataset.json", folder, entries, Provenance())
    random, keys = np.random.default_rng(0), {entry.name: digest_of(entry.id) for entry in entries}
    features = PartWriter(folder / "features.h5", FEATURES, Provenance({"features.boxes": "grid"}))
    for key in keys.values():
        features.add(key, regions_as_arrays(random_regions(random, 4, 8)))
    features.finish(keys, {"left_out": {}, "splits_by_ocr": []})
    keys, graph = (
        {id: row.digest for id, row in Features(folder / "features.h5").rows.items()},
        random_graph(random, 4),
    )
    graphs = PartWriter(folder / "graphs.h5", GRAPHS, Provenance({}, {"mil": "made up"}))
    for key in keys.values():
        graphs.add(key, graph._asdict())
    graphs.finish(keys, {"names": [*map(str, range(NAMES))], "predicates": [*map(str, range(PREDICATES))]})


def peak_megabytes(folder: Path, stage: str) -> int:
    command = [sys.executable, "-m", "capt.cli", stage, "--run-dir", "run"]
    process, log = subprocess.Popen(command, cwd=folder), folder / "run/logs/scst.jsonl"
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        if log.exists() and log.read_text().count("\n") > SCST_STEPS:
            process.terminate()
            ended = os.wait4(process.pid, 0)
            break
        time.sleep(0.2)
    if os.waitstatus_to_exitcode(ended[1]) not in (0, 75):
        sys.exit(f"{stage} failed")
    return round(ended[2].ru_maxrss * 1024 / 1e6)


def peaks(images: int) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as name:
        # In another process, since a child's peak counts that of the process that started it.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(write_inputs, folder := Path(name), images).result()
        (folder / "pipeline.toml").write_text(RECIPE.format(least=max(images // 100, 1)))
        peak_megabytes(folder, "parse-triples")
        return {stage: peak_megabytes(folder, stage) for stage in ("train-xe", "train-scst")}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--images", type=int, default=12_000, help="in the smaller set")
    fewer = parser.parse_args().images
    few, many = peaks(fewer), peaks(10 * fewer)
    ratios = {stage: round(many[stage] / few[stage], 2) for stage in few}
    print(json.dumps({"peak_megabytes": {fewer: few, 10 * fewer: many}, "ratios": ratios}, indent=2))
