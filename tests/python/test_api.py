"""`isokern.compare`, `assert_matches` and `results`, on the host device and on a GPU."""

import copy
import ctypes
import importlib
import math
import os
import signal
import subprocess
import sys
import sysconfig
import threading

import pytest
from harness import ROOT

torch = pytest.importorskip("torch")

import triton  # noqa: E402
import triton.language as tl  # noqa: E402
from torch import nn  # noqa: E402

import isokern  # noqa: E402


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)


@pytest.fixture(scope="module", autouse=True)
def closing():
    yield
    isokern.close()


def statuses(report):
    return {result.port: result.status for result in report if result.port in report.candidates}


def softmax(x):
    return torch.softmax(x, -1)


def stable(x):
    e = (x - x.amax(-1, keepdim=True)).exp()
    return e / e.sum(-1, keepdim=True)


def unstable(x):
    return x.exp() / x.exp().sum(-1, keepdim=True)


def triple(x):
    return x * 3


def on(device):
    return "cpu" if device == "host" else f"cuda:{device}"


def test_candidates_are_gated_timed_and_stored(device):
    x = torch.randn(4, 33, device=on(device))
    report = isokern.compare(softmax, {"stable": stable, "unstable": unstable}, (x,), run="nightly")
    assert statuses(report) == {"stable": "ok", "unstable": "wrong"} and not report.ok
    assert report["stable"].kernel_us > 0 and report["unstable"].kernel_us is None
    assert "subtract the maximum" in report["unstable"].reason
    assert set(report["stable"].ratios) == (set() if device == "host" else {"compile", "floor"})
    stored = {record["port"]: record for record in isokern.results("isokern.db", "nightly")}
    assert stored["stable"] == report["stable"].record
    assert (stored["stable"]["pattern"], stored["stable"]["point"]) == ("softmax", "f32_4x33")


def test_each_tuple_is_a_point_and_the_command_pairs_them_all(project):
    inputs = [(torch.randn(5),), (torch.randn(2, 3).half(),), (torch.rand(5),)]
    report = isokern.compare(triple, {"sum": lambda x: x + 2 * x}, inputs, beside=["generic"])
    assert report.points == ["f32_5", "f16_2x3", "f32_5_v2"] and report.ok
    assert report["sum", 1] is report["sum", "f16_2x3"]
    assert report["sum", 0].ratios["generic"] == report["sum", 0].kernel_us / report["generic", 0].kernel_us
    with pytest.raises(KeyError, match="3 points"):
        report["sum"]
    assert project.json("compare", "generic", "sum")["comparable"] == 3


def test_the_examples_set_the_fills():
    def gathers(x, rows, order, offsets):
        return x[rows][order] + offsets.sum()

    x = 5 + 2 * torch.rand(300, 20)
    inputs = (x, torch.tensor([9, 7, 7, 8]), torch.tensor([2, 0, 3, 1]), torch.tensor([0, 4, 4, 9]))
    (pattern,) = isokern.compare(gathers, gathers, inputs).patterns.values()
    fills = [one["fill"] for one in pattern["inputs"].values()]
    assert fills == ["uniform(5.0, 7.0)", "uniform(7, 10)", "permutation()", "row_offsets(9)"]


def test_the_examples_are_themselves_a_draw(device):
    x = torch.randn(6, 9, device=on(device))[1:, ::2]
    x[2, 3] = 0.8125123
    report = isokern.compare(triple, lambda x: torch.where(x == 0.8125123, 0, x * 3), (x,))
    assert report["candidate"].reason.startswith("on the examples: out[2, 3]: expected 2.4375")


def test_examples_on_which_the_reference_has_no_meaning_are_refused():
    def lookup(table, rows):
        return table[rows]

    with pytest.raises(isokern.Error, match="no meaning on the examples"):
        isokern.compare(lookup, lookup, (torch.randn(4, 2), torch.tensor([0, 9, 1])))


