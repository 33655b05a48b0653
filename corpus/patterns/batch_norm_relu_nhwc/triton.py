# A block takes a tile of pixels by channels, and folds the statistics of its channels into a scale and a
# shift once.
#@ TILE = tune(2048, 1024, 4096)
#@ WARPS = tune(4, 8)
#@ M = B * H * W
#@ COLUMNS = 256 if C % 256 == 0 else min(64, next_pow2(C))
#@ ROWS = TILE // COLUMNS
#@ constants(M, C, ROWS, COLUMNS)
#@ launch(batch_norm_relu_nhwc, grid=cdiv(M, ROWS) * cdiv(C, COLUMNS),
#@        args=[view(x, [M, C]), mean, variance, weight, bias, view(y, [M, C])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_activation import relu
from isokern.triton_tiles import load_row, load_streamed, locate


@triton.jit
def batch_norm_relu_nhwc(
    x,
    mean,
    variance,
    weight,
    bias,
    y,
    M: tl.constexpr,
    C: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    down, across = tl.program_id(0) // tl.cdiv(C, COLUMNS), tl.program_id(0) % tl.cdiv(C, COLUMNS)
    offsets, inside = locate(down, across, M, C, ROWS, COLUMNS)
    v = load_streamed(x + offsets, inside, 4 * M * C)
    scale = load_row(weight, across, C, COLUMNS) * tl.rsqrt(load_row(variance, across, C, COLUMNS) + 1e-5)
    shift = load_row(bias, across, C, COLUMNS) - load_row(mean, across, C, COLUMNS) * scale
    tl.store(y + offsets, relu(v * scale + shift), inside)
