"""How memory and time grow with ten times the images, and how fast a large file of features is read.

    python benchmarks/scale.py > benchmarks/results/scale.json

It needs Linux and 6 GB in the temporary folder, or in --folder, which must be on a disk.
"""

import argparse
import json
import multiprocessing
import os
import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from capt.artifacts.dataset import Entry
from capt.artifacts.features import FEATURES, Features, regions_as_arrays
from capt.artifacts.graphs import GRAPHS, Graphs
from capt.artifacts.storage.parts import PartWriter, parts_folder
from capt.artifacts.storage.record import Provenance
from capt.cli.main import main
from capt.core.cores import usable_cores
from capt.core.models.detector.graph import Graph
from capt.core.vision.regions import Regions
from capt.stages.pipeline import stages as declared

# 36 regions of 2,028 numbers, as large as COCO's, and networks so small that they hide nothing.
RECIPE = """
name = "scale"
device = "cpu"
synthesize = {{kind = "scenes", count = {images}}}
features = {{boxes = "grid", grid = 6, encoder = "pixels", encoder_size = 64, pool = 26}}
triples = {{parser = "patterns"}}
mil = {{epochs = 1, name_epochs = 1, width = 16}}
model = {{width = 32, bottom_width = 32, embedding_width = 32, attention_width = 32}}
xe = {{epochs = 1, batch_size = 20}}
scst = {{epochs = 1, batch_size = 20}}
"""
MEASURED = ["extract-features", "train-mil-detector", "build-graphs", "train-xe", "train-scst"]
REGIONS, WIDTH, MAP_SIDE, EDGES, BATCH, CAPTIONS, WORDS, WORKERS = 36, 2048, 7, 20, 20, 5, 11, 4


def run_stage(stage: str, folder: Path) -> dict[str, float]:
    """In a new process. What it takes to import is told apart, since that would hide the growth."""
    os.chdir(folder)
    began = time.perf_counter()
    for module in [f"{declared()[stage].__module__}.work", *["torch._dynamo"] * stage.startswith("train")]:
        import_module(module)
    imported, cpu, memory = time.perf_counter(), time.process_time(), _counter("status", "VmRSS")
    if main([stage]):
        raise RuntimeError(f"{stage} failed")
    return {
        "import_seconds": round(imported - began, 2),
        "seconds": round(time.perf_counter() - imported, 2),
        "cpu_seconds": round(time.process_time() - cpu, 2),
        "import_megabytes": round(memory * 1024 / 1e6),
        "peak_megabytes": round(_counter("status", "VmHWM") * 1024 / 1e6),
    }


def _counter(file: str, name: str) -> int:
    return int(re.findall(rf"^{name}:\s*(\d+)", Path("/proc/self", file).read_text(), re.MULTILINE)[0])


def _megabytes(index: Path) -> int:
    return round(sum(part.stat().st_size for part in parts_folder(index).glob("*.h5")) / 1e6)


def pipeline(images: int, parent: Path | None) -> dict[str, Any]:
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory(dir=parent) as name, chdir(folder := Path(name).resolve()):
        Path("pipeline.toml").write_text(RECIPE.format(images=images))
        if main(["synthesize"]) or main(["parse-triples"]):
            sys.exit("The scenes could not be made.")
        with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
            stages = {stage: pool.submit(run_stage, stage, folder).result() for stage in MEASURED}
        return {"images": images, "feature_megabytes": _megabytes(Path("runs/scale/features.h5"))} | stages


def growth(images: int, parent: Path | None) -> dict[str, Any]:
    few, many = pipeline(images, parent), pipeline(10 * images, parent)
    measures = ("peak_megabytes", "seconds", "cpu_seconds")
    ratios = {s: {name: round(many[s][name] / few[s][name], 2) for name in measures} for s in MEASURED}
    return {"few": few, "many": many, "ratios": ratios}


