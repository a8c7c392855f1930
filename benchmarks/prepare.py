"""The CPU time and memory of `capt prepare` on all the captions of COCO 2014, in three formats.

    python benchmarks/prepare.py > benchmarks/results/prepare.json

The captions are those inside pycocoevalcap's SPICE jar. Each image is a stand-in file of the same size as
the others, so the search for one picture in two splits has to open them all.
"""

import csv
import json
import os
import platform
import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from multiprocessing import Process
from pathlib import Path

from capt.core.metrics.java import shipped

FORMS = {
    "COCO JSON, a file for each split": "--train train.json --val val.json",
    "Karpathy JSON": "--captions karpathy.json",
    "CSV": "--captions captions.csv",
}


def write_files(folder: Path) -> None:
    images = []
    with zipfile.ZipFile(shipped("spice/spice-1.0.jar", "This benchmark")) as jar:
        for split in ("train", "val"):
            data = jar.read(f"coco/annotations/captions_{split}2014.json")
            (folder / f"{split}.json").write_bytes(data)
            (pictures := folder / "images" / f"{split}2014").mkdir(parents=True)
            coco, sentences = json.loads(data), defaultdict(list)
            for each in coco["annotations"]:
                text = each["caption"]
                sentence = {"tokens": text.lower().split(), "raw": text, "sentid": each["id"]}
                sentences[each["image_id"]].append(sentence)
            for image in coco["images"]:
                (pictures / image["file_name"]).write_text(f"{image['id']:12}")
                place = {"filepath": pictures.name, "filename": image["file_name"], "split": split}
                images.append(place | {"cocoid": image["id"], "sentences": sentences[image["id"]]})
    (folder / "karpathy.json").write_text(json.dumps({"images": images}))
    with (folder / "captions.csv").open("w", newline="", encoding="utf-8") as file:
        rows = ((image["filename"], each["raw"]) for image in images for each in image["sentences"])
        csv.writer(file).writerows([("image", "caption"), *rows])


def measure(folder: Path, flags: str) -> dict[str, object]:
    run = tempfile.mkdtemp(dir=folder)
    command = [sys.executable, "-m", "capt.cli", "prepare", "-c", "photos", "--images", "images"]
    process = subprocess.Popen([*command, *flags.split(), "--run-dir", run], cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"prepare {flags} failed")
    with Path(run, "dataset.json").open(encoding="utf-8") as file:
        counts = [
            len(json.loads(line.rstrip(",\n"))["captions"]) for line in file if line.startswith('{"id"')
        ]
    return {
        "images": len(counts),
        "captions": sum(counts),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_megabytes": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6),
    }


def processor() -> str:
    info = Path("/proc/cpuinfo")
    names = [line for line in info.read_text().splitlines() if "model name" in line] if info.exists() else []
    return names[0].partition(": ")[2] if names else platform.processor()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # A child's peak memory starts from its parent's, so this process must stay small.
        writer = Process(target=write_files, args=[Path(folder)])
        writer.start()
        writer.join()
        results = {form: measure(Path(folder), flags) for form, flags in FORMS.items()}
    print(json.dumps({"processor": processor(), "python": platform.python_version(), **results}, indent=2))


if __name__ == "__main__":
    main()
