"""How often capt's tokenizer agrees with the Java one that pycocoevalcap runs. Needs Java.

    python benchmarks/tokenizer.py Flickr8k.token.txt > benchmarks/results/tokenizer.json

The COCO 2014 captions are those inside pycocoevalcap's SPICE jar. Java reads real captions one after another,
as it does in pycocoevalcap. It looks ahead into the next line, so each generated one is followed by "A dog".
"""

import argparse
import json
import runpy
import zipfile
from pathlib import Path

from capt.artifacts.caption_formats.sources import read_captions
from capt.core.metrics import tokenize
from capt.core.metrics.java import TIME_LIMIT, shipped
from capt.core.metrics.original import tokenize_in_java

GENERATOR = Path(__file__).parents[1] / "tests/support" / "awkward_captions.py"


def coco_captions() -> list[str]:
    with zipfile.ZipFile(shipped("spice/spice-1.0.jar", "This benchmark")) as jar:
        files = [jar.read(f"coco/annotations/captions_{split}2014.json") for split in ("train", "val")]
    return [annotation["caption"] for file in files for annotation in json.loads(file)["annotations"]]


def agreement(captions: list[str], followed_by: tuple[str, ...] = ()) -> dict[str, object]:
    lines = [line for caption in captions for line in (caption, *followed_by)]
    theirs = tokenize_in_java(lines, TIME_LIMIT)[:: 1 + len(followed_by)]
    endings = [
        {"java": tokens.rpartition(" ")[2], "capt": tokenize(caption).rpartition(" ")[2]}
        for caption, tokens in zip(captions, theirs, strict=True)
        if tokenize(caption) != tokens
    ]
    share = round(1 - len(endings) / len(captions), 6)
    return {"captions": len(captions), "differing": len(endings), "agreement": share, "endings": endings[:20]}


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    flags.add_argument("flickr8k", type=Path)
    flickr = [caption for image in read_captions(flags.parse_args().flickr8k) for caption in image.captions]
    generated = runpy.run_path(str(GENERATOR))["awkward_captions"](100_000, seed=2)
    results = {
        "coco": agreement(coco_captions()),
        "flickr8k": agreement(flickr),
        "generated": agreement(generated, followed_by=("A dog",)),
    }
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
