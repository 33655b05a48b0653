# A block takes a flat tile. Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits of the
# float.
#@ TILE = tune(2048, 4096, 8192)
#@ WARPS = tune(8 if M * N < 8e6 else 4, 4, 8)
#@ COUNT = M * N
#@ require(COUNT < 2**31)
#@ constants(COUNT, TILE)
#@ launch(quantize_int8, grid=cdiv(COUNT, TILE),
#@        args=[view(x, [COUNT]), scale, zero_point, view(q, [COUNT])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import load_streamed, with_flat_tile


@triton.jit
def work(at, inside, x, scale, zero_point, q, COUNT: tl.constexpr):
    v, zero = load_streamed(x + at, inside, 3 * COUNT), tl.load(zero_point)
    clamped = tl.minimum(tl.maximum(v * (1 / tl.load(scale)), -128.0 - zero), 127.0 - zero)
    tl.store(q + at, ((clamped + 1.5 * 2**23).to(tl.int32, bitcast=True) + zero).to(tl.int8), inside)


@triton.jit
def quantize_int8(x, scale, zero_point, q, COUNT: tl.constexpr, TILE: tl.constexpr):
    with_flat_tile(work, (x, scale, zero_point, q, COUNT), TILE, COUNT)
