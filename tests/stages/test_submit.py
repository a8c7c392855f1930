"""`capt submit` against stand-ins for Slurm's commands. tests/e2e/slurm/ takes it through the real ones."""

import json
import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from capt.core.errors import StoppedEarly
from capt.core.training import loop
from capt.stages.pipeline import NAMES
from capt.stages.settings.slurm import seconds_in
from capt.stages.slurm.script import quoted
from capt.stages.train_mil_detector import work as train_mil_detector

pytestmark = pytest.mark.small_project

STAND_INS = {
    "sbatch": """
        id=$(( $(wc -l <"$FAKE/sbatch") + 101 ))
        [[ ${!#} = *${REFUSE:-nothing}.sbatch ]] && { echo "sbatch: error: Invalid partition" >&2; exit 1; }
        echo "${@:2:$#-2}" | tr -d '\\n' >>"$FAKE/sbatch"; echo >>"$FAKE/sbatch"
        printf '<job>%s|N/A|PENDING|Dependency<script>%s</job>\\n' $id "${!#}" >>"$FAKE/queue"
        [[ ${!#} = *${LOSE:-nothing}.sbatch ]] && { echo "sbatch: error: Socket timed out" >&2; exit 1; }
        [[ ${!#} = *${INTERRUPT:-nothing}.sbatch ]] && kill -INT $PPID
        echo "Your account has 5 hours left."; echo $id
    """,
    "squeue": 'cat "$FAKE/queue"',
    "scancel": 'echo "$@" >>"$FAKE/scancel"',
    "scontrol": 'echo "$@" >>"$FAKE/scontrol"',
    "sleep": 'echo "$@" >>"$FAKE/sleep"',
    "srun": 'while [[ $1 = --* ]]; do shift; done; exec "$@"',
    "python": """
        printf '%s\\0' "$PWD" "$@" >>"$FAKE/python"
        [[ ${!#} = stopped ]] && exit ${STUCK:-0}
        [[ $RECORD ]] && echo $RECORD >"$CAPT_EXIT_FILE"
        [[ $CANCEL ]] && kill -TERM $PPID
        exit ${CODE:-0}
    """,
}
TRAINERS = ["train-mil-detector", "train-xe", "train-scst"]
PLAIN = "--set model.graph=false --set model.tags=none --set scst.epochs=0"


