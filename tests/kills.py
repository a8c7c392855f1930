"""Kills every stage with SIGKILL at seeded moments, starts it again, and compares with an unbroken run.

    python tests/kills.py --rounds 2 --every-rename > benchmarks/results/kills.json

A moment is the n-th line of capt that a command executes in one zone: its work, a save, or a lock. So no
kill is spent on Python's start-up, a short save is hit as often as long work, and a failure can be repeated.

`--every-rename` also kills each command once after each file that it puts in place or removes, which
leaves every state of the run directory that a kill can leave.

Each command is forked from this process, which has done the slow imports and nothing else with torch.
"""

import argparse
import gc
import io
import json
import os
import random
import shutil
import signal
import sys
import tempfile
import threading
import traceback
from collections import Counter
from contextlib import chdir, redirect_stdout
from importlib import import_module
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from capt.artifacts.checkpoints import CAPTIONER, DETECTOR, STATE, open_captioner, open_detector
from capt.artifacts.features import FEATURES
from capt.artifacts.graphs import GRAPHS
from capt.artifacts.pictures import is_whole
from capt.artifacts.storage import hdf5, parts
from capt.artifacts.storage.guard import previous
from capt.cli.main import main
from capt.stages.engine import sharding
from capt.stages.pipeline import stages as declared

SETTINGS = """
name = "tiny"
device = "cpu"
workers = 1
features = {boxes = "dataset", encoder = "pixels", encoder_size = 32, pool = 2, batch_size = 4}
triples = {parser = "patterns"}
mil = {epochs = 2, name_epochs = 1, batch_size = 8, width = 8, save_minutes = 0}
graphs = {edges = 2}
model = {width = 16, bottom_width = 8, embedding_width = 8, attention_width = 8, min_count = 1}
xe = {epochs = 2, batch_size = 8, learning_rate = 0.02, scheduled_sampling = 0.2, save_minutes = 0}
scst = {epochs = 2, batch_size = 8, samples = 2, save_minutes = 0}
decode = {batch_size = 1}
"""
DRAWN = 'synthesize = {kind = "scenes", count = 30}\n'
PREPARED = 'data = {captions = "../scenes/dataset.json", images = "../scenes/images"}\n'

RUN = Path("runs/tiny")
OUTPUTS = {
    "synthesize": "dataset.json",
    "prepare": "dataset.json",
    "extract-features": "features.h5",
    "parse-triples": "triples.json",
    "train-mil-detector": "mil.h5",
    "build-graphs": "graphs.h5",
    "train-xe": "xe.h5",
    "train-scst": "scst.h5",
    "decode": "captions.json",
    "score": "scores.json",
}
ZONES = ("work", "save", "work", "save", "lock")
SOURCE = str(Path(hdf5.__file__).parents[2])
SAVING = {"atomic", "discard", "_temporary", "_sync", "_keep", "_put", "write", "write_entries", "write_text"}


class Scenario(NamedTuple):
    name: str
    recipe: str
    commands: list[str]
    earlier: str = ""
    """The recipe of a finished run that the commands replace."""


def scenarios():
    stages = list(OUTPUTS)[2:]
    shards = [
        f"{stage} {flag}".strip()
        for stage in ["prepare", *stages]
        for flag in (["--shard 1/2", "--shard 0/2"] if declared()[stage].sharding else [""])
    ]
    forced = [f"{stage} --force" for stage in stages if stage != "parse-triples"]
    earlier = SETTINGS.replace("pool = 2", "pool = 3") + DRAWN
    return [
        Scenario("plain", SETTINGS + DRAWN, ["synthesize", *stages]),
        Scenario("shards", SETTINGS.replace('"dataset"', '"grid", grid = 2') + PREPARED, shards),
        Scenario("forced", f"seed = 7{SETTINGS}{DRAWN}", forced, earlier=earlier),
    ]


class Tracer:
    """Counts the lines that a command executes in each zone, and kills it at the chosen one."""

    def __init__(self, moment, report):
        self.moment, self.report, self.counts, self.working = moment, report, Counter(), False

    def __call__(self, frame, *_):
        file, function = frame.f_code.co_filename.removeprefix(SOURCE), frame.f_code.co_name
        self.working |= function == "measured"
        if file == "/artifacts/storage/lease.py" and function not in ("beat", "partial_name", "remove"):
            zone = "lock"
        elif file.startswith("/artifacts/") and function in SAVING:
            zone = "save"
        elif file.startswith(("/core/", "/stages/")) and self.working:
            zone = "work"
        else:
            return None

        def traced(frame, event, _):
            if event == "line":
                self._count(zone, frame)
            elif event == "return" and function in ("_put", "discard"):
                self._count("rename", frame)
            return traced

        return traced

    def _count(self, zone, frame):
        self.counts[zone] += 1
        if (zone, self.counts[zone]) == self.moment:
            saving = frame.f_locals.get("path") if zone in ("save", "rename") else None
            at = f"{frame.f_code.co_filename.removeprefix(SOURCE)[1:]}:{frame.f_code.co_name}"
            self.report.write_text(json.dumps({"zone": zone, "at": at, "file": saving and saving.name}))
            os.kill(os.getpid(), signal.SIGKILL)


