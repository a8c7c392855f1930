"""Measures a stage's time and memory for the run's `usage.jsonl`, which tells what to ask a cluster for."""

import ctypes
import json
import os
import re
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...artifacts.storage.files import in_turn, write_text
from ...artifacts.storage.record import Format
from ...core.errors import CaptError
from ...core.shard import Shard

_USAGE = Format("capt.usage", 1, "run", (".jsonl",), lambda _, head: head.startswith(b'{"stage": '))


@contextmanager
def measured(stage: str, run_dir: Path, shard: Shard | None = None) -> Iterator[None]:
    _reset_peak_memory()
    started, cpu_started = time.monotonic(), _cpu_seconds()
    finished = False
    try:
        yield
        finished = True
    finally:
        line = {
            "stage": stage,
            **({"shard": str(shard)} if shard else {}),
            "finished": finished,
            "seconds": round(time.monotonic() - started, 1),
            "cpu_seconds": round(_cpu_seconds() - cpu_started, 1),
            "peak_memory_mb": _peak_kilobytes() // 1024,
        }
        if (path := run_dir / "usage.jsonl").parent.is_dir():
            with suppress(OSError, CaptError), in_turn(path):
                # An append that met a full disk would leave half a line.
                earlier = path.read_text(errors="replace") if path.exists() else ""
                write_text(path, f"{earlier}{json.dumps(line)}\n", _USAGE)


def _cpu_seconds() -> float:
    """With those of worker processes and of Java, once they have ended."""
    return sum(os.times()[:4])


def _reset_peak_memory() -> None:
    """On Linux, so that an earlier stage in this process does not count against this one."""
    with suppress(OSError, AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")


def _peak_kilobytes() -> int:
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text()):
            return int(found[1])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (1024 if sys.platform == "darwin" else 1)
