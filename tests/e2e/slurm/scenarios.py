"""Takes the demo through a real Slurm, as a user would, and checks what comes of it.

tests/e2e/slurm/cluster.sh .venv/bin/python tests/e2e/slurm/scenarios.py [--count 3000] [SCENARIO]...
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import chdir, suppress
from pathlib import Path

from capt.stages.settings.configuration import find_recipe

FOLDER = """it's 100%j "$HOME" #1"""
SLURM = """
[slurm]
time = "30:00"
cpus = 1
setup = ["export GREETING='hello there'", "echo $GREETING"]
options = ["--comment=a \\"b\\" #c"]
[slurm.extract-features]
shards = 2
"""
PATIENCE_SECONDS = 1500


def output(*command, code=0):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == code, f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout if code == 0 else done.stderr


def capt(command, code=0):
    return output(sys.executable, "-m", "capt.cli", *command.split(), code=code)


def wait_until(condition, pause):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"Nothing more happens:\n{output('squeue', '--long')}"
        time.sleep(pause)


def queue():
    return output("squeue", "--noheader")


def jobs(run):
    """By name, or by name and shard."""
    listed = json.loads(capt(f"status --run-dir {run} --json"))["jobs"]
    return {job["name"] + ("" if job["shard"] is None else f".{job['shard']}"): job for job in listed}


def log(job):
    return Path(job["log"]).read_text() if Path(job["log"]).exists() else ""


def ended(run, **otherwise):
    """Waits for the queue to empty. Every job has completed, unless it is named."""
    wait_until(lambda: not queue(), 1)
    found = jobs(run)
    for name, job in found.items():
        expected = otherwise.get(name.replace("-", "_"), "COMPLETED")
        assert job["state"] == expected, f"{name} is {job['state']}, not {expected}:\n{log(job)}"
    return found


def restarts(job):
    return int(re.search(r"Restarts=(\d+)", output("scontrol", "show", "job", job["id"]))[1])


def in_mid_training(job, *command):
    """Runs a command of Slurm's on the job, once its first epoch is over."""
    looks = iter(range(1, sys.maxsize))
    wait_until(lambda: "xe 1/" in log(job) or (next(looks) % 100 == 0 and not queue()), 0.02)
    assert "xe 1/" in log(job), f"Training never began:\n{jobs_and_logs()}"
    output(*command, job["id"])


def jobs_and_logs():
    return "\n".join(f"{path}:\n{path.read_text()}" for path in sorted(Path().glob("runs/*/slurm/*/*.log")))


def demo():
    """An array, frozen settings and a requeue, to the captions of an unbroken run."""
    recipe = Path("pipeline.toml").read_text()
    capt("submit")
    assert "in Slurm's queue" in capt("submit", code=2)
    submitted = jobs("runs/demo")
    Path("pipeline.toml").write_text("This is no TOML.")
    in_mid_training(submitted["train-xe"], "scancel", "--signal=USR1")  # as before the time limit
    wait_until(lambda: not queue(), 1)
    Path("pipeline.toml").write_text(recipe)

    found = ended("runs/demo")
    assert len(found) == 10 and {"extract-features.0", "extract-features.1"} < found.keys()
    assert {name: restarts(job) for name, job in found.items() if restarts(job)} == {"train-xe": 1}
    assert log(found["train-xe"]).count("hello there") == 2 and "Going on from" in log(found["train-xe"])
    assert 'Comment=a "b" #c' in output("scontrol", "show", "job", found["score"]["id"])
    assert capt("submit") == "" and Path("runs/demo/report.html").exists()

    capt("run decode --run-dir runs/unbroken")
    captions = json.loads(Path("runs/demo/captions.json").read_text())
    assert captions and captions == json.loads(Path("runs/unbroken/captions.json").read_text())
    for model in ("mil", "xe", "scst"):
        digests = {
            json.loads(capt(f"inspect runs/{run}/{model}.h5 --json"))["digest"]
            for run in ("demo", "unbroken")
        }
        assert len(digests) == 1, model


def failure():
    """Training that diverges is not requeued, and what waits for it is cancelled."""
    capt(f"submit {after_graphs('failure')} --set xe.learning_rate=1e30")
    found = ended(
        "runs/failure", train_xe="FAILED", train_scst="CANCELLED", decode="CANCELLED", score="CANCELLED"
    )
    assert "NaN" in log(found["train-xe"]) and restarts(found["train-xe"]) == 0


