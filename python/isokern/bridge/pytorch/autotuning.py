"""How Inductor chooses among its candidates for a kernel.

Its own timer records an event, launches and records again, while the GPU runs. Where the processor takes
longer over that than the kernel does, all candidates read alike, and the choice is left to chance. So they
are timed as isokern times a port: queued before the GPU starts, each after a flush that only reads.
"""

import contextlib
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch
from torch._inductor.runtime.benchmarking import benchmarker
from torch._inductor.runtime.triton_heuristics import CachingAutotuner

from ..values import Json

# "max-autotune" without its CUDA graphs, since isokern captures its own. A cached graph that has its kernels
# bundled often forgets where their coordinate descent ended, and the worker would search again.
TUNED_OPTIONS = torch._inductor.list_mode_options("max-autotune-no-cudagraphs") | {
    "bundle_triton_into_fx_graph_cache": False
}

FEWEST_SAMPLES, MOST_SAMPLES = 3, 15
SECONDS_FOR_A_CANDIDATE = 0.025
# In cycles of the GPU's clock, from about 2 ms. None is enough for a candidate that waits for the GPU.
HEAD_STARTS = [4_000_000 * 2**doublings for doublings in range(5)]

Candidate = Callable[[], Any]


def sample(run: Candidate, count: int, head_start: int) -> tuple[list[float], bool]:
    """Times in milliseconds, and whether all were queued before the first began."""
    cache_bytes = torch.cuda.get_device_properties().L2_cache_size
    flush = torch.empty(2 * cache_bytes // 4, dtype=torch.float32, device="cuda")
    events = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(count)]
    torch.cuda._sleep(head_start)
    for start, end in events:
        flush.sum()
        start.record()
        run()
        end.record()
    was_ahead = not events[0][0].query()
    torch.cuda.synchronize()
    return [start.elapsed_time(end) for start, end in events], was_ahead


def time_candidate(run: Candidate, **hints: Any) -> float:
    """In milliseconds. The hints say how long Inductor's own timer would take."""
    began = time.perf_counter()
    run()
    torch.cuda.synchronize()
    fitting = int(SECONDS_FOR_A_CANDIDATE / (time.perf_counter() - began))
    for head_start in HEAD_STARTS:
        times, was_ahead = sample(run, min(max(fitting, FEWEST_SAMPLES), MOST_SAMPLES), head_start)
        if was_ahead:
            break
    return statistics.median(times)


@contextlib.contextmanager
def steady_autotuning(series: Json) -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        undo.enter_context(mock.patch.object(benchmarker, "benchmark_gpu", time_candidate))
        if series["kind"] == "compile_tuned" and series["is_check"]:
            # A check is not timed, and the descent is most of a search's cost.
            stay = mock.patch.object(CachingAutotuner, "coordinate_descent_tuning", keep_launcher)
            undo.enter_context(stay)
        yield


def keep_launcher(tuner: CachingAutotuner, launcher: Any, *args: Any, **kwargs: Any) -> Any:
    return launcher
