"""Scores an untuned model's captions under several prompts, on a run's validation split.

    python benchmarks/prompts.py RUN_DIR [--images 200] [--beam 3] PROMPT...

The run must hold that model's image tokens. Each prompt gives a line of JSON.
"""

import argparse
import json
from pathlib import Path
from statistics import mean

import regex

from capt.core.allocator import keep_freed_memory
from capt.core.hardware import choose_hardware
from capt.core.metrics import cider_d
from capt.core.prefetch import batched
from capt.core.pretrained.names import base_of
from capt.stages.engine.selection import trainable
from capt.stages.families.base import ImageInputs
from capt.stages.trained.in_place import workspace_of
from capt.stages.trained.predictor import Predictor
from capt.stages.workspace import Workspace

SENTENCE = regex.compile(r"\p{Lu}\S*( \S+){2,}[.!?][\"')]?")
"""A capital, three words or more, and a full stop."""
OPENING = regex.compile(r"(An?|The|There|This|Two|Three|Four|Five|Six|Several|Some|People|Children)\b")
"""Headlines, such as "Dog in water.", mostly begin otherwise."""


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    flags.add_argument("run", type=Path)
    flags.add_argument("prompts", nargs="+")
    flags.add_argument("--images", type=int, default=200)
    flags.add_argument("--beam", type=int, default=1)
    flags.add_argument("--length-penalty", type=float, default=0.0)
    flags.add_argument("--max-length", type=int, default=40)
    args = flags.parse_args()
    keep_freed_memory()
    run, hardware = Workspace.open(run_dir=args.run), choose_hardware("auto", "auto")
    entries, features = trainable(run, "val")[: args.images], run.features()
    for prompt in args.prompts:
        chosen = {"decode.prompt": prompt, "decode.max_length": args.max_length}
        given = workspace_of([base_of(features.source["features.encoder"])], chosen)
        predictor, captions = Predictor.load(given.captioners(), hardware, given.settings), []
        for batch in batched(entries, 50):
            images = predictor.collate([ImageInputs(features[entry.name]) for entry in batch])
            found = predictor.search(images, args.beam, args.length_penalty)
            captions += [predictor.tokenizer.decode(own[0].words) for own in found]
        row = {"prompt": prompt} | {key: vars(args)[key] for key in ("images", "beam", "length_penalty")}
        row["CIDEr"] = round(cider_d(captions, [entry.captions for entry in entries]), 4)
        row["words"] = round(mean(len(caption.split()) for caption in captions), 1)
        row["sentences"] = round(mean(bool(SENTENCE.fullmatch(caption)) for caption in captions), 3)
        row["no_headline"] = round(mean(bool(OPENING.match(caption)) for caption in captions), 3)
        print(json.dumps(row | {"examples": captions[:3]}), flush=True)


if __name__ == "__main__":
    main()
