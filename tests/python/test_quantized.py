"""Floats of 8 and 4 bits, and bit casts: against PyTorch, through the gate, and into each language."""

import json
import math

import pytest
from harness import needs

torch = pytest.importorskip("torch")

import dumped  # noqa: E402

from isokern.bridge.pytorch.tensors import TORCH_DTYPES  # noqa: E402

FP8 = ["f8e4m3", "f8e5m2", "f8e8m0"]
FP4_VALUES = [0, 0.5, 1, 1.5, 2, 3, 4, 6]
HOST = ("--device", "host")


def pattern(reference, outputs=("y",), **inputs):
    described = {
        name: {"dtype": dtype, "shape": shape, **dict(more)} for name, (dtype, shape, *more) in inputs.items()
    }
    return {
        "inputs": described,
        "reference": reference.split("; "),
        "outputs": list(outputs),
        "points": {"real": {"SIZE": 1}},
        "checks": {"check": {"SIZE": 0}},
    }


@pytest.fixture
def check_of(project, dump_reference):
    def dump(*arguments, **inputs):
        (check,) = map(json.loads, dump_reference(project.add("case", pattern(*arguments, **inputs)).corpus))
        assert "error" not in check, check["error"]
        return check

    return dump


def values_of(check, key="value"):
    return torch.tensor([float(number) for number in check["expected"][0][key]], dtype=torch.float64)


@pytest.mark.parametrize("dtype", FP8)
def test_every_byte_means_what_it_does_to_pytorch(check_of, dtype):
    check = check_of(f"y = cast(view(cast(arange(256), u8), {dtype}), f64)")
    expected = torch.arange(256).to(torch.uint8).view(TORCH_DTYPES[dtype]).double()
    torch.testing.assert_close(values_of(check), expected, rtol=0, atol=0, equal_nan=True)
    assert not values_of(check, "tolerance").any()


def test_the_first_of_a_pair_lies_in_the_low_half(check_of):
    check = check_of("y = cast(view(cast(arange(16) + 16 * 7, u8), f4e2m1), f32)")
    assert values_of(check).view(16, 2).tolist() == [
        [sign * size, 6] for sign in (1, -1) for size in FP4_VALUES
    ]


@pytest.mark.parametrize("dtype", FP8)
def test_every_f16_is_rounded_as_pytorch_rounds_it(check_of, dtype):
    check = check_of(f"y = cast(view(cast(arange(65536), i16), f16), {dtype})")
    halves = torch.arange(65536).to(torch.int16).view(torch.float16)
    expected = halves.float().to(TORCH_DTYPES[dtype]).double()
    torch.testing.assert_close(values_of(check), expected, rtol=0, atol=0, equal_nan=True)
    # Past the range a GPU saturates, so only there is a port free.
    is_free = values_of(check, "tolerance") + values_of(check, "jump").abs() > 0
    assert torch.equal(is_free, ~expected.isfinite() & ~halves.isnan())


def test_four_bits_round_to_even_and_saturate(check_of):
    check = check_of("y = cast(cast(cast(arange(-2, 30), f32) / 4, f4e2m1), f32)")
    quarters = [-0.5, 0, 0, 0, 0.5, 1, 1, 1, 1.5, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4]
    assert values_of(check).tolist() == quarters + 9 * [6]


@pytest.mark.parametrize(
    "reference",
    [
        "y = cast(w, f32) * x",
        "y = cast(t(w)[1::2], f32)",
        "y = view(w, u8)",
        "y = view(cast(x * 3, f4e2m1), i16)",
        "y = cast(view(view(x, u8), f4e2m1), f32)",
        "y = cast(cat([w, w[:, 1:4], zeros([6, 1], f4e2m1)], 1), f32)",
        "y = view(view(x, i32) >> 23 << 23, f32)",
    ],
)
def test_pytorch_agrees_on_half_bytes_and_bit_casts(check_of, reference):
    check = check_of(reference, w=("f4e2m1", [6, 8], ("fill", "uniform(-6, 6)")), x=("f32", [6, 8]))
    assert dumped.disagreements(check, dumped.run_on_cpu(check)) + dumped.vague_outputs(check) == []


def test_a_value_near_the_middle_may_go_to_either_neighbour_and_no_further(check_of):
    check = check_of("y = cast(exp(log(cast(arange(1, 4), f32) * 17)), f8e4m3)")
    assert values_of(check, "tolerance").tolist() == [0, 0, 0]
    outcomes = zip(values_of(check).tolist(), values_of(check, "jump").tolist(), strict=True)
    assert [{value, value + jump} for value, jump in outcomes] == [{16, 18}, {32, 36}, {52}]


