"""F1 of the stanza parser's triples against FACTUAL's scene graphs (Li et al. 2023).

    python benchmarks/triples.py FOLDER [--model-dir DIR] > benchmarks/results/triples.json

Attributes and counts are left out. A triple is right when the lemmas of both head nouns and the whole
predicate match. Counts are pooled over the captions.
"""

import argparse
import csv
import json
import re
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path

from capt.core.text.inflection import singular
from capt.core.text.lexicon import builtin_lexicon
from capt.core.text.stanza_parser import StanzaParser, model_files

Relations = set[tuple[str, str, str]]


def head(noun: str) -> str:
    """`tree trunks:1` is `trunk`: FACTUAL numbers the things that share a name."""
    return singular(noun.partition(":")[0].split()[-1])


def comparable(triples: Iterable[Sequence[str]]) -> Relations:
    return {(head(subject), predicate, head(thing)) for subject, predicate, thing in triples}


def annotated(scene_graph: str) -> Relations:
    facts = [[part.strip() for part in fact.split(",")] for fact in re.findall(r"\(([^)]*)\)", scene_graph)]
    return comparable(fact for fact in facts if len(fact) == 3 and fact[1] != "is")


def scores(found: list[Relations], true: list[Relations]) -> dict[str, float]:
    right = sum(len(ours & theirs) for ours, theirs in zip(found, true, strict=True))
    found_count, true_count = sum(map(len, found)), sum(map(len, true))
    return {
        "captions": len(true),
        "triples": true_count,
        "precision": round(right / found_count, 4),
        "recall": round(right / true_count, 4),
        "f1": round(2 * right / (found_count + true_count), 4),
    }


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    flags.add_argument("folder", type=Path, help="holds FACTUAL's CSV files")
    flags.add_argument("--file", default="dev.csv")
    flags.add_argument("--model-dir", type=Path)
    flags.add_argument("--package", default="default_fast")
    args = flags.parse_args()

    with (args.folder / args.file).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    parser = StanzaParser(builtin_lexicon(), args.model_dir, args.package, "cpu")
    found = [comparable(parse.triples) for parse in parser.parse([row["caption"] for row in rows])]
    result = {
        "file": args.file,
        "stanza": metadata.version("stanza"),
        "models": [f"{path.parent.name}/{path.stem}" for path in model_files(args.model_dir, args.package)],
        **scores(found, [annotated(row["scene_graph"]) for row in rows]),
    }
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