def start(command, moment=None):
    """→ whether it was killed, what it said, and where it was killed or else how many lines it executed"""
    said, report = Path("../said.txt"), Path("../report.json")
    if not (child := os.fork()):
        code = 1
        gc.freeze()  # or the first collection would copy every page of the parent
        try:
            with said.open("w") as file:
                for stream in (1, 2):
                    os.dup2(file.fileno(), stream)
            tracer = Tracer(moment, report)
            if moment:
                threading.settrace(tracer)
                sys.settrace(tracer)
            code = main(command.split())
            sys.settrace(None)
            report.write_text(json.dumps(tracer.counts))
        except BaseException:
            traceback.print_exc()
        finally:
            sys.stderr.flush()
            os._exit(code)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL), f"`capt {command}` ended with {code}: {said.read_text()}"
    return code != 0, said.read_text(), json.loads(report.read_text())


def whole(path):
    """What a file holds, less its times. It raises unless the file is whole."""
    if path.suffix == ".png":
        assert is_whole(path), path
    elif path.suffix == ".json":
        json.loads(path.read_text())
    elif path.suffix == ".jsonl":
        rows = [json.loads(line) for line in path.read_text().splitlines()]
        return [row | {"time": None} if isinstance(row, dict) else row for row in rows]
    elif path.suffix == ".h5":
        return _whole_hdf5(path)
    return path.read_bytes()


def _whole_hdf5(path):
    formats = [FEATURES, GRAPHS, *map(parts.part_format, (FEATURES, GRAPHS)), DETECTOR, CAPTIONER, STATE]
    format = {format.name: format for format in formats}[hdf5.format_name(path)]
    if format in (FEATURES, GRAPHS):  # How the images fall into parts is no part of the artifact.
        reader = parts.PartReader(path, format)
        return reader.record, {id: _bits(reader.arrays(id)) for id in reader.rows}
    if format in (DETECTOR, CAPTIONER):
        model = (open_detector if format == DETECTOR else open_captioner)(path)
        return model.record, model.card.history, _bits(model.weights())
    record, about, arrays = (hdf5.read if format == STATE else hdf5.read_unchecked)(path, format)
    return record, about, _bits(arrays)


def _bits(arrays):
    return {name: array.tobytes() for name, array in arrays.items()}


class Files:
    """All that lie under a final name. One that has not changed is not read again."""

    def __init__(self):
        self._read = {}

    def __call__(self):
        found = {}
        for path in RUN.rglob("*"):
            if path.is_file() and not any(part.endswith((".lock", ".partial")) for part in path.parts):
                key = path, path.read_bytes()
                if key not in self._read or path.name in ("features.h5", "graphs.h5"):
                    self._read[key] = whole(path)
                found[str(path.relative_to(RUN))] = self._read[key]
        return found


def results(files):
    """Artifacts, pictures, training states and logs, without caches and what was kept of an earlier run."""
    incidental = (".parts/", ".shards/", ".previous.", "tfevents", "usage", "hashes", "run.json", "report")
    return {name: held for name, held in files.items() if not any(word in name for word in incidental)}


def fresh_stages():
    with redirect_stdout(io.StringIO()) as out:
        assert main(["status", "--json"]) == 0
    states = {stage["name"]: stage["state"] for stage in json.loads(out.getvalue())["stages"]}
    assert set(states.values()) <= {"fresh", "missing", "stale"}, states
    return {name for name, state in states.items() if state == "fresh"}


