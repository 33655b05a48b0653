"""Runs a series on the CPU. With no graph to capture, the host device calls back for each execution."""

import contextlib
import ctypes
import sys
from collections.abc import Iterator
from typing import Any

import torch

from ..failures import Failure
from ..values import Json
from .imports import forget_own_modules
from .series import Inputs, Run, explain, loaded, status_of
from .settings import default_settings
from .tensors import aliases, borrowed_inputs, describe_outputs, span_bytes

CPU = torch.device("cpu")
HOST_WORK = ctypes.CFUNCTYPE(ctypes.c_void_p)


@contextlib.contextmanager
def poisoning_new_tensors() -> Iterator[None]:
    """`torch.empty` then gives NaN, and not the zeros of a new page, which might pass for an answer."""
    before = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode("warn")
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(before)


def layout_of(tensor: Any) -> object:
    return isinstance(tensor, torch.Tensor) and (tensor.device, tensor.dtype, tensor.shape, tensor.stride())


class Replay:
    """The gate looks for the outputs where the first run left them, so each later run's are copied there."""

    def __init__(self, run: Run, inputs: Inputs, series: Json) -> None:
        self.run, self.inputs, self.series = run, inputs, series
        self.outputs = run(aliases(inputs))
        self.reason = ctypes.create_string_buffer(0)
        self.callback = HOST_WORK(self.work)

    def run_again(self) -> None:
        with poisoning_new_tensors():
            outputs = self.run(aliases(self.inputs))
        for kept, new in zip(self.outputs, outputs, strict=True):
            if layout_of(new) != layout_of(kept):
                raise Failure("wrong", "its outputs change their dtype, shape or strides from run to run")
            ctypes.memmove(kept.data_ptr(), new.data_ptr(), span_bytes(kept))

    def work(self) -> int | None:
        try:
            self.run_again()
        except BaseException as error:  # Nothing may unwind into the worker, which is C++.
            self.reason = ctypes.create_string_buffer(explain(error, self.series).encode(errors="replace"))
            return ctypes.addressof(self.reason)
        finally:
            sys.stdout.flush()
        return None


class HostStudio:
    """Holds the series of one job. What they set as they run again is undone when the job ends."""

    def __init__(self) -> None:
        self.job = contextlib.ExitStack()
        self.replays: list[Replay] = []
        self.is_open = False

    def capture(self, question: Json) -> Json:
        series = question["series"]
        if not self.is_open:
            self.job.enter_context(default_settings(series["tf32"]))
            self.is_open = True
        inputs = borrowed_inputs(series, question["addresses"], CPU)
        with loaded(series, CPU) as run:
            try:
                replay = Replay(run, inputs, series)
            except Failure:
                raise
            except (Exception, SystemExit) as error:
                raise Failure(status_of(error, series), explain(error, series)) from error
            changed = run.settings.report()
        self.replays.append(replay)
        return changed | {
            "graph": ctypes.cast(replay.callback, ctypes.c_void_p).value,
            "outputs": describe_outputs(series, replay.outputs, inputs, CPU),
            "own_kernels": [],
        }

    def release(self) -> Json:
        self.replays.clear()
        self.job.close()
        self.is_open = False
        forget_own_modules()
        return {}
