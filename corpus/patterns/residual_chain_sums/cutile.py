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
#@ launch(backward, grid=PARTS, options=dict(num_worker_warps=WARPS),
#@        args=[grad_skip, grad_q, grad_k, grad_v, x, kept, view(mean, [M]), view(rstd, [M]), weight,
#@              grad_x, grad_dense, weight_parts, bias_parts, dense_parts])
#@ launch(finish, grid=cdiv(N, 16), options=dict(num_worker_warps=8),
#@        args=[weight_parts, bias_parts, dense_parts, grad_weight, grad_bias, grad_dense_bias])
import cuda.tile as ct

from isokern.cutile_columns import end_of, load_column, store_row, sum_down, sum_parts
from isokern.cutile_tiles import Matrix, Vector, load, load_row, store


@ct.kernel(occupancy=2)
def backward(
    grad_skip: Matrix,
    grad_q: Matrix,
    grad_k: Matrix,
    grad_v: Matrix,
    x: Matrix,
    kept: Matrix,
    mean: Vector,
    rstd: Vector,
    weight: Vector,
    grad_x: Matrix,
    grad_dense: Matrix,
    weight_parts: Matrix,
    bias_parts: Matrix,
    dense_parts: Matrix,
    M: ct.Constant[int],
    N: ct.Constant[int],
    STEPS: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    part, tile = ct.bid(0), (ROWS, COLUMNS)
    w = load_row(weight, 0, COLUMNS)
    for_weight = ct.zeros(tile, ct.float32)
    for_bias, for_dense = for_weight, for_weight
    for down in range(part * STEPS, end_of(part, STEPS, M, ROWS)):
        at = (down, 0)
        dy = load(grad_skip, at, tile) + load(grad_q, at, tile)
        dy += load(grad_k, at, tile) + load(grad_v, at, tile)
        mask = load(kept, at, tile) != 0
        scale = load_column(rstd, down, ROWS)
        normal = (load(x, at, tile) - load_column(mean, down, ROWS)) * scale
        g = dy * w
        shift, slope = ct.sum(g, 1, keepdims=True) * (1 / N), ct.sum(g * normal, 1, keepdims=True) * (1 / N)
        dx = (g - shift - normal * slope) * scale
        dropped = ct.where(mask, dx * (1 / 0.9), 0.0)
        store(grad_x, at, dx)
        store(grad_dense, at, dropped)
        for_weight += dy * normal
        for_bias += dy
        for_dense += dropped
    store(weight_parts, (part, 0), sum_down(for_weight))
    store(bias_parts, (part, 0), sum_down(for_bias))
    store(dense_parts, (part, 0), sum_down(for_dense))


@ct.kernel
def finish(
    weight_parts: Matrix,
    bias_parts: Matrix,
    dense_parts: Matrix,
    grad_weight: Vector,
    grad_bias: Vector,
    grad_dense_bias: Vector,
    PARTS: ct.Constant[int],
):
    across = ct.bid(0)
    for_weight = sum_parts(weight_parts, across, PARTS, 16)
    for_bias = sum_parts(bias_parts, across, PARTS, 16)
    for_dense = sum_parts(dense_parts, across, PARTS, 16)
    store_row(grad_weight, across, for_weight)
    store_row(grad_bias, across, for_bias)
    store_row(grad_dense_bias, across, for_dense)
