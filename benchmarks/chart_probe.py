"""What a linear read-out can tell from a run's chart features, with no captioner in the way.

    python benchmarks/chart_probe.py RUN_DIR > benchmarks/results/chart_probe.json

Ridge regression from the mean cell to a score for each label, fitted on the training charts and measured
on the validation charts. It bounds nothing, but it shows what lies on the surface of the features.
"""

import json
import sys

import numpy as np

from capt.stages.workspace import Workspace

PENALTY = 1000.0


def main(run_dir: str) -> None:
    workspace = Workspace.open(run_dir=run_dir)
    features, train, val = workspace.features(), workspace.entries("train"), workspace.entries("val")
    names = sorted({label for entry in train for label in entry.labels})

    def means(entries):
        return np.stack([features[entry.name].features.mean(0, dtype=np.float32) for entry in entries])

    def marked(entries, chosen):
        return np.array([[name in own for name in names] for own in map(chosen, entries)], np.float32)

    fitted, tried = means(train), means(val)
    centre, spread = fitted.mean(0), fitted.std(0) + 1e-3
    fitted, tried = (fitted - centre) / spread, (tried - centre) / spread
    gram = fitted.T @ fitted + PENALTY * np.eye(fitted.shape[1], dtype=np.float32)

    def predicted(targets):
        return tried @ np.linalg.solve(gram, fitted.T @ (targets - targets.mean(0)))

    present, shown = marked(train, lambda entry: entry.labels), marked(val, lambda entry: entry.labels)
    ranks = (-predicted(present)).argsort(1).argsort(1)
    counts = shown.sum(1, keepdims=True)
    found = {
        "labels among the top n": float(((ranks < counts) * shown).sum() / shown.sum()),
        "labels by chance": float((counts**2).sum() / len(names) / counts.sum()),
    }
    for relation in ("maximum", "minimum", "max_area", "smoothest"):

        def holders(entry, relation=relation):
            return [fact.subject for fact in entry.facts if fact.relation == relation]

        known, truth = marked(train, holders), marked(val, holders)
        expected = present * known.sum(1, keepdims=True) / present.sum(1, keepdims=True)
        choice = np.where(shown > 0, predicted(known - expected), -np.inf).argmax(1)
        asked = truth.any(1)
        found[relation] = {
            "charts": int(asked.sum()),
            "true": float(truth[np.arange(len(val)), choice][asked].mean()),
            "chance": float((truth.sum(1) / shown.sum(1))[asked].mean()),
        }
    print(json.dumps(found, indent=2))


if __name__ == "__main__":
    main(sys.argv[1])
