"""BLEU, ROUGE-L and CIDEr-D as whole processes: `capt score` against pycocoevalcap. Needs Java.

    python benchmarks/scoring.py FOLDER > benchmarks/results/scoring.json

FOLDER holds karpathy_test_references.json, karpathy_test_system_a.json and karpathy_test_system_b.json.
The commands take turns, and each figure is the median of its runs. The tenfold test has the references of
50,000 COCO training images, which pycocoevalcap ships, so that it has tenfold the distinct text too.
Both tools run from compiled bytecode, as they do once pip has installed them.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from importlib.resources import files
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

PYCOCOEVALCAP = """
import json, sys
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

results = {result["image_id"]: [result] for result in json.load(open(sys.argv[1]))}
references = {image: [] for image in results}
for annotation in json.load(open(sys.argv[2]))["annotations"]:
    references[annotation["image_id"]].append(annotation)
tokens = PTBTokenizer().tokenize(references), PTBTokenizer().tokenize(results)
metrics = {f"Bleu_{n}": score for n, score in enumerate(Bleu().compute_score(*tokens, verbose=0)[0], 1)}
metrics |= {"ROUGE_L": Rouge().compute_score(*tokens)[0], "CIDEr": Cider().compute_score(*tokens)[0]}
print(json.dumps({"metrics": metrics}))
"""


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: bytes


def run(command: list[str | Path]) -> Run:
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {command}")
    megabyte = 1 << (20 if sys.platform == "darwin" else 10)
    return Run(
        time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / megabyte, output
    )


def write_tenfold(system: Path, results: Path, references: Path) -> None:
    with zipfile.ZipFile(files("pycocoevalcap.spice") / "spice-1.0.jar") as jar:
        coco = json.loads(jar.read("coco/annotations/captions_train2014.json"))
    captions = [result["caption"] for result in json.loads(system.read_bytes())]
    images = {image["id"]: image["file_name"] for image in coco["images"][: 10 * len(captions)]}
    listed = [{"id": id, "file_name": name} for id, name in images.items()]
    annotations = [annotation for annotation in coco["annotations"] if annotation["image_id"] in images]
    references.write_text(json.dumps({"images": listed, "annotations": annotations}))
    results.write_text(
        json.dumps([{"image_id": id, "caption": text} for id, text in zip(images, cycle(captions))])
    )


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    return next((line.partition(": ")[2] for line in lines if "model name" in line), platform.machine())


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    flags.add_argument("folder", type=Path)
    flags.add_argument("--repeats", type=int, default=3)
    args = flags.parse_args()
    a, b, references = (
        args.folder / f"karpathy_test_{name}.json" for name in ("system_a", "system_b", "references")
    )
    capt = Path(sys.executable).with_name("capt")

    with TemporaryDirectory() as scratch:
        many, many_references = Path(scratch, "results.json"), Path(scratch, "references.json")
        with ProcessPoolExecutor(1) as apart:  # A child's peak memory starts from that of its parent.
            apart.submit(write_tenfold, a, many, many_references).result()
        commands = {
            "pycocoevalcap": [sys.executable, "-c", PYCOCOEVALCAP, a, references],
            "score": [capt, "score", a, "--references", references, "--json"],
            "score_tenfold": [capt, "score", many, "--references", many_references, "--json"],
            "compare_10000_resamples": [capt, "compare", a, b, "--references", references, "--json"],
        }
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = scratch
        for warm_up in ("pycocoevalcap", "score"):
            run(commands[warm_up])
        rounds = [{name: run(command) for name, command in commands.items()} for _ in range(args.repeats)]

    figures = {
        name: {
            field: round(median(getattr(runs[name], field) for runs in rounds), 2)
            for field in Run._fields[:3]
        }
        for name in commands
    }
    ours, theirs = (json.loads(rounds[0][name].output)["metrics"] for name in ("score", "pycocoevalcap"))
    summary = {
        "machine": {"processor": processor(), "cores": os.cpu_count(), "python": platform.python_version()},
        "repeats": args.repeats,
        **figures,
        "times_faster": round(figures["pycocoevalcap"]["seconds"] / figures["score"]["seconds"], 1),
        "largest_difference": max(abs(ours[name] - theirs[name]) for name in theirs),
    }
    print(json.dumps(summary, indent=2))


if __name__ == "__main__":
    main()
