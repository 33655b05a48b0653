# A block takes a flat tile, as rows of eight so that it moves 16 bytes at a time even at 7x7. Such a row may
# straddle two planes, so it folds the statistics of both into a scale and a shift, and each element picks
# one.
#@ TILE = tune(2048, 1024, 4096)
#@ WARPS = tune(8 if numel(x) < 2**23 else 4, 4, 8)
#@ PLANE = H * W
#@ WIDTH = 8 if numel(x) % 8 == 0 and PLANE >= 8 else 1
#@ PACKS = numel(x) // WIDTH
#@ ROWS = TILE // WIDTH
#@ require(numel(x) < 2**31)
#@ constants(C, PLANE, PACKS, ROWS, WIDTH)
#@ launch(batch_norm_relu_nchw, grid=cdiv(PACKS, ROWS),
#@        args=[view(x, [PACKS, WIDTH]), mean, variance, weight, bias, view(y, [PACKS, WIDTH])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_activation import relu
from isokern.triton_tiles import load_streamed, locate


@triton.jit
def normalise(v, c, mean, variance, weight, bias):
    scale = tl.load(weight + c) * tl.rsqrt(tl.load(variance + c) + 1e-5)
    return v * scale + (tl.load(bias + c) - tl.load(mean + c) * scale)


@triton.jit
def batch_norm_relu_nchw(
    x,
    mean,
    variance,
    weight,
    bias,
    y,
    C: tl.constexpr,
    PLANE: tl.constexpr,
    PACKS: tl.constexpr,
    ROWS: tl.constexpr,
    WIDTH: tl.constexpr,
):
    offsets, inside = locate(tl.program_id(0), 0, PACKS, WIDTH, ROWS, WIDTH)
    v = load_streamed(x + offsets, inside, 4 * PACKS * WIDTH)
    plane = (tl.program_id(0) * ROWS + tl.arange(0, ROWS))[:, None] * WIDTH // PLANE
    h = normalise(v, plane % C, mean, variance, weight, bias)
    if PLANE % WIDTH != 0:
        in_next = normalise(v, (plane + 1) % C, mean, variance, weight, bias)
        h = tl.where(offsets < (plane + 1) * PLANE, h, in_next)
    tl.store(y + offsets, relu(h), inside)
