"""The helpers of `compile_tuned`."""

import fcntl

import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("triton")

from isokern.bridge.pytorch.tune_ahead import Turns, stand_in_inputs  # noqa: E402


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


def test_stand_in_inputs_spread_over_the_ranges_of_the_real_ones():
    dtypes = {"x": "f32", "starts": "i32", "columns": "i32", "other": "i32"}
    layout = {"shape": [1001], "strides": [1], "offset": 0}
    views = [{"name": name, "dtype": dtypes[name], "buffer": i} | layout for i, name in enumerate(dtypes)]
    ranges = {"offsets": {"starts": 3000}, "indices": {"columns": 7}}
    torch.manual_seed(0)
    inputs = stand_in_inputs({"inputs": views, "buffer_bytes": [4004] * 4} | ranges, torch.device("cpu"))
    assert 0.9 < inputs["x"].std() < 1.1
    assert inputs["starts"].tolist() == list(range(0, 3001, 3))
    assert set(inputs["columns"].tolist()) == set(range(7))
    assert not inputs["other"].any()