def cancel():
    """A job that its user cancels stays cancelled, though it may have saved."""
    capt(f"submit decode {after_graphs('cancel')} --set xe.epochs=1000")
    in_mid_training(jobs("runs/cancel")["train-xe"], "scancel")
    found = ended("runs/cancel", train_xe="CANCELLED", train_scst="CANCELLED", decode="CANCELLED")
    assert restarts(found["train-xe"]) == 0


def gres():
    """A job that asks for another resource too still gets its GPUs, which here are stand-ins."""
    flags = "--set slurm.train-xe.gpus=2 --set slurm.train-xe.options=--gres=scratch:3"
    capt(f"submit train-xe {after_graphs('gres')} {flags} --set xe.epochs=1")
    shown = output("scontrol", "show", "job", ended("runs/gres")["train-xe"]["id"])
    assert "gpu:2" in shown and "scratch:3" in shown, shown


def srun():
    """Two nodes train as tasks of srun, and go on after a requeue."""
    on_two_nodes("srun")


def torchrun():
    """The same under torchrun, which turns exit code 75 into 1."""
    on_two_nodes("torchrun")


def on_two_nodes(launcher):
    capt(f"submit train-xe {after_graphs(launcher)} --set slurm.nodes=2 --set slurm.launcher={launcher}")
    in_mid_training(jobs(f"runs/{launcher}")["train-xe"], "scancel", "--signal=USR1")
    job = ended(f"runs/{launcher}")["train-xe"]
    assert restarts(job) == 1 and "Going on from" in log(job) and "2 processes" in log(job), log(job)


def after_graphs(name):
    """The flags of a run that only has the captioners to train."""
    if not Path("runs/demo/graphs.h5").exists():
        capt("run build-graphs")
    files = ["dataset.json", "features.h5", "triples.json", "mil.h5", "graphs.h5"]
    return " ".join([f"--run-dir runs/{name}", *(f"--{Path(file).stem} runs/demo/{file}" for file in files)])


def sweep():
    """Two rows share their features and their model, and the last job writes the table."""
    small = "--set synthesize.count=40 --set model.graph=false --set model.tags=none --set scst.epochs=0"
    whole = "--set slurm.extract-features.shards=1"
    capt(f"sweep --submit --grid decode.beam=1,2 {small} --set xe.epochs=1 {whole}")
    stages = [job["stage"] for job in ended("runs/sweep").values()]
    assert stages == ["synthesize", "extract-features", "train-xe", *["decode"] * 2, *["score"] * 2, "table"]
    first, second = Path("runs/sweep").glob("*/seed-0/xe.h5")
    table = json.loads(Path("runs/sweep/table.json").read_text())
    assert first.samefile(second) and len(table["rows"]) == 2 and not table["unfinished"]


def passes(scenario):
    started, spent = time.monotonic(), cpu_seconds()
    try:
        scenario()
    except AssertionError:
        traceback.print_exc()
        output("scancel", "--me")
        wait_until(lambda: not queue(), 1)
        return False
    cost = f"{time.monotonic() - started:.0f} s, {cpu_seconds() - spent:.0f} s of CPU"
    print(f"{scenario.__name__}: ok ({cost}). {scenario.__doc__}", flush=True)
    return True


def cpu_seconds():
    """Of all the processes of this cluster, ended or not."""
    ticks = 0
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            ticks += sum(map(int, file.read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def main():
    scenarios = {each.__name__: each for each in (demo, failure, cancel, gres, srun, torchrun, sweep)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument(
        "names",
        metavar="SCENARIO",
        nargs="*",
        help=f"{', '.join(scenarios)}, or all. Default: the first two.",
    )
    parser.add_argument("--count", type=int, default=120, help="The demo's scenes. It has 3000 as it ships.")
    arguments = parser.parse_args()
    if "capt-slurm." not in os.environ.get("SLURM_CONF", ""):
        parser.error("start this through cluster.sh, so that it uses no cluster but its own")
    names = list(scenarios) if arguments.names == ["all"] else arguments.names or ["demo", "failure"]
    if unknown := set(names) - set(scenarios):
        parser.error(f"there is no scenario {unknown.pop()}")
    os.environ["OMP_NUM_THREADS"] = "1"  # as in the jobs
    with tempfile.TemporaryDirectory() as scratch:
        (project := Path(scratch, FOLDER)).mkdir()
        recipe = re.sub(r"count = \d+", f"count = {arguments.count}", find_recipe("demo").text)
        (project / "pipeline.toml").write_text(recipe + SLURM)
        with chdir(project):
            failed = [name for name in names if not passes(scenarios[name])]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
