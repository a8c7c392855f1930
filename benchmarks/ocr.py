"""How many of generated charts' labels OCR reads exactly.

    OMP_NUM_THREADS=1 python benchmarks/ocr.py > benchmarks/results/ocr.json

A label is right when its text is the same to the letter, case and spaces included. Counts are pooled over
the charts. Tune with `--split val`.
"""

import argparse
import json
import time
from collections import Counter
from importlib import metadata
from tempfile import TemporaryDirectory

from PIL import Image

from capt.core.charts.chart import FIGCAP_TYPES
from capt.core.reading.ocr.labels import LabelReader
from capt.stages.synthesize import synthesize
from capt.stages.workspace import Workspace


def scores(counts: Counter[str]) -> dict[str, float]:
    return {
        "charts": counts["charts"],
        "labels": counts["true"],
        "recall": round(counts["right"] / counts["true"], 4),
        "precision": round(counts["right"] / counts["found"], 4),
        "charts_all_right": round(counts["all_right"] / counts["charts"], 4),
    }


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    flags.add_argument("--split", choices=["val", "test"], default="test")
    flags.add_argument("--count", type=int, default=200)
    flags.add_argument("--seed", type=int, default=0)
    args = flags.parse_args()

    settings = {"kind": "charts", "seed": args.seed, "count": args.count, "val": 0, "test": 0}
    settings[args.split] = args.count
    read, seconds = LabelReader(), 0.0
    counts: dict[str, Counter[str]] = {type: Counter() for type in FIGCAP_TYPES}
    with TemporaryDirectory() as folder:
        workspace = Workspace.open("demo", folder, {f"synthesize.{k}": v for k, v in settings.items()})
        synthesize(workspace)
        dataset = workspace.dataset()
        for entry in dataset.entries:
            start = time.process_time()
            with Image.open(dataset.root / entry.file) as image:
                found, true = {label.text for label in read(image)}, set(entry.labels)
            seconds += time.process_time() - start
            counts[entry.chart.type].update(
                charts=1, true=len(true), found=len(found), right=len(found & true), all_right=found == true
            )
    result = {
        "split": args.split,
        "seed": args.seed,
        **{name: metadata.version(name) for name in ("rapidocr", "onnxruntime", "matplotlib")},
        **scores(sum(counts.values(), Counter())),
        "cpu_seconds_a_chart": round(seconds / args.count, 3),
        "by_type": {type: scores(of_type) for type, of_type in counts.items() if of_type},
    }
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
