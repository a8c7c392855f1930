"""A group of several processes, over torch.distributed.

Whatever a process waits for, it first waits in `all_gather`, on the CPU. So one that stops or fails has only
to send its error there, and the others get it wherever they are. One that dies closes its sockets, which
gloo notices at once, while NCCL would wait.

The gradients go as one flat buffer after the backward pass. There is little to overlap that with, since the
largest of them, the recurrent weights', are computed only after the loop over time.
"""

import atexit
import pickle
import socket
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any, NamedTuple, TypeVar, cast

import torch
import torch.distributed as dist
from torch import Tensor, nn

from ..errors import CaptError, InputError, StoppedEarly, first_line
from ..hardware import Hardware, choose_hardware
from ..launch import Launch
from ..signals import stop_requests
from .process_group import ProcessGroup, ProcessLost

A = TypeVar("A")

_TO_MEET = timedelta(minutes=10)
_TO_ANSWER = timedelta(minutes=30)
_TO_ADD_UP = timedelta(minutes=5)
_FOR_A_TASK = timedelta(days=20)
"""Rank 0 may have whole stages to do on its own."""


class _Failure(NamedTuple):
    error: Exception


class _Gradient(NamedTuple):
    """What a process says of its gradient before they are added up."""

    reached: list[bool]
    measures: list[str]


