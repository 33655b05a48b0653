"""The helpers of `compile_tuned`, against the parts of Inductor that they stand in for."""

import fcntl

import pytest

pytest.importorskip("torch")
pytest.importorskip("triton")

from torch._inductor.runtime.autotune_cache import LocalAutotuneCache
from torch._inductor.runtime.benchmarking import benchmarker
from torch._inductor.select_algorithm import AlgorithmSelectorCache

from isokern.bridge.pytorch.precompile import NeedsTheDevice
from isokern.bridge.pytorch.tune_ahead import Turns, storing_no_choice


@pytest.fixture
def turns(tmp_path):
    with (tmp_path / "lock").open("wb") as file:
        yield Turns(file)


def is_locked(turns):
    with open(turns.lock_file.name, "rb") as other:
        try:
            fcntl.flock(other, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        return False


def test_the_lock_is_free_while_a_running_graph_compiles(turns):
    seen = []
    with turns.holding(True):
        seen.append(is_locked(turns))
        with turns.holding(False):
            seen.append(is_locked(turns))
        seen.append(is_locked(turns))
    assert [*seen, is_locked(turns)] == [True, False, True, False]


def test_a_kernels_best_launch_is_not_stored(turns, tmp_path):
    with storing_no_choice(turns):
        LocalAutotuneCache().put(str(tmp_path / "helper.best_config"), {"XBLOCK": 1})
    LocalAutotuneCache().put(str(tmp_path / "worker.best_config"), {"XBLOCK": 1})
    assert [file.name for file in tmp_path.glob("*.best_config")] == ["worker.best_config"]


def test_nothing_is_timed_until_the_graph_runs(turns, monkeypatch):
    monkeypatch.setattr(benchmarker, "benchmark_gpu", lambda run: 7)
    with storing_no_choice(turns):
        with pytest.raises(NeedsTheDevice):
            benchmarker.benchmark_gpu(None)
        with pytest.raises(NeedsTheDevice):
            AlgorithmSelectorCache.benchmark_in_current_process([], [], None, None)
        with turns.holding(True):
            assert benchmarker.benchmark_gpu(None) == 7
