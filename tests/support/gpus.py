"""A machine that only claims to have GPUs."""

from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

import torch

from capt.core.errors import CaptError
from capt.stages.training import distributed

WORKS = None
OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 12020)."
NO_KERNELS = "CUDA error: no kernel image is available for execution on the device\nSee the documentation."
FULL = "CUDA error: out of memory"
NCCL_ERROR = "NCCL error in: NCCLUtils.cpp:77, unhandled system error\nLast error:\nNo space left in /dev/shm"


@contextmanager
def gpus(*cards):
    """Each card is the error that using it raises, or `WORKS`."""
    real_ones = torch.ones

    def ones(*shape, device=None, **options):
        if not str(device).startswith("cuda"):
            return real_ones(*shape, device=device, **options)
        if error := cards[torch.device(device).index]:
            raise RuntimeError(error)
        return real_ones(*shape, **options)

    with (
        patch("torch.ones", ones),
        patch("torch.cuda.device_count", lambda: len(cards)),
        patch("torch.cuda.get_device_capability", lambda device: (8, 0)),
        patch("torch.cuda.get_device_properties", lambda device: SimpleNamespace(uuid=device.index)),
        patch("torch.backends.mps.is_available", lambda: False),
    ):
        yield


def fail_in_nccl(rank, failing):
    """A task for `srun`, in which NCCL fails to start in these ranks."""

    def command():
        group, task = distributed._group.get(), partial(_take_a_gpu, failing)
        with group.jointly(task):
            task(group)

    try:
        return distributed.run_distributed(command)
    except CaptError as error:
        print(error)
        return error.exit_code


def _take_a_gpu(failing, group):
    error = torch.distributed.DistBackendError(NCCL_ERROR) if group.rank in failing else None
    with (
        gpus(WORKS, WORKS),
        patch("torch.cuda.set_device"),
        patch("torch.distributed.new_group", return_value=None, side_effect=error),
    ):
        group.hardware("auto", "float32")