class Slurm:
    def __init__(self, folder):
        self.folder = folder

    def calls(self, command):
        return (self.folder / command).read_text().splitlines()

    def forget(self):
        (self.folder / "queue").write_text("")

    def start(self, script, **environment):
        """Runs a job's file with the stand-in for Python."""
        environment = os.environ | {"SLURM_JOB_ID": "7"} | environment
        return subprocess.run(["bash", script], env=environment, cwd="/", check=False).returncode


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    (folder := tmp_path / "slurm").mkdir()
    (folder / "bin").mkdir()
    for name, text in STAND_INS.items():
        (folder / "bin" / name).write_text(f"#!/bin/bash\n{text}\n")
        (folder / "bin" / name).chmod(0o755)
        (folder / name).touch()
    (folder / "queue").touch()
    for name in [name for name in os.environ if name.startswith("SBATCH_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("FAKE", str(folder))
    monkeypatch.setenv("PATH", f"{folder / 'bin'}:{os.environ['PATH']}")
    return Slurm(folder)


def add_settings(text):
    with Path("pipeline.toml").open("a") as file:
        file.write(text)


def directives(script):
    lines = [line for line in Path(script).read_text().split("\n") if line.startswith("#SBATCH ")]
    return dict(shlex.split(line)[1].partition("=")[::2] for line in lines)


def names(result):
    return [line.split()[0] for line in result.out.splitlines()]


def run_jobs(project, folder):
    """One after another, as Slurm might."""
    for job in json.loads(Path(folder, "jobs.json").read_text())["jobs"]:
        shards = job["task"]["shards"]
        for flag in [f"--shard {index}/{shards}" for index in range(shards)] if shards > 1 else [""]:
            for step in ["share", "run"] if job["task"]["cell"] else ["run"]:
                project.capt(f"job {folder} {job['name']} {step} {flag}")


def test_time_limits_are_read_as_sbatch_reads_them():
    forms = {"90": 5400, "2:30": 150, "1:00:05": 3605, "2-3": 183600, "1-0:30": 88200, "1-0:0:1": 86401}
    assert {form: seconds_in(form) for form in forms} == forms


def test_a_dry_run_needs_no_slurm_and_gives_each_stage_what_it_can_use(new, monkeypatch):
    monkeypatch.setenv("PATH", "")
    add_settings(
        '[slurm]\ngpus = 4\nnodes = 2\nshards = 3\ncpus = 5\ntime = "8:00"\noptions = ["--qos=low"]\n'
        '[slurm.train-scst]\nlauncher = "torchrun"\ntime = "1-0"\noptions = ["--exclusive"]\n'
    )
    stages = names(new.capt("submit --dry-run"))
    assert stages == [name for name in NAMES if name != "synthesize"]
    asked = {name: directives(new.run / f"slurm/dry-run/{name}.sbatch") for name in stages}
    keys = ["--array", "--gres", "--nodes", "--ntasks-per-node", "--cpus-per-task", "--signal", "--exclusive"]
    assert {
        name: [asked[name].get(key) for key in keys] for name in ("prepare", "decode", *TRAINERS[1:])
    } == {
        "prepare": [None, None, "1", "1", "5", "USR1@120", None],
        "decode": ["0-2", "gpu:1", "1", "1", "5", "USR1@120", None],
        "train-xe": [None, "gpu:4", "2", "4", "5", "USR1@120", None],
        "train-scst": [None, "gpu:4", "2", "1", "20", "USR1@300", ""],
    }
    assert {each["--qos"] for each in asked.values()} == {"low"}
    assert not (new.run / "run.json").exists() and "job" not in new.states()
    new.fails("submit", "squeue", "PATH")


@pytest.mark.parametrize(
    ("common", "own", "requests"),
    [
        ([], ["--gres=scratch:10G"], ["--gres=gpu:2,scratch:10G"]),
        (["--gres=scratch:1,gpu:v100:2"], ["--gres=gpu:a100:2"], ["--gres=gpu:a100:2,scratch:1"]),
        ([], ["--gres=gpu:a100:1,gpu:v100:1"], ["--gres=gpu:a100:1,gpu:v100:1"]),
        ([], ["--gpus-per-node=a100:2"], ["--gpus-per-node=a100:2"]),
        (["--gres=scratch:1"], ["--gres=none"], []),
    ],
)
def test_a_job_has_one_request_for_gpus_and_loses_it_to_no_other_resource(new, common, own, requests):
    add_settings(f"[slurm]\ngpus = 2\noptions = {common}\n[slurm.train-xe]\noptions = {own}\n")
    new.capt("submit --dry-run")
    lines = (new.run / "slurm/dry-run/train-xe.sbatch").read_text().splitlines()
    assert [line.split()[1] for line in lines if line.startswith("#SBATCH --g")] == requests


@pytest.mark.parametrize("launcher", ["srun", "torchrun"])
def test_the_first_process_to_end_does_not_get_the_others_killed(new, launcher):
    new.capt(f"submit --dry-run --set slurm.nodes=2 --set slurm.launcher={launcher}")
    script = (new.run / "slurm/dry-run/train-xe.sbatch").read_text()
    assert " --kill-on-bad-exit=0 " in script
    assert "--shutdown-timeout" not in script  # torch 2.11 does not have it.


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("slurm.train_xe.gpus=1", "slurm.train-xe.gpus"),
        ("slurm.decode.time=4h", "slurm.decode.time"),
        ("slurm.train-xe.shards=2", "--shard"),
        ("slurm.decode.nodes=2", "decode"),
        ("slurm.options=--array=0-3", "slurm.shards"),
        ("slurm.time=5 --set slurm.warning=300", "warning"),
    ],
)
def test_a_wrong_request_is_explained(new, setting, named):
    new.fails(f"submit --dry-run --set {setting}", named)


def test_init_keeps_the_tables_of_stages(new):
    add_settings("[slurm.decode]\nshards = 2\n[slurm.train-xe]\ngpus = 8\n")
    new.capt("init pipeline.toml --out again.toml")
    assert new.capt("submit --dry-run -c again.toml").out == new.capt("submit --dry-run").out


def test_jobs_wait_for_what_they_read_and_no_more(new, slurm):
    new.capt(
        "submit --set slurm.prepare.options=--dependency=afterok:5 "
        "--set slurm.decode.options=--dependency=after:6"
    )
    waits = [call.removeprefix("--dependency=") for call in slurm.calls("sbatch")]
    assert waits == [
        "afterok:5",
        *["afterok:101"] * 2,
        "afterok:102:103",
        *(f"afterok:{id}" for id in (104, 105, 106)),
        "afterok:107,after:6",
        "afterok:108",
    ]


def test_settings_win_over_the_defaults_that_a_shell_has_for_sbatch(new, slurm, monkeypatch):
    monkeypatch.setenv("SBATCH_PARTITION", "short")
    new.capt("submit prepare --set slurm.partition=long --set slurm.options=--qos=high")
    assert {"--partition=long", "--requeue", "--qos=high"} < set(slurm.calls("sbatch")[0].split())


