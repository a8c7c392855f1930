import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_every_stage_is_killed_and_the_run_ends_as_an_unbroken_one():
    """The checks are in the script, which needs a process that has not computed with torch."""
    script = Path(__file__).parents[1] / "kills.py"
    done = subprocess.run([sys.executable, script, "--scenarios", "plain"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert [stage for stage, kills in report["stages"].items() if not kills] == ["prepare"]
    assert report["zones"].keys() == {"work", "save", "lock"}
