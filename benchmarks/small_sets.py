"""Small sets drawn from a Karpathy file: five.json, one.json and thirty.json, as docs/results.md has them.

python benchmarks/small_sets.py dataset_coco.json

The file's own validation images become the test split, since 15 images would be a noisy yardstick.
"""

import json
import random
import sys
from pathlib import Path

SETS = {"five": (120, 5), "one": (120, 1), "thirty": (30, 1)}
"""Training images, and captions of each."""
VALIDATION = 15


def main(source: Path) -> None:
    document = json.loads(source.read_text())
    training = [image for image in document["images"] if image["split"] in ("train", "restval")]
    drawn = random.Random(0).sample(training, max(size for size, _ in SETS.values()) + VALIDATION)
    yardstick = [image | {"split": "test"} for image in document["images"] if image["split"] == "val"]
    for name, (size, captions) in SETS.items():
        images = [
            image | {"split": "train" if place < size else "val", "sentences": image["sentences"][:captions]}
            for place, image in enumerate(drawn[-size - VALIDATION :])
        ]
        Path(f"{name}.json").write_text(json.dumps(document | {"images": images + yardstick}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