def test_only_what_is_out_of_date_is_submitted(trained):
    assert trained.capt("submit").up_to_date
    assert names(trained.capt("submit --dry-run --beam 2")) == ["decode", "score"]
    (trained.run / "graphs.h5").unlink()  # They may come out differently.
    assert names(trained.capt("submit train-scst --dry-run")) == ["build-graphs", "train-xe", "train-scst"]


def test_nothing_that_is_said_after_submission_reaches_the_jobs(trained, slurm):
    trained.capt("submit --beam 2 --split val --set slurm.decode.shards=2")
    trained.capt("decode --no-repeat 2")
    Path("pipeline.toml").write_text("[decode]\nlength_penalty = 2.0")
    run_jobs(trained, trained.run / "slurm/1")
    settings = trained.facts("scores-val.json")["settings"]
    assert (settings["decode.beam"], settings["decode.no_repeat"]) == (2, 0)
    assert settings["decode.length_penalty"] != 2
    assert json.loads((trained.run / "run.json").read_text())["overrides"]["decode.no_repeat"] == 2


def test_a_run_directory_that_is_given_as_the_model_is_frozen_too(trained, slurm):
    trained.capt(f"submit decode --run-dir runs/other --model {trained.run}")
    Path("pipeline.toml").write_text("This is no TOML.")
    run_jobs(trained, "runs/other/slurm/1")
    assert Path("runs/other/captions.json").read_text() == (trained.run / "captions.json").read_text()


def test_a_run_with_jobs_in_the_queue_is_refused(new, slurm):
    new.capt("submit extract-features")
    new.fails("submit", "scancel 101 102")
    new.capt("submit prepare --run-dir runs/other")
    queue = slurm.folder / "queue"
    queue.write_text(queue.read_text().replace("PENDING", "CANCELLED"))
    assert "slurm/2" in new.capt("submit prepare").err


@pytest.mark.parametrize(
    ("fault", "code", "cancelled"),
    [("REFUSE", 1, "102 101"), ("LOSE", 1, "103 102 101"), ("INTERRUPT", 75, "103 102 101")],
)
def test_a_submission_that_ends_half_way_leaves_no_job(new, slurm, monkeypatch, fault, code, cancelled):
    monkeypatch.setenv(fault, "parse-triples")
    assert f"{len(cancelled.split())} jobs" in new.capt("submit", code).err
    assert slurm.calls("scancel") == [cancelled]


def test_what_a_job_would_lack_is_told_before_any_is_submitted(new, slurm):
    stanza = "--set triples.parser=stanza --model-dir nowhere"
    new.fails(f"submit {stanza}", "capt fetch", "--no-check")
    new.fails("submit --captions lost.json", "lost.json")
    assert new.capt(f"submit {stanza} --dry-run").warned("nowhere")
    assert slurm.calls("sbatch") == []
    new.capt(f"submit extract-features {stanza}")
    slurm.forget()
    new.capt("submit --no-check")


def test_processes_that_would_share_a_gpu_are_refused_before_any_job_is_submitted(new, slurm):
    crowded = "--set slurm.gpus=2 --set slurm.processes=4"
    new.fails(f"submit {crowded}", "train-mil-detector", "slurm.gpus")
    new.fails("submit --set slurm.gpus=2 --device cuda:1", "device", "cuda:1")
    new.fails(f"sweep {PLAIN} --grid decode.beam=1,2 --submit {crowded}", "train-xe", "slurm.gpus")
    assert slurm.calls("sbatch") == []
    new.capt(f"submit {crowded} --device cpu")


def test_shards_of_another_number_are_refused_with_the_setting_that_goes_on_with_them(trained, slurm):
    trained.capt("decode --beam 2 --shard 0/2")
    trained.fails("submit --set slurm.shards=3", "slurm.decode.shards=2")
    trained.capt("submit --set slurm.shards=3 --set slurm.decode.shards=2")


