"""The corpus at its checks: its references against PyTorch, and its Triton ports in Triton's interpreter."""

import json

import pytest
from harness import ROOT

torch = pytest.importorskip("torch")
numpy = pytest.importorskip("numpy")

import dumped  # noqa: E402
import triton.language as tl  # noqa: E402
from test_operators import rounding_once  # noqa: E402
from triton.runtime.interpreter import InterpreterBuilder, TensorHandle  # noqa: E402
from triton_plan import launches_of  # noqa: E402

from isokern.bridge.pytorch.operators import TENSOR_OPERATORS  # noqa: E402
from isokern.bridge.pytorch.tensors import TORCH_DTYPES  # noqa: E402

PATTERNS = ROOT / "corpus/patterns"
SMS = 132


def patterns_with(file):
    return sorted(path.parent.name for path in PATTERNS.glob(f"*/{file}"))


def scaled_by_blocks(self, mat2, scale_a, scale_b, out_dtype):
    across = scale_a.repeat_interleave(128, 1)
    both_ways = scale_b.repeat_interleave(128, 0).repeat_interleave(128, 1)[:, : mat2.size(1)]
    return ((self.float() * across) @ (mat2.float() * both_ways)).to(out_dtype)


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    """Only on a CPU does PyTorch add in bf16, and lack scales by blocks."""
    monkeypatch.setitem(
        TENSOR_OPERATORS, "avg_pool2d_backward", rounding_once(TENSOR_OPERATORS["avg_pool2d_backward"])
    )
    monkeypatch.setitem(TENSOR_OPERATORS, "_scaled_mm", scaled_by_blocks)


@pytest.mark.parametrize("pattern", patterns_with("pattern.json"))
def test_reference_agrees_with_pytorch_on_every_edge_draw(pattern, dump_reference, as_on_a_gpu):
    draws = [json.loads(line) for line in dump_reference("--edges", PATTERNS, pattern)]
    assert draws
    assert [found for draw in draws for found in dumped.disagreements(draw, dumped.run_on_cpu(draw))] == []


@pytest.mark.parametrize("pattern", patterns_with("pattern.json"))
def test_reference_agrees_with_pytorch_and_allows_little(pattern, corpus_checks, as_on_a_gpu):
    for check in corpus_checks(pattern):
        assert dumped.disagreements(check, dumped.run_on_cpu(check)) == []
    # A check of one element may be all cancellation, so one tight check is enough.
    assert not all(dumped.vague_outputs(check) for check in corpus_checks(pattern))


@pytest.fixture
def true_narrow_floats(monkeypatch):
    """The interpreter rounds to bf16 and FP8 unlike a GPU, and computes on a bf16's bits as integers."""
    cast, dot = InterpreterBuilder.cast_impl, InterpreterBuilder.create_dot

    def widened(handle):
        if handle.dtype.scalar != tl.bfloat16:
            return handle
        return TensorHandle((handle.data.astype(numpy.uint32) << 16).view(numpy.float32), tl.float32)

    def rounding_cast(self, handle, to):
        if to.scalar != tl.bfloat16:
            return cast(self, widened(handle), to)
        rounded = torch.tensor(widened(handle).data.astype(numpy.float32)).bfloat16()
        return TensorHandle(rounded.view(torch.uint16).numpy(), tl.bfloat16)

    def to_fp8(self, handle, to, mode, convert=InterpreterBuilder.create_fp_to_fp):
        if to.scalar != tl.float8e4nv:
            return convert(self, handle, to, mode)
        rounded = torch.tensor(handle.data).clamp(-448, 448).to(torch.float8_e4m3fn)
        return TensorHandle(rounded.view(torch.uint8).numpy(), to.scalar)

    def arithmetic(self, a, b, operation, binary=InterpreterBuilder.binary_op):
        result = binary(self, widened(a), widened(b), operation)
        return rounding_cast(self, result, tl.bfloat16) if a.dtype.scalar == tl.bfloat16 else result

    def fma(self, a, b, c, exact=InterpreterBuilder.create_fma):
        return rounding_cast(self, exact(self, widened(a), widened(b), widened(c)), c.dtype)

    def bf16(self, value):
        return rounding_cast(self, self.get_fp32(value), tl.bfloat16)

    replaced = {"cast_impl": rounding_cast, "create_fp_to_fp": to_fp8, "binary_op": arithmetic}
    for name, function in (replaced | {"create_fma": fma, "get_bf16": bf16}).items():
        monkeypatch.setattr(InterpreterBuilder, name, function, raising=False)
    monkeypatch.setattr(
        InterpreterBuilder, "create_dot", lambda self, a, b, *rest: dot(self, widened(a), widened(b), *rest)
    )


def interpret(check):
    series, tensors = check["series"], dumped.inputs_of(check)
    for view in series["outputs"]:
        blank = torch.empty_strided(view["shape"], view["strides"], dtype=TORCH_DTYPES[view["dtype"]])
        tensors.setdefault(view["name"], blank.fill_(99))
    values = {name: v["dtype"] if isinstance(v, dict) else v for name, v in series["values"].items()}
    for step in launches_of(PATTERNS / check["pattern"] / "triton.py", values, tensors, SMS):
        step()
    return tensors


@pytest.mark.skipif(
    numpy.lib.NumpyVersion(numpy.__version__) >= "2.4.0", reason="the interpreter needs NumPy 2.3"
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")  # NumPy, in masked lanes.
@pytest.mark.parametrize("pattern", patterns_with("triton.py"))
def test_triton_port_is_right_in_the_interpreter(pattern, corpus_checks, true_narrow_floats):
    for check in corpus_checks(pattern):
        assert dumped.disagreements(check, interpret(check)) == []


def plan_of(file):
    lines = [line for line in file.read_text().splitlines() if line.startswith("#@")]
    return "\n".join(lines).replace("num_worker_warps", "num_warps")


@pytest.mark.parametrize("pattern", patterns_with("cutile.py"))
def test_cutile_port_has_the_plan_of_its_triton_mirror(pattern):
    assert plan_of(PATTERNS / pattern / "cutile.py") == plan_of(PATTERNS / pattern / "triton.py") != ""