class Distributed(ProcessGroup):
    def __init__(self, launch: Launch) -> None:
        _meet(launch)
        self.rank, self.size, self._local_rank = launch.rank, launch.size, launch.local_rank
        self._name = f"process {launch.rank} on {socket.gethostname()}"
        self._failure_is_known = self._broken = False
        self._nccl: Any = None
        with self._talking():
            self._answers: Any = dist.new_group(timeout=_TO_ANSWER)
            self._orders: Any = dist.new_group(timeout=_FOR_A_TASK)

    def all_gather(self, value: A) -> list[A]:
        values = self._exchange(value)
        if errors := [each.error for each in values if isinstance(each, _Failure)]:
            self._failure_is_known = True
            raise min(errors, key=lambda error: isinstance(error, StoppedEarly))
        return values

    def broadcast(self, make: Callable[[], A]) -> A:
        value = make() if self.is_main else None
        self.all_gather(None)
        return cast(A, self._broadcast(value, self._answers))

    def all_reduce(
        self, parameters: Sequence[nn.Parameter], measures: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        if parameters[0].is_cuda:  # So that no NCCL call is still waiting for a process that turns out dead.
            with self._using_nccl():
                torch.cuda.current_stream().synchronize()
        said = self.all_gather(_Gradient([p.grad is not None for p in parameters], [*measures]))
        names = said[0].measures  # Rank 0's share is never empty.
        parts = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
        parts += [measures[name] if measures else parts[0].new_zeros(()) for name in names]
        flat = torch.cat([part.flatten() for part in parts])
        carried = flat if flat.is_cuda else flat.cpu()
        with self._using_nccl() if flat.is_cuda else self._talking():
            dist.all_reduce(carried, group=self._nccl if flat.is_cuda else self._answers)
        sums = carried.to(flat.device).split([part.numel() for part in parts])
        for number, (parameter, total) in enumerate(zip(parameters, sums, strict=False)):
            # Adam leaves a parameter without a gradient alone, and would move one whose gradient is zero.
            reached = any(each.reached[number] for each in said)
            parameter.grad = total.view_as(parameter) if reached else None
        return {name: total[0] for name, total in zip(names, sums[len(parameters) :], strict=True)}

    def hardware(self, device: str, precision: str) -> Hardware:
        hardware = choose_hardware(device, precision, self._local_rank)
        on_gpu = hardware.device.type == "cuda"
        gpus = self.all_gather(
            str(torch.cuda.get_device_properties(hardware.device).uuid) if on_gpu else None
        )
        if any(gpus) and (distinct := len({*gpus} - {None})) < self.size:
            raise InputError(
                f"{self.size} processes need a GPU each, and have {distinct} between them. "
                'Start one for each GPU, with `device` set to "auto" or "cuda".'
            )
        if on_gpu and self._nccl is None:
            torch.cuda.set_device(hardware.device)
            with self._using_nccl():
                self._nccl = dist.new_group(backend="nccl", timeout=_TO_ADD_UP)
        return hardware

    @contextmanager
    def jointly(self, task: Callable[[ProcessGroup], object]) -> Iterator[None]:
        self._broadcast(task, self._orders)
        with self._sharing_failure():
            yield

    def follow(self) -> int:
        """Does rank 0's tasks until it is dismissed. → rank 0's exit code"""
        # A signal waits for the next task, and stops everyone there.
        with suppress(StoppedEarly), stop_requests():
            while callable(order := self._broadcast(None, self._orders)):
                try:
                    with self._sharing_failure():
                        order(self)
                except Exception:
                    if self._broken:  # Otherwise rank 0 has the error, and reports it.
                        raise
            self._part()
            if order:
                # A launcher ends all processes when one fails, so wait for rank 0 to say why, and go.
                with suppress(ProcessLost):
                    self._broadcast(None, self._answers)
        return int(order)

    def dismiss(self, exit_code: int) -> None:
        with suppress(ProcessLost):
            self._broadcast(exit_code, self._orders)
            self._part()

    def _part(self) -> None:
        if self._nccl is not None:
            with suppress(RuntimeError):  # NCCL may have failed, which has been said.
                dist.destroy_process_group(self._nccl)
        atexit.register(dist.destroy_process_group)

    @contextmanager
    def _sharing_failure(self) -> Iterator[None]:
        self._failure_is_known = False
        try:
            yield
            self.all_gather(None)
        except Exception as error:
            if not (self._failure_is_known or self._broken):
                with suppress(ProcessLost):  # It may be of this very error that the other has died.
                    self._exchange(_Failure(self._sendable(error)))
            raise
        except BaseException:
            self._broken = True
            raise

    def _sendable(self, error: Exception) -> Exception:
        try:
            copy: Exception = pickle.loads(pickle.dumps(error))
        except Exception:
            copy = RuntimeError(f"{type(error).__name__}: {error}")
        copy.add_note(f"In {self._name}:\n{''.join(traceback.format_exception(error))}")
        return copy

    def _exchange(self, value: object) -> list[Any]:
        values: list[Any] = [None] * self.size
        with self._talking():
            dist.all_gather_object(values, value, group=self._answers)
        return values

    def _broadcast(self, value: object, group: Any) -> Any:
        box = [value]
        with self._talking():
            dist.broadcast_object_list(box, src=0, group=group)
        return box[0]

    @contextmanager
    def _talking(self) -> Iterator[None]:
        lost = ProcessLost(
            f"Another of the {self.size} processes has died, or {self._name} cannot reach it. "
            "The same command goes on from the last save."
        )
        if self._broken:
            raise lost
        try:
            yield
        except RuntimeError as error:
            self._broken = True
            raise lost from error

    @contextmanager
    def _using_nccl(self) -> Iterator[None]:
        """Its failure leaves gloo working, so it reaches rank 0 as any other error does."""
        try:
            yield
        except RuntimeError as error:
            cause = " ".join(str(error).split()).rstrip(".")  # NCCL's own word is on the last line.
            raise CaptError(
                f"NCCL failed in {self._name} ({cause}). Set NCCL_DEBUG=INFO to see more; "
                "the same command goes on from the last save."
            ) from error


def _meet(launch: Launch) -> None:
    """In a thread, since Python acts on no signal while torch waits."""
    host = f"[{launch.host}]" if ":" in launch.host else launch.host
    met: Future[None] = Future()

    def meet() -> None:
        try:
            dist.init_process_group("gloo", f"tcp://{host}:{launch.port}", _TO_MEET, launch.size, launch.rank)
            met.set_result(None)
        except Exception as error:
            met.set_exception(error)

    threading.Thread(target=meet, daemon=True).start()
    if error := met.exception():
        raise CaptError(
            f"The {launch.size} processes could not meet at {host}:{launch.port} ({first_line(error)}). "
            "See that all have started, or set MASTER_ADDR, MASTER_PORT or GLOO_SOCKET_IFNAME."
        ) from error