def test_status_tells_of_jobs_from_slurm_and_then_from_their_notes(new, slurm):
    new.capt("submit parse-triples --set slurm.extract-features.shards=3")
    folder = new.run / "slurm/1"
    assert re.search(rf"101 +prepare +PENDING \(Dependency\) +{folder}/prepare.log", new.capt("status").out)
    slurm.forget()
    for name, text in {"prepare.exit": 0, "extract-features.0.exit": 1, "extract-features.1.log": ""}.items():
        (folder / name).write_text(f"{text}\n")
    told = new.capt("status --json").json
    assert [(job["id"], job["state"]) for job in told["jobs"]] == [
        ("101", "COMPLETED"),
        ("102_0", "FAILED"),
        ("102_1", "KILLED"),
        ("102_2", "CANCELLED"),
        ("103", "CANCELLED"),
    ]
    assert told["jobs"][3]["log"] == str(folder.resolve() / "extract-features.2.log")
    assert told["stages"][0] == {"name": "prepare", "state": "missing", "reasons": [], "needs_force": False}
    (slurm.folder / "bin/squeue").write_text("#!/bin/bash\nexit 1")
    assert "UNKNOWN" in new.capt("status").out
    new.fails("submit", "squeue", code=1)


@pytest.mark.parametrize(
    ("ending", "code", "requeued"),
    [
        ({}, 0, False),
        ({"RECORD": "75", "CODE": "1"}, 75, True),
        ({"RECORD": "75", "CODE": "0"}, 75, True),
        ({"RECORD": "1", "CODE": "75"}, 75, False),
        ({"CODE": "137"}, 137, False),
        ({"RECORD": "75", "CODE": "75", "CANCEL": "yes"}, 143, False),
        ({"RECORD": "75", "CODE": "75", "STUCK": "1"}, 1, False),
    ],
)
def test_a_job_is_requeued_only_for_a_stop_of_this_attempt(new, slurm, ending, code, requeued):
    new.capt("submit --dry-run --set slurm.python=python --set slurm.shards=2")
    notes = (new.run / "slurm/dry-run").resolve()
    (notes / "decode.1.stop").write_text("75\n")
    task = {"SLURM_ARRAY_JOB_ID": "7", "SLURM_ARRAY_TASK_ID": "1"}
    assert slurm.start(notes / "decode.sbatch", **task, **ending) == code
    assert slurm.calls("scontrol") == ["requeue 7_1"] * requeued
    assert (notes / "decode.1.exit").read_text() == f"{code}\n"


def test_a_job_that_slurm_will_not_requeue_is_stopped_and_has_not_failed(new, slurm):
    new.capt("submit prepare --set slurm.python=python")
    (slurm.folder / "bin/scontrol").write_text("#!/bin/bash\nexit 1")
    assert slurm.start(new.run.resolve() / "slurm/1/prepare.sbatch", RECORD="75", CODE="75") == 75
    assert slurm.calls("sleep") == ["0", "5", "20"]
    slurm.forget()
    assert "STOPPED" in new.capt("status").out


def test_a_failed_line_of_set_up_ends_the_job_and_is_named(new, slurm):
    new.capt("submit prepare --dry-run --set slurm.python=python --set slurm.setup=false")
    script = new.run / "slurm/dry-run/prepare.sbatch"
    done = subprocess.run(["bash", script], capture_output=True, text=True, check=False)
    assert done.returncode == 1 and done.stderr.endswith(" false\n")
    assert slurm.calls("python") == []


@pytest.mark.parametrize(
    "name", ["""a b'c"d $(touch x) `e` %j #f;g""", "line\nbreak\r\n#SBATCH --hold", "a\\b{c}"]
)
def test_any_path_reaches_the_job_as_it_is(new, slurm, name):
    new.capt(["submit", "prepare", "--run-dir", name, "--set", "slurm.python=python"])
    folder = Path(name, "slurm/1").resolve()
    assert slurm.start(folder / "prepare.sbatch") == 0
    heard = (slurm.folder / "python").read_bytes().decode().split("\0")
    assert heard == [str(Path.cwd()), "-m", "capt.cli", "job", str(folder), "prepare", "run", ""]
    asked = directives(folder / "prepare.sbatch")
    assert "--hold" not in asked and ("--output" in slurm.calls("sbatch")[0]) == ("\n" in name)
    if "\n" not in name:
        assert asked["--output"] == f"{folder}/prepare.log".replace("%", "%%").replace("\\", "\\\\")
    new.capt(["submit", "prepare", "--run-dir", name], code=2)


def test_bash_reads_a_quoted_word_back():
    word = "".join(map(chr, range(1, 128))) + "é\udcff"
    printed = subprocess.run(["bash", "-c", f"printf %s {quoted(word)}"], capture_output=True, check=True)
    assert printed.stdout == os.fsencode(word)