QUANTIZE = """//@ launch(k, grid=1, block=64, args=[x, y, z])
#include <cuda_fp4.h>
#include <cuda_fp8.h>
extern "C" __global__ void k(const float2* x, __nv_fp4x2_e2m1* y, __nv_fp8x2_e4m3* z) {{
  const int i = threadIdx.x;
  const float2 v = x[i];
  if ({writes}) y[i] = __nv_fp4x2_e2m1({pair});
  z[i] = __nv_fp8x2_e4m3({wide});
}}
"""


def test_nvidias_conversions_pass_the_gate_and_their_misuse_does_not(project, device):
    def port(writes="true", pair="v", wide="v"):
        return QUANTIZE.format(writes=writes, pair=pair, wide=wide)

    both = pattern(
        "y = cast(x, f4e2m1); z = cast(x, f8e4m3)", ("y", "z"), x=("f32", [128], ("fill", "normal(0, 2)"))
    )
    project.add(
        "quantize",
        both,
        right=port(),
        swapped=port(pair="make_float2(v.y, v.x)"),
        unwritten=port(writes="i < 63"),
        twice_rounded=port(wide="__float22bfloat162_rn(make_float2(v.x * 1.01f, v.y))"),
    )
    ports = [
        word
        for name in ("right", "swapped", "unwritten", "twice_rounded", "generic")
        for word in ("--port", name)
    ]
    found = project.by_port("check", "--device", device, "--point", "check", *ports, code=1)
    assert {name for name, result in found.items() if result["status"] == "ok"} == {"right", "generic"}
    assert {result["status"] for result in found.values()} <= {"ok", "wrong", "imprecise"}


@pytest.mark.parametrize(
    ("reference", "spec", "message"),
    [
        ("y = x * 2", ("f8e4m3", [4]), "nothing is computed in f8e4m3; cast it first"),
        ("y = x @ t(x)", ("f8e5m2", [4, 4]), "nothing is computed in f8e5m2"),
        ("y = cast(x, f32)", ("f4e2m1", [4, 5]), "two elements to a byte"),
        ("y = cast(x, f4e2m1)", ("f32", [7]), "two elements to a byte"),
        ("y = view(x, i32)", ("u8", [6]), "must be a multiple of 4"),
        ("y = view(x, i32)", ("f64", [6]), "up to 32 bits"),
        ("y = view(t(x), u8)", ("f32", [3, 3]), "stride 1"),
    ],
)
def test_what_has_no_meaning_is_refused(project, reference, spec, message):
    assert message in project.add("bad", pattern(reference, x=spec)).run("list", code=2).stderr


TRITON = """#@ compiler(triton)
#@ launch(k, grid=1, args=[x, w, y])
import triton
import triton.language as tl

@triton.jit
def k(x, w, y):
    tl.static_assert(x.dtype.element_ty == tl.float8e4nv and w.dtype.element_ty == tl.uint8)
    at = tl.arange(0, 64)
    tl.store(y + at, tl.load(x + at).to(tl.float32) + tl.load(w + at // 2))
"""

CUTILE = """#@ compiler(cutile)
#@ launch(k, grid=1, args=[x, w, y])
import cuda.tile as ct

@ct.kernel
def k(x, w, y):
    ct.static_assert(x.dtype == ct.float8_e4m3fn and w.dtype == ct.uint8)
    ct.store(y, (0,), ct.load(x, (0,), (64,)).astype(ct.float32))
"""


@pytest.mark.parametrize(
    ("language", "source"), [("triton", TRITON), ("cutile", CUTILE)], ids=["triton", "cutile"]
)
def test_a_python_kernel_gets_fp8_as_such_and_fp4_as_bytes(project, language, source):
    needs(language)
    both = pattern("y = cast(x, f32) + cast(w, f32)", x=("f8e4m3", [64]), w=("f4e2m1", [64]))
    (built,) = project.add("both", both, **{"own.py": source}).results(
        "build", "--arch", "sm_90", "--port", "own", "--point", "check"
    )
    assert (built["status"], built["reason"]) == ("ok", "")


def test_the_floor_moves_half_a_byte_for_each_element(project):
    project.add("widen", pattern("y = cast(w, f8e4m3)", w=("f4e2m1", [1000, 1000])))
    (listed,) = project.json("list", "widen")["patterns"]
    assert listed["needs"]["real"]["bytes"] == 1_500_000
    # The input twice, the output, and 16 bytes for each element of the right answer.
    assert math.isclose(listed["needs"]["real"]["reference_bytes"], 18e6, rel_tol=1e-3)


def test_a_pattern_may_give_a_small_floats_name_to_something_else(project):
    described = {
        "inputs": {"f8e4m3": {"dtype": "f32", "shape": ["f4e2m1"]}},
        "reference": ["y = f8e4m3 * f4e2m1"],
        "points": {"real": {"f4e2m1": 64}},
        "checks": {"check": {"f4e2m1": 5}},
    }
    results = project.add("named", described).results("check", "--device", "host", "--port", "generic")
    assert {one["status"] for one in results} == {"ok"}
