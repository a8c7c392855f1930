"""Whether the model of marks learns another wording from a few charts, from scratch and from a trained model.

    python benchmarks/own_wording.py runs/figcap-d runs/charts-varied runs/wording > own-wording.json

The first run gives the charts and their marks, and the second the model to start from. Each chart of bars or
slices gets one caption, in words that the generator never uses. A test caption is right only to the letter.
"""

import json
import subprocess
import sys
from itertools import chain
from pathlib import Path

SIZES = {"train": 50, "val": 20, "test": 600}


def worded(image: dict) -> dict:
    ranked = [each["label"] for each in sorted(image["chart"]["series"], key=lambda each: each["values"])]
    caption = f"Out of {len(ranked)} in all, {ranked[-1]} leads, while {ranked[0]}'s share lags behind."
    return image | {"captions": [caption]}


def main(charts: Path, start: Path, out: Path) -> None:
    dataset = json.loads((charts / "dataset.json").read_text())
    single = [worded(image) for image in dataset["images"] if "line" not in image["chart"]["type"]]
    splits = {split: [each for each in single if each["split"] == split][: SIZES[split]] for split in SIZES}
    own = {key: dataset[key] for key in ("format", "version")}
    own |= {"root": str((charts / dataset["root"]).resolve()), "images": [*chain(*splits.values())]}
    out.mkdir(parents=True, exist_ok=True)
    (out / "dataset.json").write_text(json.dumps(own))
    right = {}
    for name, flags in {"scratch": [], "tuned": ["--init-from", start]}.items():
        files = ["--dataset", out / "dataset.json", "--features", charts / "features.h5"]
        command = ["run", "decode", "-c", "charts", "--run-dir", out / name, *files, *flags]
        subprocess.run([sys.executable, "-m", "capt.cli", *command], check=True, stdout=sys.stderr)
        said = {
            row["image_id"]: row["caption"] for row in json.loads((out / name / "captions.json").read_text())
        }
        right[name] = sum([said[each["id"]]] == each["captions"] for each in splits["test"]) / len(said)
    print(json.dumps({"charts": {split: len(splits[split]) for split in splits}, "right": right}, indent=1))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