def test_the_first_process_to_end_badly_leaves_its_code(new, monkeypatch):
    monkeypatch.setenv("CAPT_EXIT_FILE", "ended")
    new.capt("status")
    assert not Path("ended").exists()
    with monkeypatch.context() as patch:
        patch.setattr("capt.stages.runner.status", lambda *_: signal.raise_signal(signal.SIGUSR1))
        # torchrun passes on the signal that Slurm has sent already.
        patch.setattr("capt.cli.main.tell", lambda _: signal.raise_signal(signal.SIGUSR1))
        new.capt("status", 75)
    new.capt("inspect nothing", 2)
    assert Path("ended").read_text() == "75\n"


def stop(*_, **__):
    raise StoppedEarly("Stopped.")


def test_a_forced_job_goes_on_after_any_stop_and_replaces_nothing_twice(trained, slurm, monkeypatch):
    change = "train-mil-detector --set mil.learning_rate=0.1"
    trained.fails(f"submit {change}", "--force")
    old = (trained.run / "mil.h5").read_bytes()
    trained.capt(f"submit {change} --force")
    job = f"job {trained.run}/slurm/1 train-mil-detector run"
    for place in ("fit", "save_model"):  # before it has saved anything, and when all is trained
        with monkeypatch.context() as patch:
            patch.setattr(train_mil_detector, place, stop)
            trained.capt(job, 75)
    assert trained.capt(job).resumed_after
    assert trained.capt(job).up_to_date
    assert (trained.run / "mil.previous.h5").read_bytes() == old
    trained.capt("train-mil-detector --learning-rate 0.2 --force")
    trained.fails(job, "mil.h5", "--force")


def test_a_job_that_gets_nowhere_is_not_requeued_for_ever(trained, slurm, monkeypatch):
    trained.capt("submit train-scst --set scst.epochs=4")
    job = f"job {trained.run}/slurm/1 train-scst"
    monkeypatch.setattr(loop.Trainer, "_end_epoch", stop_after(loop.Trainer._end_epoch))
    for _ in range(2):
        trained.capt(f"{job} stopped")
        trained.capt(f"{job} run", 75)
    trained.capt(f"{job} stopped")
    trained.capt(f"{job} stopped")
    trained.fails(f"{job} stopped", "slurm.train-scst.time", code=1)


def stop_after(method):
    return lambda *arguments: stop(method(*arguments))


def test_a_sweep_makes_what_its_cells_share_once(new, slurm):
    sweep = f"sweep {PLAIN} --grid xe.epochs=2,1 --grid decode.beam=1,2 --set slurm.extract-features.shards=2"
    new.capt(f"{sweep} --submit")
    jobs = new.capt("status --run-dir runs/sweep --json").json["jobs"]
    stages = [job["stage"] for job in jobs if not job["shard"]]
    assert stages == [
        "prepare",
        "extract-features",
        *["train-xe"] * 2,
        *["decode"] * 4,
        *["score"] * 4,
        "table",
    ]
    assert "epochs=1" in jobs[3]["name"] and slurm.calls("sbatch")[3].endswith("afterok:102,afterany:103")
    cell = "--run-dir runs/sweep/xe.epochs=1,decode.beam=2/seed-0"
    assert len(new.capt(f"status {cell} --json").json["jobs"]) == 2
    new.fails(f"submit {cell}", "13 jobs")

    recipe = Path("pipeline.toml").rename("away.toml")
    run_jobs(new, "runs/sweep/slurm/1")
    recipe.rename("pipeline.toml")
    usage = [
        json.loads(line)
        for file in Path("runs").rglob("usage.jsonl")
        for line in file.read_text().splitlines()
    ]
    assert sum(line["stage"] == "train-xe" for line in usage) == 2
    assert len({part.stat().st_ino for part in Path("runs").glob("sweep/*/*/features.parts/*-*.h5")}) == 2
    assert len(json.loads(Path("runs/sweep/table.json").read_text())["rows"]) == 4
    assert new.capt(f"{sweep} --submit").up_to_date
    more = new.capt(f"{sweep.replace('beam=1,2', 'beam=1,2,3')} --submit --dry-run")
    assert [name.rpartition(".")[2] for name in names(more)] == [*["decode"] * 2, *["score"] * 2, "table"]


def test_the_guides_settings_for_coco_give_the_jobs_that_it_says(new):
    guide = (Path(__file__).parents[2] / "docs/cluster.md").read_text()
    Path("pipeline.toml").unlink()
    new.capt("init coco")
    settings = Path("pipeline.toml").read_text().partition("\n[slurm]\n")[0]
    Path("pipeline.toml").write_text(f"{settings}\n{re.search('```toml(.*?)```', guide, re.DOTALL)[1]}")
    listed = new.capt("submit --dry-run --no-check").out
    assert len(listed.splitlines()) == 9 and listed.count("8 processes, 8 GPUs") == 3
    assert listed.count("8 shards, 1 GPU") == 3