class Trial:
    """A scenario, and what it gives when nothing breaks it."""

    def __init__(self, scenario, folder):
        self.scenario, self.files = scenario, Files()
        self._start, self._project = folder / scenario.name, folder / "project"
        self._project.mkdir(exist_ok=True)
        with chdir(self._project):
            shutil.rmtree(RUN, ignore_errors=True)
            RUN.mkdir(parents=True)
            if scenario.earlier:
                Path("pipeline.toml").write_text(scenario.earlier)
                start("run decode")
            Path("pipeline.toml").write_text(scenario.recipe)
            self.earlier = self.files()
            shutil.copytree(RUN, self._start)
            self.lines = {command: start(command, ("nowhere", 0))[2] for command in scenario.commands}
            self.expected = results(self.files())

    def at_random(self, draws, zones):
        """Yields where each kill landed. A command's second meets it going on, unless it ends sooner."""

        def moment(command, share):
            zone = next(zones)
            return zone, 1 + int(draws.random() * share * self.lines[command][zone])

        with chdir(self._project):
            _copy(self._start, RUN)
            for command in self.scenario.commands:
                yield from self._break(command, [moment(command, 1), moment(command, 1 / 3)])
            _check_equal(results(self.files()), self.expected)

    def after_every_rename(self):
        before = self._start.with_name("before")
        with chdir(self._project):
            _copy(self._start, RUN)
            for command in self.scenario.commands:
                _copy(RUN, before)
                start(command)
                expected = results(self.files())
                for number in range(1, 1 + self.lines[command]["rename"]):
                    _copy(before, RUN)
                    yield from self._break(command, [("rename", number)])
                    _check_equal(results(self.files()), expected)
            _check_equal(results(self.files()), self.expected)

    def _break(self, command, moments):
        stage, done, due = command.split()[0], fresh_stages(), None
        for moment in [*moments, None]:
            killed, said, place = start(command, moment)
            if not killed:
                break
            print(f"{self.scenario.name}: {command}: {moment} {place}", file=sys.stderr)
            yield {"scenario": self.scenario.name, "stage": stage, **place}
            due = stage not in self._check_truthful(done)
            command = command if due else command.removesuffix(" --force")
        assert "sign of life" not in said, said
        if due is not None and "--shard" not in command:
            assert (": wrote " in said) == due, f"status was wrong about {stage}: {said}"

    def _check_truthful(self, done):
        files, fresh = self.files(), fresh_stages()
        assert done <= fresh, f"{done - fresh} were fresh before the kill"
        for name in map(OUTPUTS.get, fresh):
            assert files[name] == self.expected[name], f"status calls {name} fresh"
        for name in {"mil.h5", "xe.h5", "scst.h5"} & self.earlier.keys():
            kept = files[name], files.get(previous(Path(name)).name)
            assert self.earlier[name] in kept, f"the earlier {name} is lost"
        return fresh


def _copy(source, target):
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target)


def _check_equal(found, expected):
    unequal = [name for name in found | expected if found.get(name) != expected.get(name)]
    assert not unequal, f"{unequal} differ from an unbroken run's"


def import_all():
    names = ["torch._dynamo", *(f"{stage.__module__}.work" for stage in declared().values())]
    names += ["capt.cli.stages", *(f"capt.cli.commands.{name}" for name in ("data", "pipeline", "scoring"))]
    if find_spec("tensorboard"):
        names += ["tensorboard.compat.proto.event_pb2", "tensorboard.summary.writer.record_writer"]
    for name in names:
        import_module(name)


def kill_all(asked, folder):
    parts._PART_BYTES, sharding._SAVE_ROWS = 0, 2  # so that 30 images are saved in many pieces
    draws, zones, kills = random.Random(asked.seed), cycle(ZONES), []
    (folder / "project").mkdir()
    with chdir(folder / "project"):
        start("synthesize scenes --count 30 --out ../scenes")
    for scenario in [each for each in scenarios() if each.name in asked.scenarios]:
        trial = Trial(scenario, folder)
        for _ in range(asked.rounds):
            kills += trial.at_random(draws, zones)
        if asked.every_rename:
            kills += trial.after_every_rename()
    return kills


def summary(kills):
    def tally(field, among=kills):
        return dict(Counter(kill[field] for kill in among if kill[field]).most_common())

    for kill in kills:  # Parts, rows and pictures are counted by their kind.
        name = kill["file"] or ""
        kill["file"] = f"*{Path(name).suffix}" if any(map(str.isdigit, Path(name).stem)) else name
    stages = {stage: tally("zone", [kill for kill in kills if kill["stage"] == stage]) for stage in OUTPUTS}
    tallies = {"zones": tally("zone"), "by_scenario": tally("scenario"), "stages": stages}
    at_random = sum(kill["zone"] != "rename" for kill in kills)
    return {
        "kills": len(kills),
        "at_random": at_random,
        **tallies,
        "saving": tally("file"),
        "functions": tally("at"),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=1, help="through each scenario")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--every-rename", action="store_true")
    names = [scenario.name for scenario in scenarios()]
    parser.add_argument("--scenarios", nargs="+", choices=names, default=names)
    asked = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"  # before torch is imported
    import_all()
    with tempfile.TemporaryDirectory() as temporary:
        found = summary(kill_all(asked, Path(temporary)))
    print(json.dumps(vars(asked) | {"cpu_seconds": round(sum(os.times()[:4]))} | found, indent=2))
