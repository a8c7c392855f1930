"""F1 of capt's triples, and of the parser inside SPICE, against FACTUAL's scene graphs (Li et al. 2023).

    python benchmarks/triples.py FOLDER [--model-dir DIR] > benchmarks/results/triples.json

Attributes and counts are left out. A triple is right when the lemmas of both head nouns and the whole
predicate match. Counts are pooled over the captions. SPICE's rows need Java and `capt fetch spice`.
"""

import argparse
import csv
import json
import re
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path

from capt.core.metrics.java import TIME_LIMIT
from capt.core.metrics.spice import scene_tuples, spice_class_path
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


def by_spice(captions: Sequence[str]) -> list[Relations]:
    """It parses far better with a full stop. It joins the names of one thing with a slash."""
    sentences = [f"{caption.rstrip(' .')} ." for caption in captions]
    found = scene_tuples(sentences, spice_class_path(None), TIME_LIMIT)
    return [
        comparable([part.partition("/")[0] for part in fact] for fact in facts if len(fact) == 3)
        for facts in found
    ]


def in_factuals_terms(triples: Relations) -> Relations:
    """`leg of man` is `man have leg` there, and `window surround by curtain` is active."""

    def turned(subject: str, predicate: str, thing: str) -> tuple[str, str, str]:
        if predicate == "of":
            return thing, "have", subject
        verb, _, rest = predicate.partition(" ")
        return (thing, verb, subject) if rest == "by" else (subject, predicate, thing)

    return {turned(*triple) for triple in triples}


def scores(found: list[Relations], true: list[Relations]) -> dict[str, float]:
    right = sum(len(ours & theirs) for ours, theirs in zip(found, true, strict=True))
    found_count, true_count = sum(map(len, found)), sum(map(len, true))
    return {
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
    flags.add_argument("--no-spice", action="store_true")
    args = flags.parse_args()

    with (args.folder / args.file).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    captions, true = [row["caption"] for row in rows], [annotated(row["scene_graph"]) for row in rows]
    parser = StanzaParser(builtin_lexicon(), args.model_dir, args.package, "cpu")
    found = {"stanza": [comparable(parse.triples) for parse in parser.parse(captions)]}
    if not args.no_spice:
        found["spice"] = by_spice(captions)
        found["spice, in FACTUAL's terms"] = list(map(in_factuals_terms, found["spice"]))
    result = {
        "file": args.file,
        "stanza": metadata.version("stanza"),
        "models": [f"{path.parent.name}/{path.stem}" for path in model_files(args.model_dir, args.package)],
        "captions": len(true),
        "triples": sum(map(len, true)),
        "parsers": {name: scores(triples, true) for name, triples in found.items()},
    }
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
