"""A lock that needs of a file system only that renaming and removing a folder are atomic, as on NFS.

The lock of FILE is the folder `.FILE.lock`. It holds one *desk*, a folder with a random name, in which lies
the holder's card.

- To take it, rename a folder with one's desk in it to that name. This fails while another desk is there.
- The holder touches its card every few seconds. Others watch for a change, so no two clocks need agree.
- A silent holder is ousted by removing its desk. No name is used twice, so a slow process that does this
  late cannot oust the next holder.
- The holder writes each file on its desk, and renames it from there. That is the fence: nobody else has the
  lock before the desk is gone, and no rename from it succeeds after. Wrongly ousting a holder thus costs its
  unsaved work, and never an artifact.
"""

import errno
import glob
import json
import os
import secrets
import shutil
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from ...core.errors import Busy, CaptError
from .holder import Holder

BEAT_SECONDS = 2.0
LEASE_SECONDS = 60.0
"""A holder that is silent for so long loses the lock."""
WATCH_SECONDS = 10.0
"""However old a card looks it is watched for so long, since its time may be from a clock that is behind."""

_CARD = "holder"
_TOKEN_BYTES = 8
_GONE = (errno.ENOENT, errno.ESTALE, errno.ENOTDIR)
_OCCUPIED = (errno.ENOTEMPTY, errno.EEXIST, errno.EBUSY)


class LockLost(CaptError):
    """This process has lost a lock, and may write nothing more."""


def partial_name(path: Path) -> str:
    """Random, since two nodes can have one process number."""
    return f".{path.name}.{secrets.token_hex(_TOKEN_BYTES)}.partial"


def pauses() -> Iterator[float]:
    """Between looks at a lock, most of which are held for milliseconds."""
    pause = 0.005
    while True:
        yield pause
        pause = min(2 * pause, 0.5)


class Lease:
    def __init__(self, path: Path, who: str) -> None:
        self._path, self._me = path, Holder.me(who)
        self._lock = path.absolute().with_name(f".{path.name}.lock")
        self.desk = self._lock / secrets.token_hex(_TOKEN_BYTES)

    def take(self) -> None:
        """Raises `Busy` if the holder lives. It may take a whole lease to learn that it does not."""
        self._lock.parent.mkdir(parents=True, exist_ok=True)
        for pause in pauses():
            # First, since what a dead holder left on its desk may be what fills the disk.
            for desk in _entries(self._lock):
                self._outwait(desk)
                self._oust(desk)
            if self._claim():
                break
            time.sleep(pause)
        token = "[0-9a-f]" * 2 * _TOKEN_BYTES
        for leftover in self._lock.parent.glob(f".{glob.escape(self._path.name)}.{token}.partial"):
            with suppress(OSError):
                remove(leftover)

    @contextmanager
    def renewed(self) -> Iterator[None]:
        ended = threading.Event()

        def beat() -> None:
            while not ended.wait(BEAT_SECONDS):
                with suppress(OSError):
                    os.utime(self.desk / _CARD)

        thread = threading.Thread(target=beat, name="lease", daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

    def check(self) -> None:
        if _last_beat(self.desk) is None:
            raise LockLost(
                f"This process has lost its lock on {self._path}, and writes nothing more. Another took it "
                f"while this one stood still, or {self._lock} was removed. `capt status` shows what is left."
            )

    def release(self) -> None:
        """Harmless if it was never taken, or has been lost."""
        with suppress(OSError):
            _clear(self.desk)
            self._lock.rmdir()

    def _claim(self) -> bool:
        claim = self._lock.with_name(partial_name(self._path))
        desk = claim / self.desk.name
        group_rights = claim.parent.stat().st_mode & 0o070
        claim.mkdir()
        try:
            desk.mkdir()
            for folder in (claim, desk):  # Colleagues who may write here must be able to clear a dead lock.
                if group_rights & ~(mode := folder.stat().st_mode):
                    with suppress(OSError):
                        folder.chmod(mode | group_rights)
            (desk / _CARD).write_text(json.dumps(asdict(self._me)))
            claim.rename(self._lock)
        except OSError as error:
            if error.errno not in (*_GONE, *_OCCUPIED):  # gone: the holder took it for a leftover
                raise
        finally:
            shutil.rmtree(claim, ignore_errors=True)
        # NFS may report that a rename failed when only the reply was lost.
        return _last_beat(self.desk) is not None

    def _outwait(self, desk: Path) -> None:
        """Returns when the desk's holder has left, is dead, or has been silent for too long."""
        beat, holder = _last_beat(desk), _holder(desk)
        if beat is None or (lives := holder and holder.lives(self._me)) is False:
            return
        age, name = time.time() - beat, holder or "another process"
        busy = Busy(f"{self._path} is being written by {name}. Wait for it, or end it.")
        if lives and age < LEASE_SECONDS:
            raise busy
        patience = max(WATCH_SECONDS, LEASE_SECONDS - max(age, 0))
        began, told = time.monotonic(), False
        for pause in pauses():
            waited = time.monotonic() - began  # before the look, in case this process stalls too
            if (latest := _last_beat(desk)) not in (beat, None):
                raise busy
            if latest is None or waited > patience:
                return
            if not told and waited > 2 * BEAT_SECONDS:
                told = True
                warnings.warn(
                    f"{self._path} is locked by {name}, which shows no sign of life. "
                    f"The lock is cleared in {patience - waited:.0f} s unless it does.",
                    stacklevel=1,
                )
            time.sleep(pause)

    def _oust(self, desk: Path) -> None:
        began = time.monotonic()
        for pause in pauses():
            try:
                _clear(desk)
                return
            except OSError as error:
                # Others may be clearing it too, and NFS keeps a file for as long as this node has it open.
                if error.errno not in (*_GONE, *_OCCUPIED) or time.monotonic() - began > WATCH_SECONDS:
                    raise CaptError(
                        f"The abandoned lock {self._lock} cannot be cleared ({error.strerror}). "
                        "End the process that left it, or have its owner remove it."
                    ) from error
            time.sleep(pause)


def remove(path: Path) -> None:
    """A file or a folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _clear(desk: Path) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        (desk / _CARD).unlink()  # Whoever finds the rest then need not wait.
    remove(desk)


def _entries(lock: Path) -> list[Path]:
    try:
        return list(lock.iterdir())
    except OSError as error:
        if error.errno not in _GONE:
            raise
        if error.errno == errno.ENOTDIR:
            with suppress(FileNotFoundError, IsADirectoryError):
                lock.unlink()  # A file of that name would be in the way for ever.
        return []


def _last_beat(desk: Path) -> float | None:
    try:
        with (desk / _CARD).open("rb") as card:  # To open it makes NFS ask the server, which `stat` does not.
            return os.fstat(card.fileno()).st_mtime
    except OSError as error:
        if error.errno not in _GONE:
            raise
        return None


def _holder(desk: Path) -> Holder | None:
    with suppress(OSError, ValueError, TypeError):  # A node that lost power may leave an empty card.
        return Holder(**json.loads((desk / _CARD).read_bytes()))
    return None
