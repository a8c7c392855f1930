"""The rows `busy_core`: `capt train-xe` on the demo, while another program keeps one core busy."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from .turns import Setup, Watch

DEMO = {"synthesize.count": 1000, "xe.epochs": 2}
WIDE = {"synthesize.count": 400, "xe.epochs": 1, "model.width": 512, "model.bottom_width": 512}
"""Too large a model to be given one thread in any case."""


def train_beside(sizes: dict[str, int], threads: dict[str, str], setup: Setup, watch: Watch) -> None:
    """`threads` are the only variables of OpenMP that it is given. Its log's rows give the time."""
    environment = {key: value for key, value in os.environ.items() if "OMP_" not in key} | threads
    with TemporaryDirectory() as run:

        def capt(*arguments: str) -> None:
            command = [
                sys.executable,
                "-m",
                "capt.cli",
                *arguments,
                "--run-dir",
                run,
                "--device",
                setup.device,
            ]
            subprocess.run(command, env=environment, check=True, stderr=subprocess.DEVNULL)

        chosen = sizes | {"mil.epochs": 1, "precision": setup.precision}
        capt("run", "build-graphs", "-c", "demo", *(f"--set={key}={value}" for key, value in chosen.items()))
        seconds, steps = 1.0, 1
        while watch.lap(steps, seconds=seconds):
            with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other:
                try:
                    capt("train-xe", "--force")
                finally:
                    other.kill()
            first, *_, last = map(json.loads, Path(run, "logs/xe.jsonl").read_text().splitlines())
            seconds, steps = last["time"] - first["time"], last["step"] - first["step"]
