"""Compiles the candidates of `compile_tuned` in a helper, by running its searches.

Helpers compile side by side, and take turns on the GPU. With every core busy, Inductor's times cannot be
trusted. So at a point that will be timed no choice is kept, and the worker searches again.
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
from torch._inductor.runtime.autotune_cache import LocalAutotuneCache
from torch._inductor.runtime.benchmarking import benchmarker
from torch._inductor.select_algorithm import AlgorithmSelectorCache

from ..failures import Failure
from ..values import Json
from .capture import is_device_sound
from .precompile import stop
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


def stand_in_inputs(series: Json, device: torch.device) -> Inputs:
    """Zeros, which are in range as an index. No time that is reported depends on them."""
    sizes = series["buffer_bytes"]
    return input_tensors(series, lambda buffer: torch.UntypedStorage(sizes[buffer], device=device).fill_(0))


@contextlib.contextmanager
def storing_no_choice(turns: Turns) -> Iterator[None]:
    """What is timed as the graph compiles would be built into it, so that ends the helper's part."""
    time_candidate = benchmarker.benchmark_gpu

    def once_compiled(*args: Any, **kwargs: Any) -> Any:
        return time_candidate(*args, **kwargs) if turns.is_held else stop()

    with (
        mock.patch.object(LocalAutotuneCache, "put"),
        mock.patch.object(AlgorithmSelectorCache, "benchmark_in_current_process", stop),
        mock.patch.object(benchmarker, "benchmark_gpu", once_compiled),
    ):
        yield


def search(series: Json, device: torch.device, turns: Turns, is_timed: bool) -> None:
    with contextlib.ExitStack() as undo:
        with turns.holding(True):
            inputs = stand_in_inputs(series, device)
        if is_timed:
            undo.enter_context(storing_no_choice(turns))
        else:
            undo.enter_context(
                turns.during(AlgorithmSelectorCache, "benchmark_in_current_process", held=True)
            )
            undo.enter_context(turns.during(benchmarker, "benchmark_gpu", held=True))
        # All but products are timed while the graph first runs, between compiles.
        run_graph = turns.during(triton, "compile", held=False)(CompiledFxGraph.__call__)
        undo.enter_context(mock.patch.object(CompiledFxGraph, "__call__", turns.holding(True)(run_graph)))
        undo.enter_context(loaded(series, device))(inputs)


def tune_ahead(series: Json, device_name: str, lock_path: str, is_timed: bool) -> None:
    device = torch.device(device_name)
    try:
        torch.cuda.set_device(device)
        with open(lock_path, "rb") as lock_file:
            search(series, device, Turns(lock_file), is_timed)
    except Exception as error:
        if not is_device_sound():
            os._exit(1)  # A CUDA context does not recover, and the next question starts a new helper.
        raise Failure("compile_error", explain(error, series)) from error
    finally:
        torch.compiler.reset()
        torch.cuda.empty_cache()