def test_a_candidate_that_faults_costs_one_result():
    def raises(x):
        return x.nothing

    calls = []

    def raises_later(x):
        calls.append(None)
        return x * 3 if len(calls) < 5 else 1 / 0

    candidates = {
        "raises": raises,
        "later": raises_later,
        "dies": lambda x: os.kill(os.getpid(), signal.SIGSEGV),
        "unwritten": torch.empty_like,
        "halved": lambda x: (x * 3).half(),
        "meddles": lambda x: x.mul_(3).clone(),
        "right": triple,
    }
    report = isokern.compare(triple, candidates, torch.randn(7))
    assert list(statuses(report).values()) == [*3 * ["crashed"], *3 * ["wrong"], "ok"]
    assert report["raises"].reason.startswith(f"{__file__}:{raises.__code__.co_firstlineno + 1}: Attribute")
    assert "ZeroDivisionError" in report["later"].reason and "signal 11" in report["dies"].reason


def test_what_is_left_unwritten_does_not_pass_for_zeros():
    def upper_only(x):
        y = torch.empty_like(x)
        rows, columns = torch.triu_indices(*x.shape)
        y[rows, columns] = x[rows, columns]
        return y

    assert statuses(isokern.compare(lambda x: x.triu(), upper_only, torch.randn(3, 3))) == {
        "upper_only": "wrong"
    }


def test_scalars_keywords_several_outputs_and_updates_reach_the_candidate():
    def pair(x, *, scale):
        return {"sum": x.sum() * scale, "most": x.amax()}

    def swapped(x, *, scale):
        return {"most": x.amax(), "sum": scale * x.sum()}

    def adds(total, x, times):
        total += times * x

    assert isokern.compare(pair, swapped, {"x": torch.randn(9), "scale": 0.5}).ok
    updates = {
        "adds": lambda total, x, times: total.add_(x, alpha=times),
        "copies": lambda t, x, n: t + n * x,
    }
    report = isokern.compare(adds, updates, (torch.randn(5), torch.randn(5), 2))
    assert statuses(report) == {"adds": "ok", "copies": "wrong"}


def test_a_modules_weights_are_redrawn_for_every_candidate_that_shares_or_copies_them():
    norm = nn.RMSNorm(12, eps=1e-6)

    def unscaled(x):
        return x * (x.square().mean(-1, keepdim=True) + 1e-6).rsqrt()

    candidates = {
        "copy": copy.deepcopy(norm),
        "shares": lambda x, row=norm.weight[None]: unscaled(x) * row,
        "forgets": unscaled,
    }
    report = isokern.compare(norm, candidates, torch.randn(3, 12))
    assert statuses(report) == {"copy": "ok", "shares": "ok", "forgets": "wrong"}


def test_weights_keep_their_values_for_a_candidate_that_has_repacked_them():
    layer = nn.Linear(6, 6, bias=False)
    packed = layer.weight.detach().t().contiguous()
    candidates = {
        "packed": lambda x: x @ packed,
        "turned": lambda x: x @ packed.t(),
        "other": nn.Linear(6, 6),
    }
    report = isokern.compare(layer, candidates, torch.randn(3, 6))
    assert statuses(report) == {"packed": "ok", "turned": "wrong", "other": "wrong"}
    assert "kept their values in every draw: weight." in str(report)


def test_a_tensor_that_the_reference_closes_over_keeps_its_values():
    mask = torch.ones(4, 4).tril()
    report = isokern.compare(lambda x: x * mask, lambda x: x.tril(), torch.randn(4, 4), finite=["x"])
    assert report.ok and list(report.patterns["f32_4x4"]["inputs"]) == ["x", "mask"]


