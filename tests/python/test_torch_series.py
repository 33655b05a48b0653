"""What captures PyTorch's series, as far as it can be tried without a GPU."""

import contextlib
import json
import os
import socket
import subprocess
import sys
from unittest import mock

import pytest
from harness import ISOKERN, ROOT

torch = pytest.importorskip("torch")

from isokern.bridge import folders  # noqa: E402
from isokern.bridge.failures import Failure  # noqa: E402
from isokern.bridge.pytorch import capture, tensors  # noqa: E402


@pytest.fixture
def described(project):
    """Gives a series as the worker would send it. Its input lies by columns, from the third element on."""

    def describe(kind="eager", reference=("y = x * K",), source="", **more):
        x = {"dtype": "f32", "shape": [2, 3], "strides": [1, 2], "offset": 2}
        sizes = {"points": {"only": {"K": 3}}, "checks": {"small": {"K": 3}}}
        project.add("p", {"inputs": {"x": x}, "reference": list(reference), "outputs": ["y"]} | sizes)
        graph = json.loads(project.run("show", "p", "--graph", "--point", "only").stdout)
        port = {"file": "port.py", "source": source, "folders": [], "constants": {}} if source else {}
        return graph | {"kind": kind, "is_check": False} | port | more

    return describe


@pytest.fixture
def memory():
    return torch.arange(8.0)


@pytest.fixture
def host(memory, described):
    """Captures on the CPU, where a graph records nothing and the series simply runs."""
    studio = capture.GpuStudio("cuda:0", None)
    studio.device, studio.stream = torch.device("cpu"), None
    calls = dict.fromkeys(["CUDAGraph", "synchronize", "set_stream", "current_stream"], mock.DEFAULT)
    with mock.patch.multiple(
        torch.cuda, **calls, set_sync_debug_mode=mock.DEFAULT, stream=contextlib.nullcontext
    ):

        def ask(*arguments, **named):
            question = {"series": described(*arguments, **named), "addresses": [memory.data_ptr(), 0]}
            return studio.capture(question)["outputs"]

        yield ask
    studio.release()


def values_at(output):
    storage = tensors.borrow(output["address"], 24, torch.device("cpu"))
    return torch.empty(0).set_(storage, 0, output["shape"], output["strides"]).tolist()


def test_eager_reads_the_workers_memory_and_says_where_its_output_lies(host):
    [y] = host()
    assert (y["dtype"], y["strides"], values_at(y)) == ("f32", [1, 2], [[6, 12, 18], [9, 15, 21]])


def test_an_updated_input_follows_the_returned_outputs_and_stays_in_place(host, memory):
    lines = ["y = x + 0", "copy_(x, 7)"]
    _, x = host(reference=lines)
    assert x["address"] == memory.data_ptr() + 8
    assert memory.tolist() == [0, 1] + 6 * [7]


def test_a_reference_may_use_any_name(host):
    [y] = host(reference=["lambda = x + 0", "add = add(lambda, 1)", "K = K - 1", "y = add * K"])
    assert values_at(y) == [[6, 10, 14], [8, 12, 16]]


@pytest.mark.parametrize("returned", ["x * F", "[x * F]", "{'y': x * F}"])
def test_a_port_gets_the_constants_that_it_names(host, returned):
    [y] = host("port", source=f"def run(x, F):\n    return {returned}", constants={"F": 2, "OTHER": 1})
    assert values_at(y) == [[4, 8, 12], [6, 10, 14]]


def test_a_stored_port_finds_the_oracles_harness_under_the_name_that_it_was_written_with(host):
    source = "from isokern_bridge.pytorch.oracles import Harness\n"
    source += "def run(x): return x * len(Harness(__file__).link.name)"
    [y] = host("port", source=source)
    assert values_at(y)[0][0] == 2 * len("_port_oracle.py")


def test_a_port_cannot_change_the_settings_of_the_next(host):
    meddling = """import torch
torch.backends.cuda.matmul.allow_tf32 = True
torch._inductor.config.max_autotune = True
torch.set_default_dtype(torch.float64)
def run(x): return x
"""
    watching = """import torch
def run(x):
    assert torch.backends.cuda.matmul.allow_tf32 == TF32
    assert not torch._inductor.config.max_autotune and torch.get_default_dtype() == torch.float32
    return x
"""
    for tf32 in (True, False):
        host("port", source=meddling)
        assert host("port", source=watching.replace("TF32", str(tf32)), tf32=tf32)


@pytest.mark.parametrize(
    ("given", "status", "reason"),
    [
        ({"source": "x = 1"}, "compile_error", r"port.py: a torch port needs a function run\(x\)"),
        (
            {"source": "def run(a): pass"},
            "compile_error",
            r"port.py: run\(\) is given the inputs by name \(x\)",
        ),
        ({"source": "def run(x):\n    return x.nothing"}, "crashed", "port.py:2: AttributeError"),
        ({"source": "def run(x): return x, x"}, "wrong", r"returns 2 values, but the outputs are \['y'\]"),
        ({"source": "def run(x): return {'z': x}"}, "wrong", r"returns \['z'\]"),
        ({"source": "def run(x): return 3"}, "wrong", "y is of type int, not a tensor"),
        ({"source": "def run(x): return x.to('meta')"}, "wrong", "y must be a dense tensor on cpu"),
        ({"source": "runs = [0]\ndef run(x): return x + runs.pop()"}, "unsupported", "captured.*port.py:2"),
        (
            {"calls": [{"operator": "unheard_of", "arguments": [], "named": {}, "line": 0}]},
            "unsupported",
            "no operator unheard_of",
        ),
        (
            {"reference": ["s = cast(x[0, 0], i64)", "y = rand([2], s)"]},
            "unsupported",
            r"in 'y = rand\(\[2\], s\)': .*tl.rand",
        ),
    ],
)
def test_a_series_that_cannot_take_part_is_told_why(host, given, status, reason):
    with pytest.raises(Failure, match=reason) as raised:
        host("port" if "source" in given else "eager", **given)
    assert (raised.value.status, raised.value.fatal) == (status, False)


