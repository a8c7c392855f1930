"""A sample of version 2 of `run.json`, of checkpoints, and of the record of `caption --out`."""

import json
import shutil
from pathlib import Path

from capt.stages.decode import decode
from capt.stages.runner import status
from capt.stages.workspace import Workspace

SAMPLE = Path(__file__).with_name("version-2") / "table"


def test_it_stays_fresh_decodes_alike_and_keeps_its_rows(tmp_path, monkeypatch, run_capt):
    monkeypatch.chdir(shutil.copytree(SAMPLE, tmp_path / "table"))
    workspace = Workspace.open(run_dir="runs/grid")
    assert {stage.state for stage in status(workspace)} == {"fresh"}
    captions = decode(workspace, force=True).path
    assert json.loads(captions.read_text()) == json.loads((SAMPLE / captions).read_text())
    run_capt("caption pictures --model model.h5 --out alt.tsv")
    assert Path("alt.tsv").read_bytes() == (SAMPLE / "alt.tsv").read_bytes()
