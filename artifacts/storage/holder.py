"""Who holds a lock, and what another process can know of its life without waiting."""

import os
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Holder:
    who: str
    host: str
    process: int
    kernel: str
    """The boot and the namespace in which that number means it. Containers can share a host name."""
    birth: str | None
    """Tells it from a later process with its number."""
    job: str | None
    restarts: int
    """How often Slurm had requeued that job."""

    @classmethod
    def me(cls, who: str) -> "Holder":
        job, restarts = os.environ.get("SLURM_JOB_ID"), os.environ.get("SLURM_RESTART_COUNT", "")
        return cls(
            who=who,
            host=socket.gethostname(),
            process=os.getpid(),
            kernel=_kernel(),
            birth=_birth(os.getpid()),
            job=job and f"{job} of {os.environ.get('SLURM_CLUSTER_NAME', 'Slurm')}",
            restarts=int(restarts) if restarts.isdecimal() else 0,
        )

    def __str__(self) -> str:
        return f"{self.who} (process {self.process} on {self.host}{f', job {self.job}' if self.job else ''})"

    def lives(self, me: "Holder") -> bool | None:
        """None where that cannot be told from here."""
        if self.job and self.job == me.job and self.restarts < me.restarts:
            return False
        if (self.host, self.kernel) != (me.host, me.kernel):
            return None
        try:
            os.kill(self.process, 0)
        except ProcessLookupError:
            return False
        except PermissionError:
            pass  # It is another user's.
        birth = _birth(self.process)
        return birth == self.birth if birth and self.birth else None


def _kernel() -> str:
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {Path('/proc/self/ns/pid').readlink()}"
    return ""


def _birth(process: int) -> str | None:
    """The tick at which it started. A killed process keeps its number until its parent asks after it."""
    with suppress(OSError):
        fields = Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].decode().split()
        return "ended" if fields[0] in "ZX" else fields[19]
    return None
