"""Captures a series as a CUDA graph on the worker's own inputs."""

import contextlib
import ctypes
import functools
import importlib.util
import sys
import warnings
from collections.abc import Iterator
from typing import Any
from unittest import mock

import torch
import torch._inductor.compile_fx  # Seconds of importing, which must not wait until the GPU's lock is held.

from ..failures import Failure
from ..values import Json
from .imports import forget_own_modules
from .series import Inputs, Run, explain, loaded, status_of
from .tensors import aliases, borrowed_inputs, describe_outputs

INDUCTOR_KERNELS = "triton_*"


@contextlib.contextmanager
def own_launches() -> Iterator[set[str]]:
    """The names, as globs, of the kernels that go through Triton's or cuTile's launcher meanwhile."""
    names: set[str] = set()
    with contextlib.ExitStack() as undo:
        if importlib.util.find_spec("triton"):
            from triton import knobs

            def note(launch: Any) -> None:
                if launch is not None:
                    names.add(launch.get()["name"])

            knobs.runtime.launch_enter_hook.add(note)
            undo.callback(knobs.runtime.launch_enter_hook.remove, note)
        if tile := sys.modules.get("cuda.tile"):
            real_launch = tile.launch

            def launch_tile(stream: Any, grid: Any, kernel: Any, *rest: Any, **named: Any) -> Any:
                names.add(f"{kernel._pyfunc.__name__}*")  # The symbol goes on with the signature.
                return real_launch(stream, grid, kernel, *rest, **named)

            undo.enter_context(mock.patch.object(tile, "launch", launch_tile))
        yield names


@contextlib.contextmanager
def refusing_to_synchronise() -> Iterator[None]:
    """PyTorch then raises before the driver sees a wait for the GPU, which would spoil the capture."""
    with warnings.catch_warnings(action="ignore"):
        torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


def is_device_sound() -> bool:
    try:
        torch.cuda.synchronize()
    except RuntimeError:
        return False
    return True


def warm_up(run: Run, inputs: Inputs, series: Json) -> None:
    """Compiling, autotuning and cuBLAS's workspace all come with the first run, and cannot be captured."""
    try:
        run(inputs)
        torch.cuda.synchronize()
    except Failure as failure:
        raise Failure(failure.status, failure.reason, fatal=not is_device_sound()) from failure
    except (Exception, SystemExit) as error:
        if not is_device_sound():
            raise Failure("crashed", explain(error, series), fatal=True) from error
        raise Failure(status_of(error, series), explain(error, series)) from error


def record(run: Run, inputs: Inputs, series: Json) -> tuple[torch.cuda.CUDAGraph, list[Any]]:
    """A side stream that is joined again becomes part of the graph. One that is not fails the capture."""
    graph, stream = torch.cuda.CUDAGraph(keep_graph=True), torch.cuda.current_stream()
    problems = []
    fatal = False
    graph.capture_begin()
    try:
        with refusing_to_synchronise():
            outputs = run(inputs)
    except (Exception, SystemExit) as error:
        problems.append(explain(error, series))
    try:
        torch.cuda.set_stream(stream)
        graph.capture_end()
        torch.cuda.synchronize()
    except RuntimeError as error:
        problems.append(explain(error, series))
        fatal = True  # PyTorch's allocator and random generator still take the capture to be under way.
    if problems:
        raise Failure("unsupported", f"it cannot be captured as a CUDA graph: {problems[0]}", fatal)
    return graph, outputs


class GpuStudio:
    """Holds the graphs of one job, and everything that their nodes point into."""

    def __init__(self, device: str, default_stream: ctypes.c_void_p) -> None:
        self.device = torch.device(device)
        self.default_stream = default_stream
        self.kept: list[Any] = []

    @functools.cached_property
    def stream(self) -> torch.cuda.Stream:
        """One for all captures: PyTorch keeps a cuBLAS workspace for each stream, for ever."""
        if not torch.cuda.is_available():
            raise Failure(
                "unsupported", f"PyTorch {torch.__version__} cannot use this GPU; run 'isokern setup extras'"
            )
        torch.cuda.set_device(self.device)
        stream = torch.cuda.Stream()
        self.default_stream.value = stream.cuda_stream
        return stream

    def capture(self, question: Json) -> Json:
        series = question["series"]
        with torch.cuda.stream(self.stream), loaded(series, self.device) as run:
            self.kept.append(run)
            inputs = borrowed_inputs(series, question["addresses"], self.device)
            warm_up(run, aliases(inputs), series)
            with own_launches() as launched:
                graph, returned = record(run, aliases(inputs), series)
            changed = run.settings.report()
        self.kept += [graph, returned]
        return changed | {
            "graph": graph.raw_cuda_graph(),
            "outputs": describe_outputs(series, returned, inputs, self.device),
            "own_kernels": [INDUCTOR_KERNELS, *sorted(launched)],
        }

    def release(self) -> Json:
        if self.kept:
            self.kept.clear()
            forget_own_modules()
            # Dynamo would otherwise remember a port's last shapes, and compile its next point as dynamic.
            torch.compiler.reset()
            torch.cuda.empty_cache()
        return {}