def test_a_capture_that_cannot_end_is_fatal(host):
    torch.cuda.CUDAGraph.return_value.capture_end.side_effect = RuntimeError("unjoined work")
    with pytest.raises(Failure, match="unjoined work") as raised:
        host()
    assert (raised.value.status, raised.value.fatal) == ("unsupported", True)


def test_a_cache_that_cannot_be_written_is_worked_round(tmp_path, monkeypatch):
    monkeypatch.setenv("ISOKERN_PYTHON_CACHE", str(tmp_path / "cache"))
    assert folders.torch_cache().parent == tmp_path / "cache"
    (tmp_path / "file").touch()
    monkeypatch.setenv("ISOKERN_PYTHON_CACHE", str(tmp_path / "file/cache"))
    assert folders.can_write(folders.torch_cache())


def test_another_build_of_ptxas_gets_another_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_PTXAS_PATH", str(tmp_path / "ptxas"))
    (tmp_path / "ptxas").write_text("one")
    before = folders.build_stamp()
    (tmp_path / "ptxas").write_text("another")
    assert folders.build_stamp() != before


def test_other_variables_get_another_cache(monkeypatch):
    before = folders.build_stamp()
    monkeypatch.setenv("ISOKERN_CODE_VARIABLES", "TORCHINDUCTOR_DISABLED_PASSES=ALL")
    assert folders.build_stamp() != before


def test_the_workers_compile_is_a_hit_after_a_helper_has_filled_the_cache(tmp_path, described):
    # A product needs no generated C++, whose compiler would take far longer than all the rest.
    script = f"""
from isokern.bridge.folders import use_own_torch_cache
use_own_torch_cache()
import torch
from torch._dynamo.utils import counters
from isokern.bridge.pytorch import series, precompile, tensors

given = {described("compile", ["y = x @ t(x[:, :K])"])!r}
precompile.fill_cache(given, "cpu")
print(counters["inductor"]["fxgraph_cache_miss"])
counters.clear()
inputs = tensors.input_tensors(given, lambda buffer: torch.ones(8).untyped_storage())
with series.loaded(given, torch.device("cpu")) as run:
    [y] = run(inputs)
print(y.tolist(), counters["inductor"]["fxgraph_cache_miss"], counters["inductor"]["fxgraph_cache_hit"])
"""
    environment = os.environ | {"ISOKERN_PYTHON_CACHE": str(tmp_path), "PYTHONPATH": str(ROOT / "python")}
    printed = subprocess.check_output([sys.executable, "-B", "-c", script], env=environment, text=True)
    assert printed.splitlines() == ["1", "[[3.0, 3.0], [3.0, 3.0]] 0 1"]


def test_the_worker_role_answers_a_library_through_its_callback(tmp_path):
    (tmp_path / "worker.cpp").write_text(r"""
#include <cstdio>
void* isokern_default_stream;
extern "C" void isokern_serve(const char* (*ask)(const char*)) {
  std::puts(ask(R"({"ask": "release"})"));
  std::puts(ask("nonsense"));
  std::fflush(stdout);
}""")
    subprocess.run(["g++", "-shared", "-fPIC", "worker.cpp", "-o", "worker.so"], cwd=tmp_path, check=True)
    command = [
        'exec "$0" -B "$1" worker ./worker.so cuda:0 3</dev/null',
        sys.executable,
        ROOT / "python/bridge.py",
    ]
    printed = subprocess.check_output(["bash", "-c", *command], cwd=tmp_path, stderr=subprocess.DEVNULL)
    released, refused = map(json.loads, printed.splitlines())
    assert (released, refused["status"], refused["fatal"]) == ({}, "crashed", True)


def test_the_real_worker_loads_beside_pytorch_and_ends_when_asked_no_more():
    library = ISOKERN.parents[1] / "lib/libisokern_worker.so"
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.shutdown(socket.SHUT_WR)
        command = [
            'exec "$0" -B "$1" worker "$2" cuda:0 3<&0',
            sys.executable,
            ROOT / "python/bridge.py",
            library,
        ]
        done = subprocess.run(["bash", "-c", *command], stdin=theirs, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("kind", "is_tuned"), [("compile", False), ("compile_tuned", True)])
def test_inductor_tunes_for_compile_tuned_alone(described, memory, monkeypatch, kind, is_tuned):
    from torch._inductor import compile_fx

    from isokern.bridge.pytorch import series

    seen = {}

    def note(module, examples, config_patches, **more):
        seen.update(config_patches)
        return module

    monkeypatch.setattr(compile_fx, "compile_fx", note)
    with series.loaded(described(kind), torch.device("cpu")) as run:
        assert run({"x": memory[:6].view(2, 3)})[0].tolist() == [[0, 3, 6], [9, 12, 15]]
    tuning = {"max_autotune": True, "coordinate_descent_tuning": True}
    assert seen == (tuning | {"bundle_triton_into_fx_graph_cache": False} if is_tuned else {})