def test_a_user_may_narrow_the_draws_and_the_report_says_so():
    x, rows = torch.randn(4, 8), torch.tensor([3, 1])
    assert "only for finite x" in str(isokern.compare(triple, lambda x: 3 * x.nan_to_num(), x, finite=True))
    assert not isokern.compare(triple, lambda x: 3 * x.nan_to_num(), x).ok
    tame = isokern.compare(softmax, unstable, x, stress=False)
    assert tame.ok and "edge draws were left out" in str(tame)
    assert isokern.compare(lambda x, R: x[R], lambda x, R: x[[3, 1]], (x, rows), keep=["R"]).ok
    assert not isokern.compare(lambda x, R: x[R], lambda x, R: x[[3, 1]], (x, rows)).ok


def test_a_path_is_a_port_and_its_headers_are_read_anew(tmp_path, device):
    port = tmp_path / "scale.cu"
    port.write_text("""//@ launch(k, grid=1, block=numel(x), args=[x, out])
#include "factor.cuh"
extern "C" __global__ void k(const float* x, float* y) { y[threadIdx.x] = FACTOR * x[threadIdx.x]; }
""")
    found = []
    for factor in (3, 4):
        (tmp_path / "factor.cuh").write_text(f"#define FACTOR {factor}\n")
        found.append(isokern.compare(triple, {"cuda": port}, torch.randn(9), device=device)["cuda"].status)
    assert found == ["ok", "wrong"]


