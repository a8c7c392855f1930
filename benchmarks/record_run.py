"""A finished run's settings, training history, scores and costs, with no path of the machine.

python benchmarks/record_run.py RUN_DIR > benchmarks/results/NAME.json
"""

import json
import sys
from pathlib import Path

from capt.artifacts.scores import read_scores
from capt.artifacts.storage import hdf5
from capt.artifacts.triples import read_triples_record
from capt.stages.pipeline import artifacts


def main(run: Path) -> None:
    settings, histories = {}, {}
    if (run / "triples.json").exists():
        settings |= read_triples_record(run / "triples.json").settings
    for name in ("features", "mil", "graphs", "xe", "scst"):
        if (run / f"{name}.h5").exists():
            record, about = hdf5.read_head(run / f"{name}.h5", artifacts()[name].format)
            settings |= record.settings
            histories |= {name: about["history"]} if "history" in about else {}
    report, record = read_scores(run / "scores.json")
    document = {
        "settings": settings | record.settings,
        "epochs": histories,
        "test": {"metrics": report.metrics, "images": report.images, "signature": report.signature},
        "diagnostics": vars(report.diagnostics),
        "usage": [json.loads(line) for line in (run / "usage.jsonl").read_text().splitlines()],
    }
    print(json.dumps(document, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
