# Walks the result, so that the stores are wide and aligned. Each element finds its own source, or is zero.
#@ TILE = tune(1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ COUNT = numel(y)
#@ HEIGHT = size(y, 1)
#@ PITCH = size(y, 2)
#@ require(COUNT < 2**31)
#@ constants(H, W, ABOVE, BEFORE, HEIGHT, PITCH, COUNT, TILE)
#@ launch(pad, grid=cdiv(COUNT, TILE), args=[view(x, [-1]), view(y, [-1])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import span


@triton.jit
def pad(
    x,
    y,
    H: tl.constexpr,
    W: tl.constexpr,
    ABOVE: tl.constexpr,
    BEFORE: tl.constexpr,
    HEIGHT: tl.constexpr,
    PITCH: tl.constexpr,
    COUNT: tl.constexpr,
    TILE: tl.constexpr,
):
    at, real = span(tl.program_id(0), TILE, COUNT)
    column, row, plane = at % PITCH - BEFORE, at // PITCH % HEIGHT - ABOVE, at // (PITCH * HEIGHT)
    inside = real & (column >= 0) & (column < W) & (row >= 0) & (row < H)
    tl.store(y + at, tl.load(x + (plane * H + row) * W + column, inside, 0.0), real)
