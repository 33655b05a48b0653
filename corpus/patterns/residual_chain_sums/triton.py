# Reads each of the six matrices once, and writes no intermediate. A block walks down a chunk of rows with the
# three column sums in tiles. A second launch adds the blocks' shares.
#@ WAVES = tune(1 if M * N < 2**21 else 2, 1, 2, 4)
#@ STAGES = tune(3, 1)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, 2048 // COLUMNS)
#@ WARPS = 8 if COLUMNS <= 2048 else 16
#@ CHUNK = split_chunk(M, split_parts(M, 1, WAVES * SMS, 0, ROWS), ROWS)
#@ PARTS = cdiv(M, CHUNK)
#@ require(N <= 4096)
#@ BYTES = 8 * M * N * itemsize(T)
#@ constants(BYTES, M, N, ROWS, COLUMNS, STAGES, PARTS, STEPS=CHUNK // ROWS)
#@ weight_parts = scratch(f32, [PARTS, N])
#@ bias_parts = scratch(f32, [PARTS, N])
#@ dense_parts = scratch(f32, [PARTS, N])
#@ launch(backward, grid=PARTS, options=dict(num_warps=WARPS),
#@        args=[grad_skip, grad_q, grad_k, grad_v, x, kept, view(mean, [M]), view(rstd, [M]), weight,
#@              grad_x, grad_dense, weight_parts, bias_parts, dense_parts])
#@ launch(finish, grid=cdiv(N, 16), options=dict(num_warps=8),
#@        args=[weight_parts, bias_parts, dense_parts, grad_weight, grad_bias, grad_dense_bias])
import triton
import triton.language as tl

from isokern.triton_columns import end_of, load_column, store_row, sum_down, sum_parts
from isokern.triton_tiles import load_row, load_streamed, locate


@triton.jit
def backward(
    grad_skip,
    grad_q,
    grad_k,
    grad_v,
    x,
    kept,
    mean,
    rstd,
    weight,
    grad_x,
    grad_dense,
    weight_parts,
    bias_parts,
    dense_parts,
    M: tl.constexpr,
    N: tl.constexpr,
    STEPS: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    STAGES: tl.constexpr,
    BYTES: tl.constexpr,
):
    part = tl.program_id(0)
    w = load_row(weight, 0, N, COLUMNS)
    for_weight = tl.zeros([ROWS, COLUMNS], tl.float32)
    for_bias, for_dense = for_weight, for_weight
    for down in tl.range(part * STEPS, end_of(part, STEPS, M, ROWS), num_stages=STAGES):
        offsets, inside = locate(down, 0, M, N, ROWS, COLUMNS)
        dy = load_streamed(grad_skip + offsets, inside, BYTES) + load_streamed(
            grad_q + offsets, inside, BYTES
        )
        dy += load_streamed(grad_k + offsets, inside, BYTES) + load_streamed(grad_v + offsets, inside, BYTES)
        mask = tl.load(kept + offsets, inside, False)
        scale = load_column(rstd, down, M, ROWS)
        normal = (load_streamed(x + offsets, inside, BYTES) - load_column(mean, down, M, ROWS)) * scale
        g = dy * w
        shift, slope = tl.sum(g, 1, keep_dims=True) * (1 / N), tl.sum(g * normal, 1, keep_dims=True) * (1 / N)
        dx = (g - shift - normal * slope) * scale
        dropped = tl.where(mask, dx * (1 / 0.9), 0.0)
        tl.store(grad_x + offsets, dx, inside)
        tl.store(grad_dense + offsets, dropped, inside)
        for_weight += dy * normal
        for_bias += dy
        for_dense += dropped
    store_row(weight_parts, part, 0, N, sum_down(for_weight))
    store_row(bias_parts, part, 0, N, sum_down(for_bias))
    store_row(dense_parts, part, 0, N, sum_down(for_dense))


@triton.jit
def finish(
    weight_parts,
    bias_parts,
    dense_parts,
    grad_weight,
    grad_bias,
    grad_dense_bias,
    N: tl.constexpr,
    PARTS: tl.constexpr,
):
    across = tl.program_id(0)
    for_weight = sum_parts(weight_parts, across, PARTS, N, 16)
    for_bias = sum_parts(bias_parts, across, PARTS, N, 16)
    for_dense = sum_parts(dense_parts, across, PARTS, N, 16)
    store_row(grad_weight, 0, across, N, for_weight)
    store_row(grad_bias, 0, across, N, for_bias)
    store_row(grad_dense_bias, 0, across, N, for_dense)
