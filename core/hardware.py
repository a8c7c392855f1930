"""Which device to use, and in which precision."""

import ctypes
import platform
from contextlib import AbstractContextManager
from dataclasses import dataclass

import torch

from .errors import InputError


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bfloat16: bool

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    def __str__(self) -> str:
        return f"{self.device}, {'bfloat16' if self.bfloat16 else 'float32'}"


def choose_hardware(device: str, precision: str) -> Hardware:
    chosen = _device(device)
    _keep_freed_memory()
    return Hardware(chosen, _native_bfloat16(chosen) if precision == "auto" else precision == "bfloat16")


def _device(name: str) -> torch.device:
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    wanted = {"auto": present[0], "cuda": "cuda:0"}.get(name, name)
    if wanted not in present:
        raise InputError(
            f'This machine has no device "{name}". Set `device` to one of: {", ".join(present)}.'
        )
    return torch.device(wanted)


def _native_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is hundreds of times slower than float32, so "supported" is not enough."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    if device.type == "cpu":
        abilities = torch.cpu.get_capabilities()
        return bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))
    return False


def _keep_freed_memory() -> None:
    """By default glibc hands each large tensor back to the kernel, and the next one faults it in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 1 << 30)
        libc.mallopt(mmap_threshold, 1 << 30)
