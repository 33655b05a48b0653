# A block takes a flat tile, and loads all four tensors before its first store.
#@ TILE = tune(1024 if M * N < 2**21 else 512, 512, 1024, 2048)
#@ WARPS = tune(8, 4)
#@ COUNT = M * N
#@ RATE = 0.001 / (1 - 0.9**STEP)
#@ UNBIAS = rsqrt(1 - 0.999**STEP)
#@ require(COUNT < 2**31)
#@ constants(RATE, UNBIAS, COUNT, TILE)
#@ launch(adamw, grid=cdiv(COUNT, TILE),
#@        args=[view(param, [COUNT]), view(grad, [COUNT]), view(moment, [COUNT]), view(variance, [COUNT])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import load_streamed, span


@triton.jit
def adamw(
    param,
    grad,
    moment,
    variance,
    RATE: tl.constexpr,
    UNBIAS: tl.constexpr,
    COUNT: tl.constexpr,
    TILE: tl.constexpr,
):
    BYTES: tl.constexpr = 28 * COUNT
    at, inside = span(tl.program_id(0), TILE, COUNT)
    p, g = load_streamed(param + at, inside, BYTES), load_streamed(grad + at, inside, BYTES)
    m, v = load_streamed(moment + at, inside, BYTES), load_streamed(variance + at, inside, BYTES)
    m, v = m + 0.1 * (g - m), 0.999 * v + 0.001 * g * g
    tl.store(moment + at, m, inside)
    tl.store(variance + at, v, inside)
    tl.store(param + at, 0.9999 * p - RATE * m / (tl.sqrt(v) * UNBIAS + 1e-8), inside)
