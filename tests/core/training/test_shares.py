"""However a step is split, among processes or passes, its gradient is the same."""

import pytest
import torch
from launched import choose_a_gpu, srun
from objectives import OBJECTIVES, train_all, trained
from torch.testing import assert_close

from capt.core.errors import InputError
from capt.core.launch import Launch, first_host, launch


def assert_same(found, expected):
    gradients = [each for step in expected["steps"] for each in step.values() if each is not None]
    assert max(each.abs().max() for each in gradients) > 1e-2
    assert_close(found, expected, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("name", OBJECTIVES)
def test_accumulation_gives_the_gradients_of_whole_batches(name):
    assert_same(trained(name, micro_batch_size=2), trained(name))


@pytest.mark.slow
@pytest.mark.parametrize(("processes", "micro_batch_size"), [(2, None), (2, 1), (3, None)])
def test_several_processes_give_the_gradients_of_one(processes, micro_batch_size, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert srun(processes, train_all, micro_batch_size) == [(0, "")] * processes
    leader, *others = (torch.load(f"{rank}.pt") for rank in range(processes))
    for name in OBJECTIVES:
        assert_same(leader[name], trained(name))
    assert_close(others, [leader] * len(others), atol=0, rtol=0)


@pytest.mark.slow
def test_the_local_rank_picks_the_gpu_and_two_processes_may_not_share_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert srun(2, choose_a_gpu, 2) == [(0, "cuda:0 cuda:0 nccl\n"), (0, "cuda:1 cuda:1 nccl\n")]
    for code, said in srun(2, choose_a_gpu, 1):
        assert code == 2 and "2 processes need a GPU each, and have 1" in said


BATCH_SCRIPT = {"SLURM_JOB_ID": "41", "SLURM_PROCID": "0", "SLURM_LOCALID": "0", "SLURM_NTASKS": "8"}
STEP = BATCH_SCRIPT | {
    "SLURM_STEP_ID": "0",
    "SLURM_STEP_NUM_TASKS": "8",
    "SLURM_STEP_NODELIST": "gpu[07-08]",
    "SLURM_PROCID": "5",
    "SLURM_LOCALID": "1",
}
TORCHRUN = {"RANK": "3", "LOCAL_RANK": "0", "WORLD_SIZE": "4", "MASTER_ADDR": "head", "MASTER_PORT": "29500"}


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, None),
        (BATCH_SCRIPT, None),
        (STEP | {"SLURM_STEP_NUM_TASKS": "1", "SLURM_PROCID": "0"}, None),
        (STEP | {"SLURM_PTY_PORT": "40000"}, None),
        (STEP | {"WORLD_SIZE": "1"}, None),
        (STEP, Launch(5, 1, 8, "gpu07", 20041)),
        (STEP | {"MASTER_ADDR": "head", "MASTER_PORT": "7", "WORLD_SIZE": "8"}, Launch(5, 1, 8, "head", 7)),
        (TORCHRUN, Launch(3, 0, 4, "head", 29500)),
        (STEP | TORCHRUN, Launch(3, 0, 4, "head", 29500)),
        (STEP | TORCHRUN | {"RANK": "0", "WORLD_SIZE": "1"}, None),
    ],
)
def test_a_process_finds_its_place_in_the_environment(environment, expected):
    assert launch(environment) == expected


@pytest.mark.parametrize(("name", "value"), [("RANK", "4"), ("MASTER_ADDR", ""), ("MASTER_PORT", "http")])
def test_a_wrong_variable_is_named(name, value):
    with pytest.raises(InputError, match=name):
        launch(TORCHRUN | {name: value})


def test_the_first_host_of_a_slurm_node_list():
    lists = ["a", "a,b", "n[3,5-7],m1", "r[1-2]n[08-10].x,b[1-2]"]
    assert list(map(first_host, lists)) == ["a", "a", "n3", "r1n08.x"]
