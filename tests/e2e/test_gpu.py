"""What only a real GPU can show. Where there is one, the other tests of commands use it too."""

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from launched import free_port

from capt.core.models.layers.layout import sums_by
from capt.core.training.loop import Trainer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

SHORT = "--device cuda --set xe.epochs=2 --set xe.min_epoch_steps=1 --set scst.epochs=1"
SCENES = "--set synthesize.kind=scenes --set synthesize.count=100"
CHARTS = "--set synthesize.count=50 --set synthesize.val=4 --set synthesize.test=4"
CELLS = "--set features.encoder=colours --set features.encoder_size=224"
RUNS = {
    "photographs": f"-c demo {SCENES} --set mil.epochs=2 --set graphs.edges=6",
    "transformer": f"-c transformer {SCENES} {CELLS} --set features.grid=14",
    "pretrained": f"-c finetune {SCENES} --init-from base --set model.dropout=0.1 --set scst.samples=2",
    "charts": f"-c figcap-grid {CELLS} {CHARTS}",
    "pixels": f"-c figcap-pixels {CHARTS}",
    "marks": f"-c figcap-d {CHARTS}",
}


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("family", RUNS)
def test_a_run_that_is_stopped_again_and_again_equals_an_unbroken_one(
    run_capt, tmp_path, monkeypatch, before_each, tiny_model, family, precision
):
    def results(run):
        files = [*sorted(Path(run).glob("*.h5")), Path(run, "captions.json")]
        return {file.name: run_capt(f"inspect {file} --json").json["digest"] for file in files}

    monkeypatch.chdir(tmp_path)
    Path("base").symlink_to(tiny_model())
    command, codes = f"run decode {RUNS[family]} {SHORT} --set precision={precision} --run-dir", []
    run_capt(f"{command} unbroken")
    before_each(Trainer, "_step", lambda call: call % 3 == 0 and os.kill(os.getpid(), signal.SIGTERM))
    while set(codes) <= {75}:
        codes.append(run_capt(f"{command} broken", code=None).code)
    assert codes[0] == 75 and codes[-1] == 0
    assert results("broken") == results("unbroken")
    assert not torch.are_deterministic_algorithms_enabled()


def test_sums_outside_training_repeat_too():
    rows, owners = torch.randn(5000, 64, device="cuda"), torch.randint(7, (5000,), device="cuda")
    first, *others = (sums_by(owners, rows, 8) for _ in range(10))
    assert all(map(first.equal, others))
    expected = torch.stack([rows[owners == owner].sum(0) for owner in range(8)])
    torch.testing.assert_close(first, expected, atol=1e-3, rtol=0)


def test_in_float32_the_gpu_trains_as_the_cpu_does(trained):
    def losses(device):
        flags = f"--device {device} --set precision=float32 --set model.dropout=0"
        trained.capt(f"train-xe {flags} --out {device}.h5")
        rows = map(json.loads, Path(f"logs/{device}.jsonl").read_text().splitlines())
        return [row["training"]["loss"] for row in rows]

    assert losses("cuda") == pytest.approx(losses("cpu"), rel=1e-3)


def python(*arguments):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=240
    )


GROUP_OF_ONE = """
import sys
from unittest.mock import patch
import torch.distributed as dist
from capt.cli.main import main
from capt.core.launch import Launch

alone = Launch(0, 0, 1, "127.0.0.1", int(sys.argv.pop(1)))
all_reduce = dist.all_reduce

def heard(tensor, group):
    print(dist.get_backend(group), tensor.device.type)
    all_reduce(tensor, group=group)

with patch("capt.stages.training.distributed.launch", lambda: alone), patch.object(dist, "all_reduce", heard):
    sys.exit(main())
"""


def test_gradients_that_go_through_nccl_train_the_same_model(trained):
    """One process would form no group by itself."""
    done = python("-c", GROUP_OF_ONE, str(free_port()), "train-xe", "--out", "group.h5")
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == ["nccl cuda"] * 6
    assert trained.facts(Path("group.h5").absolute())["digest"] == trained.facts("xe.h5")["digest"]


def test_two_processes_on_one_gpu_are_refused(trained):
    launcher = f"-m torch.distributed.run --nproc-per-node 2 --master-port {free_port()}"
    done = python(*f"{launcher} -m capt.cli train-xe --force --device cuda:0".split())
    assert done.returncode == 1 and "2 processes need a GPU each, and have 1" in done.stderr


SEEDED = """
import torch
from capt.stages.train_xe import train_xe
from capt.stages.workspace import Workspace

torch.manual_seed(7)
for started in (False, True):
    assert torch.cuda.is_initialized() == started
    train_xe(Workspace.open("pipeline.toml", "runs/tiny", {"xe.epochs": 1}), force=True)
    print(torch.rand(1, device="cuda").item())
"""


def test_training_leaves_the_callers_random_numbers_alone_even_if_it_starts_cuda(trained):
    done = python("-c", SEEDED)
    assert done.returncode == 0, done.stderr
    torch.manual_seed(7)
    assert list(map(float, done.stdout.split())) == [torch.rand(1, device="cuda").item() for _ in range(2)]
