"""Holds PyTorch's tensors against a check that dump_reference has printed."""

from unittest import mock

import numpy
import torch
import triton
import triton.language as tl

from isokern.bridge.pytorch import generator, tensors
from isokern.bridge.pytorch.operators import FACTORIES

CPU = torch.device("cpu")

# An allowance wider than this share of an output's typical size would let a wrong formula through.
WIDEST = {"f64": 1e-11, "f32": 1e-4, "f16": 1e-2, "bf16": 6e-2, "f8e4m3": 2e-2}


def inputs_of(check):
    def storage_of(buffer):
        contents = list(bytes.fromhex(check["buffers"][buffer]))
        return torch.tensor(contents, dtype=torch.uint8).untyped_storage()

    return tensors.input_tensors(check["series"], storage_of)


@triton.jit
def draw(out, seed, count, SIZE: tl.constexpr):
    positions = tl.arange(0, SIZE)
    tl.store(out + positions, tl.rand(tl.load(seed), positions), positions < count)


def tritons_rand(device, shape, seed):
    """PyTorch has no such stream on a CPU, so Triton's interpreter draws it."""
    out = torch.empty(shape)
    draw[(1,)](out, seed.reshape(1), out.numel(), triton.next_power_of_2(out.numel()))
    return out


@triton.jit
def draw_integers(out, seed, low, high, count, SIZE: tl.constexpr):
    positions = tl.arange(0, SIZE)
    first, second, _, _ = tl.randint4x(tl.load(seed), positions)
    bits = first.to(tl.uint64) | second.to(tl.uint64) << 32
    tl.store(out + positions, (bits % (high - low).to(tl.uint64)).to(tl.int64) + low, positions < count)


def inductors_randint(device, low, high, shape, seed):
    out = torch.empty(shape, dtype=torch.int64)
    draw_integers[(1,)](out, seed.reshape(1), low, high, out.numel(), triton.next_power_of_2(out.numel()))
    return out


def run_on_cpu(check, wrap=lambda function: function):
    """The outputs of the function that `eager` and `compile` are made from, by name."""
    series, inputs = check["series"], inputs_of(check)
    with mock.patch.dict(FACTORIES, rand=tritons_rand, randint=inductors_randint):
        returned = wrap(generator.generate(series, CPU))(*inputs.values())
    return dict(zip(series["returned"], returned, strict=True)) | inputs


def columns(expected):
    return (numpy.array(expected[key], dtype=numpy.float64) for key in ("value", "tolerance", "jump"))


def wrong_values(tensor, expected):
    got = tensor.double().flatten().numpy()
    value, tolerance, jump = columns(expected)
    with numpy.errstate(invalid="ignore"):
        near = numpy.minimum(abs(got - value), abs(got - value - jump)) <= tolerance
    takes_nan, takes_infinity = (numpy.array(expected[key]) != 0 for key in ("takes_nan", "takes_infinity"))
    unusual = (numpy.isnan(got) & takes_nan) | ((got == numpy.copysign(numpy.inf, value)) & takes_infinity)
    passes = near | (got == value) | unusual | numpy.isposinf(tolerance)
    return [f"[{i}] is {got[i]}, not {value[i]} ± {tolerance[i]}" for i in numpy.flatnonzero(~passes)[:1]]


def layout(dtype, shape, strides):
    return dtype, list(shape), [stride for size, stride in zip(shape, strides, strict=True) if size > 1]


def disagreements(check, outputs):
    """Nothing, if each output has the reference's dtype, shape and strides, and values that pass."""
    found = []
    for view, expected in zip(check["series"]["outputs"], check["expected"], strict=True):
        tensor = outputs[view["name"]]
        theirs = layout(tensors.DTYPE_NAMES[tensor.dtype], tensor.shape, tensor.stride())
        ours = layout(view["dtype"], view["shape"], view["strides"])
        differences = [f" is {theirs}, not {ours}"] if theirs != ours else wrong_values(tensor, expected)
        found += [f"{check['point']}: {view['name']}{difference}" for difference in differences]
    return found


def vague_outputs(check):
    """Those in which more than a tenth of the finite elements have an allowance that means little."""
    series, found = check["series"], []
    coarsest = max(WIDEST.get(view["dtype"], 0) for view in series["inputs"] + series["outputs"])
    for view, expected in zip(series["outputs"], check["expected"], strict=True):
        value, tolerance, jump = columns(expected)
        finite = numpy.isfinite(value)
        if not finite.any():
            continue
        # A sum may cancel to nothing, and then its error is still that of terms near 1.
        typical = max(1, numpy.sqrt(numpy.mean(value[finite] ** 2)))
        limit = coarsest * typical if view["dtype"] in WIDEST else 0
        share = numpy.mean(~(tolerance + abs(jump) <= limit)[finite])
        if share > 0.1:
            found.append(f"{check['point']}: {share:.0%} of {view['name']} is allowed more than {limit:.2g}")
    return found