def write_artifacts(folder: Path, gigabytes: float) -> list[Entry]:
    """As `coco.toml` stores them, so each image also has the map that the captioner has no use for."""
    draws, lines = np.random.default_rng(0), REGIONS + MAP_SIDE**2
    pool = draws.random((100 * lines, WIDTH), np.float32).astype(np.float16)
    boxes, ones = draws.random((REGIONS, 4), np.float32), np.ones(REGIONS, np.float32)
    features = PartWriter(folder / "features.h5", FEATURES, Provenance())
    graphs = PartWriter(folder / "graphs.h5", GRAPHS, Provenance())
    ids = [str(number) for number in range(int(gigabytes * 1e9 / (2 * lines * WIDTH)) + 1)]
    for id in ids:
        own = pool[draws.integers(len(pool), size=lines)]
        map = own[REGIONS:].reshape(MAP_SIDE, MAP_SIDE, WIDTH)
        features.add(id, regions_as_arrays(Regions(own[:REGIONS], boxes, ["person"] * REGIONS, ones, map)))
        features.end_batch()
        edges = draws.integers(REGIONS, size=(EDGES, 3), dtype=np.int32)
        graphs.add(id, Graph(np.zeros(REGIONS, np.int32), edges, ones[:EDGES])._asdict())
    keys = {id: id for id in ids}
    features.finish(keys, {"left_out": {}, "splits_by_ocr": []})
    graphs.finish(keys, {"names": [], "predicates": []})
    return [Entry(id, "", "train") for id in ids]


def drop_from_cache(folder: Path) -> None:
    for path in folder.rglob("*.h5"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def reading(gigabytes: float, parent: Path | None) -> dict[str, Any]:
    """The trainer's own loop, objective and feed, with one weight in place of the captioner."""
    import torch

    from capt.core.allocator import keep_freed_memory
    from capt.core.hardware import choose_hardware
    from capt.core.models.photographs.graph_encoder import PhotoBatch
    from capt.core.progress import SILENT
    from capt.core.text.tokenizer import WordTokenizer
    from capt.core.training.captioning import CrossEntropy
    from capt.core.training.loop import Schedule, Trainer
    from capt.stages.trained.captioning import BatchLoader

    class OnlyLoading(CrossEntropy):
        def measure(self, batch: Any) -> dict[str, torch.Tensor]:
            assert batch.images.features.shape == (batch.images.size * REGIONS, WIDTH)
            return {"loss": self.model.weight.sum()}

    def collate(images: Any) -> PhotoBatch:
        return PhotoBatch.of([image.regions for image in images], [image.graph for image in images])

    def epoch(loader: BatchLoader) -> dict[str, float]:
        captions = [[[5] * WORDS] * CAPTIONS] * len(loader.entries)
        objective = OnlyLoading(
            torch.nn.Linear(1, 1), tokenizer, loader, lambda: {"none": 0}, captions, captions, *[0] * 4
        )
        keep_freed_memory()
        schedule, hardware = Schedule(1, BATCH, 1e-3, 0, 1, 1, 0, 5), choose_hardware("cpu", "float32")
        trainer = Trainer("reading", objective, schedule, 0, hardware, WORKERS, lambda _: None, SILENT)
        began, cpu, read = time.perf_counter(), time.process_time(), _counter("io", "read_bytes")
        trainer.train()
        count = CAPTIONS * len(captions)
        return {
            "captions_a_second": round(count / (time.perf_counter() - began)),
            "captions_a_cpu_second": round(count / (time.process_time() - cpu)),
            "megabytes_from_disk": round((_counter("io", "read_bytes") - read) / 1e6),
        }

    with tempfile.TemporaryDirectory(dir=parent) as name:
        entries, tokenizer = (
            write_artifacts(folder := Path(name), gigabytes),
            WordTokenizer.learn(["a cat"], 1, WORDS),
        )
        found: dict[str, Any] = {"images": len(entries), "megabytes": _megabytes(folder / "features.h5")}
        for cache in ("cold", "warm"):
            loader = BatchLoader(
                entries, Features(folder / "features.h5"), Graphs(folder / "graphs.h5"), collate
            )
            for which in ("first", "later"):  # A reader checks each image's digest when it first reads it.
                if cache == "cold":
                    drop_from_cache(folder)
                found[f"{which} epoch, {cache}"] = epoch(loader)
        return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--images", type=int, default=1000, help="in the smaller run; 0 leaves both out")
    parser.add_argument("--gigabytes", type=float, default=5.4, help="of features to read; 0 leaves that out")
    parser.add_argument("--folder", type=Path, help="where to write them")
    asked = parser.parse_args()
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1]
    results: dict[str, Any] = {"processor": "".join(processor), "cores": usable_cores()}
    if asked.images:
        results["growth"] = growth(asked.images, asked.folder)
    if asked.gigabytes:
        results["reading"] = reading(asked.gigabytes, asked.folder)
    print(json.dumps(results, indent=2))
