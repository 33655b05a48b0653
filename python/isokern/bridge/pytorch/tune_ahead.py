"""Runs the searches of `compile_tuned` in a helper, and leaves their choices in Inductor's cache.

Helpers compile side by side, and take turns on the GPU.
"""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from typing import Any, BinaryIO
from unittest import mock

import torch
import triton
from torch._inductor.output_code import CompiledFxGraph
from torch._inductor.runtime.benchmarking import benchmarker
from torch._inductor.select_algorithm import AlgorithmSelectorCache

from ..failures import Failure
from ..values import Json
from .capture import is_device_sound
from .series import Inputs, explain, loaded
from .tensors import input_tensors


class Turns:
    """The GPU's timing lock, which every sweep on this machine heeds."""

    def __init__(self, lock_file: BinaryIO) -> None:
        self.lock_file = lock_file
        self.is_held = False

    @contextlib.contextmanager
    def holding(self, wanted: bool) -> Iterator[None]:
        before = self.is_held
        self.set(wanted)
        try:
            yield
        finally:
            self.set(before)

    def set(self, wanted: bool) -> None:
        try:
            if self.is_held and not wanted and torch.cuda.is_initialized():
                torch.cuda.synchronize()
        finally:
            fcntl.flock(self.lock_file, fcntl.LOCK_EX if wanted else fcntl.LOCK_UN)
            self.is_held = wanted

    def during(self, owner: Any, name: str, held: bool) -> Any:
        """Patches a function, so that the lock is held or free while it runs."""
        return mock.patch.object(owner, name, self.holding(held)(getattr(owner, name)))


@contextlib.contextmanager
def leaving_when_full() -> Iterator[None]:
    """Inductor would store for good that the candidate is slow, when other helpers have taken the memory."""
    try:
        yield
    except torch.OutOfMemoryError:
        os._exit(1)


def stand_in_inputs(series: Json, device: torch.device) -> Inputs:
    """About as much work as the real inputs: floats are normal, and indices spread over their range."""
    sizes = series["buffer_bytes"]
    inputs = input_tensors(series, lambda buffer: torch.UntypedStorage(sizes[buffer], device=device).fill_(0))
    for name, tensor in inputs.items():
        whole_buffer = tensor.new_empty(0).set_(tensor.untyped_storage())
        if name in series["offsets"]:
            total = series["offsets"][name]
            whole_buffer.copy_(torch.linspace(0, total, len(whole_buffer), dtype=torch.float64).round())
        elif name in series["indices"]:
            whole_buffer.random_(series["indices"][name])
        elif tensor.is_floating_point() and tensor.element_size() > 1:
            whole_buffer.normal_()
    return inputs


def search(series: Json, device: torch.device, turns: Turns) -> None:
    with contextlib.ExitStack() as undo:
        with turns.holding(True):
            inputs = stand_in_inputs(series, device)
        run = undo.enter_context(loaded(series, device))
        # Products are timed while the graph compiles. All else is while it first runs, between compiles.
        undo.enter_context(turns.during(AlgorithmSelectorCache, "benchmark_in_current_process", held=True))
        time_candidate = turns.holding(True)(leaving_when_full()(benchmarker.benchmark_gpu))
        undo.enter_context(mock.patch.object(benchmarker, "benchmark_gpu", time_candidate))
        run_graph = turns.during(triton, "compile", held=False)(CompiledFxGraph.__call__)
        undo.enter_context(mock.patch.object(CompiledFxGraph, "__call__", turns.holding(True)(run_graph)))
        run(inputs)


def tune_ahead(series: Json, device_name: str, lock_path: str) -> None:
    device = torch.device(device_name)
    try:
        torch.cuda.set_device(device)
        with open(lock_path, "rb") as lock_file:
            search(series, device, Turns(lock_file))
    except Exception as error:
        if not is_device_sound():
            os._exit(1)  # A CUDA context does not recover, and the next question starts a new helper.
        raise Failure("compile_error", explain(error, series)) from error
    finally:
        torch.compiler.reset()
        torch.cuda.empty_cache()
