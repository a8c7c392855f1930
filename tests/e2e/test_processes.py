"""The commands under `srun` and `torchrun`."""

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from command_runner import Result
from gpus import NCCL_ERROR, fail_in_nccl
from launched import Mishap, capt, free_port, srun

pytestmark = pytest.mark.slow

# Without dropout, the number of processes changes nothing but rounding.
TRAIN = "train-xe --force --set model.dropout=0 --out {}.h5"


@pytest.fixture(autouse=True)
def _on_the_cpu(monkeypatch):
    """Each process would need a GPU of its own, and the runs of one process are compared with theirs."""
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr("torch.cuda.device_count", lambda: 0)


def logged(model):
    rows = [json.loads(line) for line in Path(f"logs/{model}.jsonl").read_text().splitlines()]
    return [value for row in rows for value in (row["training"] | row.get("validation", {})).values()]


def codes(tasks):
    return [task.code for task in tasks]


@pytest.mark.parametrize("rank", [0, 1])
def test_a_signal_to_one_process_stops_all_and_another_number_of_them_goes_on(trained, rank):
    trained.capt(TRAIN.format("unbroken"))
    leader, other = srun(2, capt, TRAIN.format("broken"), Mishap(rank, "_step", 2, signal.SIGUSR1))
    assert (leader.code, other) == (75, (75, ""))
    assert Result(75, "", leader.said).stopped_at == (1, 3)

    trained.capt(TRAIN.format("broken") + " --max-minutes 1e-9", code=75)
    leader, *others = srun(3, capt, TRAIN.format("broken") + " --set decode.batch_size=2")
    assert (leader.code, others) == (0, [(0, "")] * 2)
    assert Result(0, "", leader.said).resumed_after == (1, None)
    assert logged("broken") == pytest.approx(logged("unbroken"), rel=1e-3)


@pytest.mark.parametrize(("rank", "saved"), [(0, (1, None)), (1, (2, 1))])
def test_when_a_process_is_killed_the_others_fail_and_the_run_resumes_exactly(trained, rank, saved):
    assert codes(srun(3, capt, TRAIN.format("unbroken"))) == [0, 0, 0]
    tasks = srun(3, capt, TRAIN.format("broken"), Mishap(rank, "_step", 5, signal.SIGKILL))
    assert tasks.pop(rank).code == -signal.SIGKILL
    assert codes(tasks) == [1, 1]
    assert all("died" in task.said.splitlines()[-1] for task in tasks)

    assert Result(0, "", srun(3, capt, TRAIN.format("broken"))[0].said).resumed_after == saved
    assert logged("broken") == logged("unbroken")
    digests = [trained.facts(Path(f"{name}.h5").absolute())["digest"] for name in ("broken", "unbroken")]
    assert digests[0] == digests[1]


@pytest.mark.parametrize(
    ("command", "mishap", "code", "named"),
    [
        ("train-xe", None, 0, "xe.h5"),
        ("train-xe --seed 3", None, 2, "--force"),
        ("train-xe --seed {rank}", None, 2, "same command"),
        (
            "train-scst --force",
            Mishap(1, "_step", 2, RuntimeError("CUDA out of memory")),
            1,
            "scst.micro_batch",
        ),
        ("train-xe --force", Mishap(0, "_snapshot", 2, OSError(28, "No space left")), 1, "No space left"),
    ],
)
def test_the_leader_says_how_it_ended_and_all_exit_with_its_code(trained, command, mishap, code, named):
    leader, other = srun(2, capt, command, mishap)
    assert (leader.code, other) == (code, (code, ""))
    assert named in leader.said.splitlines()[-1]


@pytest.mark.parametrize("failing", [[0], [1], [0, 1]])
def test_an_error_of_nccl_is_reported_as_itself(tmp_path, monkeypatch, failing):
    monkeypatch.chdir(tmp_path)
    leader, other = srun(2, fail_in_nccl, failing)
    assert (leader.code, other) == (1, (1, ""))
    assert f"process {failing[0]}" in leader.said and "died" not in leader.said
    assert NCCL_ERROR.splitlines()[-1] in leader.said


def test_two_torchrun_nodes_train_the_demo(tmp_path):
    meeting = f"--nnodes 2 --master-addr 127.0.0.1 --master-port {free_port()}"
    small = "--set synthesize.count=60 --set mil.epochs=1 --set xe.epochs=1 --set scst.epochs=1"
    nodes = [
        subprocess.Popen(
            [
                *(sys.executable, "-m", "torch.distributed.run"),
                *f"{meeting} --node-rank {node} -m capt.cli run {small}".split(),
            ],
            cwd=tmp_path,
            env=os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for node in range(2)
    ]
    try:
        leader, other = (node.communicate(timeout=600)[0] for node in nodes)
    finally:
        for node in nodes:
            node.terminate()
    assert [node.returncode for node in nodes] == [0, 0], leader + other
    assert len(Result(0, "", leader).ran) == 9 and "2 processes" in leader
    assert "loss" not in other and "wrote" not in other
    assert json.loads((tmp_path / "runs/demo/scores.json").read_text())["images"] == 6
