"""Runs a function in several processes, with the environment that `srun` gives its tasks."""

import multiprocessing
import os
import signal
import socket
import sys
from pathlib import Path
from typing import NamedTuple

# Each is forked from one server, which has done the slow imports.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    ["torch._dynamo", "capt.stages.train_xe.work", "capt.core.training.distributed"]
)


class Task(NamedTuple):
    code: int
    said: str


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def srun(tasks, function, *arguments):
    """`function(rank, *arguments)` returns the exit code. A task that hangs fails the test."""
    step = {
        "SLURM_STEP_NUM_TASKS": tasks,
        "SLURM_STEP_NODELIST": "127.0.0.1",
        "MASTER_PORT": free_port(),
        "GLOO_SOCKET_IFNAME": socket.if_indextoname(1),
        "CUDA_VISIBLE_DEVICES": "",  # Each task would need a GPU of its own.
    }
    processes = [
        _FORKS.Process(target=_task, args=(rank, step, Path.cwd(), function, arguments))
        for rank in range(tasks)
    ]
    try:
        for process in processes:
            process.start()
        for process in processes:
            process.join(240)
            assert process.exitcode is not None, "A task hangs."
    finally:
        for process in processes:
            if process.is_alive():
                process.kill()
    return [Task(p.exitcode, Path(f"task-{rank}.txt").read_text()) for rank, p in enumerate(processes)]


def _task(rank, step, folder, function, arguments):
    os.chdir(folder)
    place = {"SLURM_PROCID": rank, "SLURM_LOCALID": rank}
    os.environ.update({name: str(value) for name, value in (step | place).items()})
    with Path(f"task-{rank}.txt").open("w") as said:
        for stream in (1, 2):
            os.dup2(said.fileno(), stream)
    import torch

    torch.set_num_threads(1)
    sys.exit(function(rank, *arguments))


class Mishap(NamedTuple):
    """Before a method's call of this number in one process, a signal or an error."""

    rank: int
    method: str
    call: int
    what: signal.Signals | Exception


def capt(rank, command, mishap=None):
    """`{rank}` in the command stands for the process's own."""
    from capt.cli.main import main
    from capt.core.training.loop import Trainer

    if mishap and mishap.rank == rank:
        original, calls = getattr(Trainer, mishap.method), []

        def hooked(*arguments):
            calls.append(None)
            if len(calls) == mishap.call:
                if isinstance(mishap.what, Exception):
                    raise mishap.what
                os.kill(os.getpid(), mishap.what)
            return original(*arguments)

        setattr(Trainer, mishap.method, hooked)
    sys.argv[1:] = command.format(rank=rank).split()
    return main()


def choose_a_gpu(rank, visible):
    """On a machine that only claims to have GPUs."""
    from unittest.mock import patch

    from gpus import WORKS, gpus

    from capt.core.errors import InputError
    from capt.core.launch import launch
    from capt.core.training.distributed import Distributed

    group = Distributed(launch())
    with (
        gpus(*[WORKS] * visible),
        patch("torch.cuda.set_device") as set_device,
        patch("torch.distributed.new_group") as new_group,
    ):
        try:
            device = group.hardware("auto", "float32").device
        except InputError as error:
            print(error)
            return error.exit_code
    print(device, *set_device.call_args.args, new_group.call_args.kwargs["backend"])
    return 0