def test_the_code_that_is_judged_is_the_interpreters_and_not_the_files(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    text = "import threading\nLOCK = threading.Lock()\ndef scale(x): return x * {}\n"
    (tmp_path / "edited.py").write_text(text.format(3))
    module = importlib.import_module("edited")

    def imports_it(x):
        import edited

        return edited.scale(x)

    def judged():
        report = isokern.compare(
            triple, {"held": lambda x: module.scale(x), "imports": imports_it}, torch.randn(5)
        )
        return list(statuses(report).values()), report["held"].record["source_hash"]

    first = judged()
    (tmp_path / "edited.py").write_text(text.format(40))
    unloaded = judged()
    importlib.reload(module)
    reloaded = judged()
    del sys.modules["edited"]
    assert (first[0], unloaded[0], reloaded[0]) == (["ok", "ok"], ["ok", "wrong"], ["wrong", "wrong"])
    assert first[1] == unloaded[1] != reloaded[1]


@triton.jit
def times(x, FACTOR: tl.constexpr):
    return x * FACTOR


@triton.autotune([triton.Config({"BLOCK": 8})], key=["n"])
@triton.jit
def scale_kernel(x, y, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, times(tl.load(x + i, i < n), 3), i < n)


def launch_scale(x):
    y = torch.empty_like(x)
    scale_kernel[lambda meta: (triton.cdiv(len(x), meta["BLOCK"]),)](x, y, len(x))
    return y


def test_a_triton_kernel_runs_behind_its_own_launcher(device):
    """On the host under Triton's interpreter, which these tests switch on, and on a GPU compiled."""
    isokern.assert_matches(launch_scale, triple, (torch.randn(13, device=on(device)),))


def test_a_compiled_triton_kernel_is_copied_with_the_text_that_it_was_defined_with(tmp_path):
    (tmp_path / "kernels.py").write_text("""
import pathlib, pickle, triton, triton.language as tl
from triton.backends.compiler import GPUTarget
from isokern.trial.pickling import dump

THREE = tl.constexpr(3)

@triton.jit
def times(x, FACTOR: tl.constexpr = THREE):
    return x * FACTOR

@triton.autotune([triton.Config({}), triton.Config({}, num_warps=2)], key=[], reset_to_zero=["x"])
@triton.jit
def kernel(x):
    tl.store(x, times(tl.load(x)))

pathlib.Path(__file__).write_text("")
copied = pickle.loads(dump(kernel, id).data)
source = triton.compiler.ASTSource(copied.fn, {"x": "*fp32"})
ptx = triton.compile(source, GPUTarget("cuda", 90, 32)).asm["ptx"]
print(copied.fn is not kernel.fn, len(copied.configs), "0f40400000" in ptx)  # That is 3.0.
""")
    environment = os.environ | {"TRITON_INTERPRET": "0", "PYTHONPATH": str(ROOT / "python")}
    assert subprocess.check_output([sys.executable, "kernels.py"], env=environment) == b"True 2 True\n"


def test_extensions_operators_and_compiled_functions_are_copied(tmp_path):
    (tmp_path / "factor.c").write_text("""#include <Python.h>
static PyObject* get(PyObject* self, PyObject* none) { return PyLong_FromLong(3); }
static PyMethodDef methods[] = {{"get", get, METH_NOARGS}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "factor", 0, 0, methods};
PyMODINIT_FUNC PyInit_factor(void) { return PyModuleDef_Init(&definition); }
""")
    include = "-I" + sysconfig.get_path("include")
    subprocess.run(["gcc", "-shared", "-fPIC", include, "factor.c", "-o", "factor.so"], check=True)
    spec = importlib.util.spec_from_file_location("factor", tmp_path / "factor.so")
    extension = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(extension)

    @torch.library.custom_op("api_test::triple", mutates_args=())
    def operator(x: torch.Tensor) -> torch.Tensor:
        return x * 4

    operator.register_kernel("cpu")(triple)

    class Function(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return x * 3

    candidates = {
        "module": lambda x: x * extension.get(),
        "function": lambda x, get=extension.get: x * get(),
        "operator": operator,
        "by_name": lambda x: torch.ops.api_test.triple(x),
        "overload": torch.ops.api_test.triple.default,
        "autograd": Function.apply,
        "compiled": torch.compile(triple, backend="eager", fullgraph=True),
    }
    report = isokern.compare(triple, candidates, torch.randn(5))
    assert report.ok, report


def test_an_extensions_launch_on_the_default_stream_goes_to_the_one_that_is_captured(tmp_path):
    """With a stand-in for CUDA's runtime, which tells the stream that it was given."""
    push = "typedef struct { unsigned x, y, z; } D;\n"
    push += "int __cudaPushCallConfiguration(D g, D b, long bytes, long stream)"
    (tmp_path / "runtime.c").write_text(push + " { return g.z == 3 && b.x == 4 && bytes == 7 ? stream : 0; }")
    launch = "__cudaPushCallConfiguration((D){1, 2, 3}, (D){4, 5, 6}, 7, stream)"
    (tmp_path / "launches.c").write_text(f"{push};\nint launch(long stream) {{ return {launch}; }}")
    subprocess.run(["gcc", "-shared", "-fPIC", "runtime.c", "-o", "runtime.so"], check=True)
    subprocess.run(
        ["gcc", "-shared", "-fPIC", "launches.c", tmp_path / "runtime.so", "-o", "launches.so"], check=True
    )

    def scales_by_streams(x, library=str(tmp_path / "launches.so")):
        ctypes.c_void_p.in_dll(ctypes.CDLL(None), "isokern_default_stream").value = 10
        launch = ctypes.CDLL(library).launch
        return x * (launch(ctypes.c_long(0)) - launch(ctypes.c_long(7)))

    isokern.assert_matches(scales_by_streams, triple, torch.randn(5))


def test_an_extension_from_load_inline_is_timed(gpu, tmp_path):
    source = """__global__ void kernel(const float* x, float* y) { y[threadIdx.x] = 3 * x[threadIdx.x]; }
torch::Tensor scale(torch::Tensor x) {
  auto y = torch::empty_like(x);
  kernel<<<1, x.numel()>>>(x.data_ptr<float>(), y.data_ptr<float>());
  return y;
}"""
    declared = "torch::Tensor scale(torch::Tensor x);"
    made = importlib.import_module("torch.utils.cpp_extension").load_inline(
        "scales", declared, source, functions=["scale"], build_directory=str(tmp_path)
    )
    assert isokern.compare(triple, made.scale, torch.randn(64, device="cuda"))["scale"].kernel_us > 0


def test_assert_matches_names_the_element_and_stores_nothing(tmp_path):
    x = torch.randn(3, 17)
    isokern.assert_matches(stable, softmax, (x,))
    with pytest.raises(
        AssertionError, match=r"is imprecise at f32_3x17: out\[\d, \d+\]: expected .*\n.*\nseed=7 "
    ):
        isokern.assert_matches(lambda x: stable(x).bfloat16().float(), softmax, (x,), seed=7)
    assert list(tmp_path.iterdir()) == []


def test_the_users_interpreter_is_left_as_it_was():
    x = torch.randn(5)
    before = (x.tolist(), torch.get_rng_state().tolist(), dict(os.environ), list(sys.path))
    isokern.compare(triple, lambda x: x.mul_(3), x)
    assert (x.tolist(), torch.get_rng_state().tolist(), dict(os.environ), list(sys.path)) == before


@pytest.mark.parametrize("name", ["eager", "auto_cuda"])
def test_a_lone_candidate_does_not_take_the_name_of_one_of_isokerns_series(name):
    def candidate(x):
        return x * 3

    candidate.__name__ = name
    assert statuses(isokern.compare(triple, candidate, torch.randn(5))) == {f"my_{name}": "ok"}


def test_a_transposed_convolution_may_put_zeros_between_its_inputs():
    def spread(x, w):
        return torch.nn.functional.conv_transpose1d(x, w, stride=2)

    def with_zeros(x, w, filler=0.0):
        stuffed = torch.stack([x, torch.full_like(x, filler)], -1).flatten(-2)[..., :-1]
        return torch.nn.functional.conv1d(stuffed, w.transpose(0, 1).flip(-1), padding=2)

    candidates = {"zeros": with_zeros, "nans": lambda x, w: with_zeros(x, w, math.nan)}
    report = isokern.compare(spread, candidates, (torch.randn(2, 3, 9), torch.randn(3, 4, 3)))
    assert statuses(report) == {"zeros": "ok", "nans": "wrong"}


def test_a_name_stays_text_in_a_notebook():
    page = isokern.compare(triple, {"<b>&": triple}, torch.randn(5))._repr_html_()
    assert "<td>&lt;b&gt;&amp;</td>" in page and "<b>" not in page


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"reference": 3}, "give a function or a module"),
        ({"reference": lambda x: x.cumprod(0)}, "a reference has no cumprod"),
        ({"reference": lambda x: x if x.sum() > 0 else -x}, r"cannot be traced: .*test_api.py:\d+"),
        ({"candidates": {}}, "no candidates"),
        ({"candidates": {"a": 3}}, "give a callable, or a port's path"),
        ({"candidates": {"a:b": triple}}, "cannot name a series"),
        ({"candidates": {"floor": triple}}, "give the candidate another name"),
        ({"candidates": "absent.cu"}, "absent.cu"),
        ({"candidates": lambda x, lock=threading.Lock(): x}, "cannot be copied .* '_thread.lock'"),  # noqa: B008
        ({"inputs": []}, "hold no tensor"),
        ({"inputs": torch.empty(2**28, device="meta"), "device": "host"}, "too large for the CPU"),
        ({"keep": ["y"]}, "no input 'y'; there are x"),
        ({"beside": ["compiled"]}, "compile"),
        ({"run": "a:b"}, "a:b"),
        ({"options": ["--colour"]}, "--colour"),
    ],
)
def test_a_misuse_is_an_error_that_names_it(changed, message):
    with pytest.raises(isokern.Error, match=message):
        isokern.compare(**{"reference": triple, "candidates": triple, "inputs": torch.ones(3)} | changed)


def test_results_are_numbers_and_an_unknown_run_is_an_error():
    isokern.compare(triple, lambda x: x * math.inf, torch.randn(5), db="other.db")
    (record,) = isokern.results("other.db")
    assert record["status"] == "wrong" and isinstance(record["margin"], float)
    with pytest.raises(isokern.Error, match="--help"):
        isokern.results("other.db", "--help")
