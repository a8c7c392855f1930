"""Real publishers' figures, one or two of each kind, held to their tables by the collection's own judge."""

import json
import subprocess
import sys

import pytest

from capt.artifacts.caption_rows import as_json
from capt.stages.read_charts import ChartCaptioner

WITH_TABLES = ["pew-1366", "pew-2070", "pew-1201", "pewweb-m4", "swd-0932", "synth-10243", "pmc-3237603"]
WITH_KINDS = {
    "arxiv-9": ["line"] * 4,
    "arxiv-30": ["scatter"],
    "arxiv-48": ["heat_map"],
    "arxiv-58": ["histogram"],
    "pmc-3497959": ["box"],
    "other-bga-20": [],
}


@pytest.fixture
def folder(shared):
    return shared / "data/wild-charts"


def rows_of(folder, names):
    return ChartCaptioner(workers=1).caption(next(folder.glob(f"{name}.[pj][np]g")) for name in names)


@pytest.mark.slow
def test_their_tables_are_recovered_and_nothing_false_is_claimed(folder, tmp_path):
    labels = json.loads((folder / "labels.json").read_text())
    (tmp_path / "labels.json").write_text(json.dumps({name: labels[name] for name in WITH_TABLES}))
    for name in WITH_TABLES:
        (tmp_path / f"{name}.csv").symlink_to(folder / f"{name}.csv")
    (rows := tmp_path / "rows.jsonl").write_text("\n".join(map(as_json, rows_of(folder, WITH_TABLES))))
    judged = subprocess.check_output([sys.executable, folder / "judge.py", tmp_path, rows], text=True)
    figures = json.loads(judged.splitlines()[-1])
    assert (figures["claimed"], figures["true"]) == (1, 1) and figures["recall"] >= 0.9


@pytest.mark.slow
def test_their_panels_and_kinds_are_told_and_a_map_has_none(folder):
    rows = rows_of(folder, WITH_KINDS)
    kinds = [[panel.chart_type.removeprefix("dot_") for panel in row.panels] for row in rows]
    assert kinds == list(WITH_KINDS.values())
