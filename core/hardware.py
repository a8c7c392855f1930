"""Which device to use, and in which precision."""

import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch

from .errors import InputError, first_line


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bfloat16: bool

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.bfloat16 else torch.float32

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    @contextmanager
    def repeatable(self) -> Iterator[None]:
        """Left to itself, CUDA adds up gradients in any order. A program that has chosen a mode keeps it."""
        with ExitStack() as undo:
            if self.device.type == "cuda" and not torch.get_deterministic_debug_mode():
                memory: Any = torch.utils.deterministic
                undo.callback(setattr, memory, "fill_uninitialized_memory", memory.fill_uninitialized_memory)
                undo.callback(torch.set_deterministic_debug_mode, "default")
                memory.fill_uninitialized_memory = False
                torch.set_deterministic_debug_mode("error")  # With "warn", fused attention stays as it is.
            yield

    def __str__(self) -> str:
        return f"{self.device}, {'bfloat16' if self.bfloat16 else 'float32'}"


def choose_hardware(device: str, precision: str, local_rank: int = 0) -> Hardware:
    chosen = _device(device, local_rank)
    return Hardware(chosen, _native_bfloat16(chosen) if precision == "auto" else precision == "bfloat16")


def _device(name: str, local_rank: int) -> torch.device:
    count = torch.cuda.device_count()
    # The process's own comes first. Slurm may show each task only that one.
    gpus = [f"cuda:{(local_rank + step) % count}" for step in range(count)]
    others = ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if name in others:
        return torch.device(name)
    fault = None
    for gpu in [gpu for gpu in gpus if name in ("auto", "cuda", gpu)]:
        if not (fault := gpu_fault(gpu)):
            return torch.device(gpu)
    if name == "auto":
        if fault:
            warnings.warn(f"{fault} Until then, capt works on the {others[0].upper()}.", stacklevel=1)
        return torch.device(others[0])
    if fault:
        raise InputError(fault)
    raise InputError(
        f'This machine has no device "{name}". Set `device` to one of: {", ".join(sorted(gpus) + others)}.'
    )


def gpu_fault(gpu: str) -> str | None:
    """Why torch cannot use a GPU. It counts even those with too old a driver, or with no kernels."""
    try:
        torch.ones(1, device=gpu).add(1).item()
    except RuntimeError as error:
        if "out of memory" not in str(error):  # A full GPU is for the stage to report.
            return (
                f"torch {torch.__version__} cannot use the GPU {gpu} ({first_line(error)}). "
                "Install a build of torch that suits this card and its driver."
            )
    return None


def _native_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is hundreds of times slower than float32, so "supported" is not enough."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    if device.type == "cpu":
        abilities = torch.cpu.get_capabilities()
        return bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))
    return False


@contextmanager
def true_float32(device: torch.device) -> Iterator[None]:
    """Left to itself, cuDNN rounds the operands of a float32 convolution to TF32, which has 10 bits."""
    backends: Any = torch.backends
    with torch.autocast(device.type, enabled=False), ExitStack() as undo:
        for kind in (backends.cudnn.conv, backends.cuda.matmul, backends.mkldnn.conv, backends.mkldnn.matmul):
            undo.callback(setattr, kind, "fp32_precision", kind.fp32_precision)
            kind.fp32_precision = "ieee"
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def own_random_state() -> Iterator[None]:
    """Training seeds torch's generators, which belong to the program that has called it."""
    with ExitStack() as undo:
        if not (started := torch.cuda.is_initialized()):
            # A GPU has drawn nothing yet, so its seed is all its state. To ask for that would start CUDA.
            undo.callback(torch.cuda.manual_seed_all, torch.initial_seed())
        undo.enter_context(torch.random.fork_rng(range(torch.cuda.device_count() if started else 0)))
        yield
