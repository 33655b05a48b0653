# Reads each matrix once. A block walks down a chunk of rows, and loads the next tile before it works on this
# one, since Gluon pipelines nothing by itself. A second launch adds the blocks' shares.
#@ mirrors(triton)
#@ WAVES = tune(1 if M * N < 2**21 or N > 4096 else 2, 1, 2, 4)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, 4096 // COLUMNS)
#@ WARPS = 8 if COLUMNS <= 4096 else 16
#@ CHUNK = split_chunk(M, split_parts(M, 1, WAVES * SMS, 0, ROWS), ROWS)
#@ PARTS = cdiv(M, CHUNK)
#@ require(N <= 8192)
#@ weight_parts = scratch(f32, [PARTS, N])
#@ bias_parts = scratch(f32, [PARTS, N])
#@ constants(M, N, ROWS, COLUMNS, PARTS, STEPS=CHUNK // ROWS, BYTES=3 * M * N * itemsize(T))
#@ launch(backward, grid=PARTS, options=dict(num_warps=WARPS),
#@        args=[grad, x, view(mean, [M]), view(rstd, [M]), weight, grad_x, weight_parts, bias_parts])
#@ launch(finish, grid=cdiv(N, 16), args=[weight_parts, bias_parts, grad_weight, grad_bias],
#@        options=dict(num_warps=8))
import triton
from triton.experimental import gluon
from triton.experimental.gluon import language as gl

from isokern.gluon_tiles import by_rows, load_row, locate, span
from isokern.triton_rearrange import fetch


@gluon.jit
def load_pair(grad, x, offsets, inside, BYTES: gl.constexpr):
    return fetch(grad + offsets, inside, BYTES), fetch(x + offsets, inside, BYTES)


@gluon.jit
def store_sums(row, across, N: gl.constexpr, tile, LAYOUT: gl.constexpr):
    columns, inside = span(across, tile.shape[1], N, gl.SliceLayout(0, LAYOUT))
    gl.store(row + columns, gl.sum(tile, 0), inside)


@gluon.jit
def backward(
    grad,
    x,
    mean,
    rstd,
    weight,
    grad_x,
    weight_parts,
    bias_parts,
    M: gl.constexpr,
    N: gl.constexpr,
    STEPS: gl.constexpr,
    ROWS: gl.constexpr,
    COLUMNS: gl.constexpr,
    BYTES: gl.constexpr,
):
    LAYOUT: gl.constexpr = by_rows(x.dtype, N, COLUMNS, gl.num_warps())
    part = gl.program_id(0)
    end = gl.minimum((part + 1) * STEPS, gl.cdiv(M, ROWS))
    w = load_row(weight, 0, N, COLUMNS, LAYOUT)
    for_weight = gl.zeros([ROWS, COLUMNS], gl.float32, LAYOUT)
    for_bias = gl.zeros([ROWS, COLUMNS], gl.float32, LAYOUT)
    offsets, inside = locate(part * STEPS, 0, M, N, ROWS, COLUMNS, LAYOUT)
    next_dy, next_h = load_pair(grad, x, offsets, inside, BYTES)
    for down in range(part * STEPS, end):
        offsets, inside = locate(down + 1, 0, M, N, ROWS, COLUMNS, LAYOUT)
        dy, h = next_dy.to(gl.float32), next_h.to(gl.float32)
        next_dy, next_h = load_pair(grad, x, offsets, inside & (down + 1 < end), BYTES)

        offsets, inside = locate(down, 0, M, N, ROWS, COLUMNS, LAYOUT)
        rows, real_rows = span(down, ROWS, M, gl.SliceLayout(1, LAYOUT))
        scale = gl.load(rstd + rows, real_rows, 0.0)[:, None]
        dy = gl.where(inside, dy, 0.0)
        normal = gl.where(inside, (h - gl.load(mean + rows, real_rows, 0.0)[:, None]) * scale, 0.0)
        g = dy * w
        shift, slope = gl.sum(g, 1)[:, None] * (1 / N), gl.sum(g * normal, 1)[:, None] * (1 / N)
        gl.store(grad_x + offsets, (g - shift - normal * slope) * scale, inside)
        for_weight += dy * normal
        for_bias += dy
    store_sums(weight_parts + part * N, 0, N, for_weight, LAYOUT)
    store_sums(bias_parts + part * N, 0, N, for_bias, LAYOUT)


@gluon.jit
def finish(weight_parts, bias_parts, grad_weight, grad_bias, N: gl.constexpr, PARTS: gl.constexpr):
    LAYOUT: gl.constexpr = by_rows(bias_parts.dtype, N, 16, gl.num_warps())
    across = gl.program_id(0)
    offsets, inside = locate(0, across, PARTS, N, triton.next_power_of_2(PARTS), 16, LAYOUT)
    for_weight, for_bias = (
        gl.load(weight_parts + offsets, inside, 0.0),
        gl.load(bias_parts + offsets, inside, 0.0),
    )
    store_sums(grad_weight, across, N, for_weight, LAYOUT)
    store_sums(grad_bias, across, N, for_bias, LAYOUT)
