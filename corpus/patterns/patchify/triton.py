# Walks the result, so that the stores are wide. A tile holds neighbouring patches, whose short rows share
# their cache lines.
#@ TILE = tune(4096 if P % 8 == 0 else 8192, 2048, 4096, 8192)
#@ WARPS = tune(4 if P % 8 == 0 else 8, 4, 8)
#@ COUNT = numel(y)
#@ require(COUNT < 2**31)
#@ WIDTH = min(8, P & -P)
#@ constants(C, P, DOWN, ACROSS, COUNT, TILE, WIDTH)
#@ launch(patchify, grid=cdiv(COUNT, TILE), args=[view(x, [-1]), view(y, [-1])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import span


@triton.jit
def patchify(
    x,
    y,
    C: tl.constexpr,
    P: tl.constexpr,
    DOWN: tl.constexpr,
    ACROSS: tl.constexpr,
    COUNT: tl.constexpr,
    TILE: tl.constexpr,
):
    at, real = span(tl.program_id(0), TILE, COUNT)
    patch = at // (C * P * P)
    plane = patch // (DOWN * ACROSS) * C + at // (P * P) % C
    row = (plane * DOWN + patch // ACROSS % DOWN) * P + at // P % P
    tl.store(y + at, tl.load(x + (row * ACROSS + patch % ACROSS) * P + at % P, real), real)
