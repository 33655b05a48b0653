"""The timer of Inductor's candidates, on a simulated GPU."""

import pytest

torch = pytest.importorskip("torch")

from torch._inductor.runtime.benchmarking import benchmarker  # noqa: E402
from torch._inductor.runtime.triton_heuristics import CachingAutotuner  # noqa: E402

from isokern.bridge.pytorch import autotuning  # noqa: E402

CYCLES_IN_A_MILLISECOND = 2_000_000


class Gpu:
    """Works through its queue in order, and idles when that is empty. Times are in milliseconds."""

    L2_cache_size = 64

    def __init__(self):
        self.now = self.busy_until = 0.0

    def launch(self, takes, processor_takes=0.0):
        self.now += processor_takes
        self.busy_until = max(self.busy_until, self.now) + takes

    def synchronize(self):
        self.now = max(self.now, self.busy_until)


class Event:
    def __init__(self, card):
        self.card = card

    def record(self):
        self.at = max(self.card.now, self.card.busy_until)

    def query(self):
        return self.at <= self.card.now

    def elapsed_time(self, end):
        return end.at - self.at


@pytest.fixture
def card(monkeypatch):
    card = Gpu()
    monkeypatch.setattr(torch, "empty", lambda size, **more: torch.zeros(size))
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda: card)
    monkeypatch.setattr(torch.cuda, "synchronize", card.synchronize)
    monkeypatch.setattr(torch.cuda, "Event", lambda enable_timing: Event(card))
    monkeypatch.setattr(torch.cuda, "_sleep", lambda cycles: card.launch(cycles / CYCLES_IN_A_MILLISECOND))
    return card


@pytest.mark.parametrize("processor_takes", [0.001, 0.05, 1.5])
def test_a_short_kernel_reads_the_same_however_slowly_it_is_launched(card, processor_takes):
    with autotuning.steady_autotuning({"kind": "compile"}):
        read = benchmarker.benchmark(lambda: card.launch(0.003, processor_takes), device="cuda")
    assert read == pytest.approx(0.003)


def test_a_candidate_that_waits_for_the_gpu_is_timed_all_the_same(card):
    def run():
        card.launch(0.25)
        card.synchronize()

    assert autotuning.time_candidate(run) == pytest.approx(0.25)


@pytest.mark.parametrize("is_check", [False, True])
def test_only_a_check_goes_without_the_coordinate_descent(monkeypatch, is_check):
    monkeypatch.setattr(CachingAutotuner, "coordinate_descent_tuning", lambda tuner, launcher: "better")
    with autotuning.steady_autotuning({"kind": "compile_tuned", "is_check": is_check}):
        assert CachingAutotuner.coordinate_descent_tuning(None, "first") == (
            "first" if is_check else "better"
        )
