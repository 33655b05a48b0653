# One launch makes partial sums. In a second each block adds them up, then goes back over its rows in the
# opposite order, from those that are still in L2.
#@ ROWS = tune(128, 64)
#@ WAVES = tune(1 if B * H * W * C < 2**22 else 2, 1, 2, 4)
#@ M = B * H * W
#@ COLUMNS = min(64, next_pow2(C))
#@ TILES = cdiv(C, COLUMNS)
#@ CHUNK = split_chunk(M, split_parts(M, TILES, max(1, WAVES * SMS // TILES) * TILES, 256, 128), ROWS)
#@ PARTS = cdiv(M, CHUNK)
#@ BYTES = 2 * M * C * itemsize(T)  # Of a short stream, about a third is still in L2.
#@ constants(BYTES, M, C, ROWS, COLUMNS, PARTS, STEPS=CHUNK // ROWS)
#@ dots = scratch(f32, [PARTS, C])
#@ sums = scratch(f32, [PARTS, C])
#@ launch(sum_rows, grid=[TILES, PARTS], args=[view(grad, [M, C]), view(x, [M, C]), mean, dots, sums],
#@        options=dict(num_worker_warps=8))
#@ launch(apply, grid=[TILES, PARTS], options=dict(num_worker_warps=8),
#@        args=[view(grad, [M, C]), view(x, [M, C]), mean, rstd, weight, dots, sums, view(grad_x, [M, C]),
#@              grad_weight, grad_bias])
import cuda.tile as ct

from isokern.cutile_columns import end_of, store_row, sum_down, sum_parts
from isokern.cutile_tiles import Matrix, Vector, load, load_row, store


@ct.kernel
def sum_rows(
    grad: Matrix,
    x: Matrix,
    mean: Vector,
    dots: Matrix,
    sums: Matrix,
    M: ct.Constant[int],
    STEPS: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    across, part, tile = ct.bid(0), ct.bid(1), (ROWS, COLUMNS)
    centre = load_row(mean, across, COLUMNS)
    products, grads = ct.zeros(tile, ct.float32), ct.zeros(tile, ct.float32)
    for down in range(part * STEPS, end_of(part, STEPS, M, ROWS)):
        dy = load(grad, (down, across), tile)
        products += dy * (load(x, (down, across), tile) - centre)
        grads += dy
    store(dots, (part, across), sum_down(products))
    store(sums, (part, across), sum_down(grads))


@ct.kernel
def apply(
    grad: Matrix,
    x: Matrix,
    mean: Vector,
    rstd: Vector,
    weight: Vector,
    dots: Matrix,
    sums: Matrix,
    grad_x: Matrix,
    grad_weight: Vector,
    grad_bias: Vector,
    M: ct.Constant[int],
    STEPS: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
    PARTS: ct.Constant[int],
):
    across, part, tile = ct.bid(0), ct.bid(1), (ROWS, COLUMNS)
    centre, scale = load_row(mean, across, COLUMNS), load_row(rstd, across, COLUMNS)
    gain = scale * load_row(weight, across, COLUMNS)
    dot, total = sum_parts(dots, across, PARTS, COLUMNS), sum_parts(sums, across, PARTS, COLUMNS)
    if part == 0:
        store_row(grad_weight, across, dot * scale)
        store_row(grad_bias, across, total)
    slope, shift = dot * scale * scale * (1 / M), total * (1 / M)
    end = end_of(part, STEPS, M, ROWS)
    for back in range(end - part * STEPS):
        at = (end - 1 - back, across)
        dy, h = load(grad, at, tile), load(x, at, tile)
        store(grad_x, at, (dy - (h - centre) * slope - shift) * gain)
