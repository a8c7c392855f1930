"""A setting for the whole process, which only a program of capt's own may make."""

import ctypes
import platform


def keep_freed_memory() -> None:
    """By default glibc hands each large tensor back to the kernel, and the next one faults it in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 1 << 30)
        libc.mallopt(mmap_threshold, 1 << 30)
