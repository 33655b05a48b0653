# A block sums a channel, then goes back over it in the opposite order, from what is still in L2. Where
# channels are few they are split, and the same kernel is launched twice: for the partial sums, and to apply
# them.
#@ TILE = tune(4096 if B * H * W < 2**14 else 8192, 4096, 8192)
#@ WAVES = tune(2, 1, 8)
#@ PLANE = H * W
#@ COLUMNS = min(128 if PLANE % 256 else 256, next_pow2(PLANE))
#@ ROWS = min(TILE // COLUMNS, next_pow2(B))
#@ TILES = cdiv(B, ROWS) * cdiv(PLANE, COLUMNS)
#@ STEPS = split_chunk(TILES, split_parts(TILES, C, WAVES * SMS, 0, 4), 1)
#@ PARTS = cdiv(TILES, STEPS)
#@ constants(B, C, PLANE, ROWS, COLUMNS, TILES, STEPS, PARTS)
#@ dots = scratch(f32, [PARTS, C])
#@ sums = scratch(f32, [PARTS, C])
#@ ARGS = [view(grad, [B, C, PLANE]), view(x, [B, C, PLANE]), mean, rstd, weight, dots, sums,
#@         view(grad_x, [B, C, PLANE]), grad_weight, grad_bias]
#@ launch(backward, grid=[C, PARTS], args=ARGS, constants=dict(APPLY=0), when=PARTS > 1,
#@        options=dict(num_worker_warps=TILE // 512))
#@ launch(backward, grid=[C, PARTS], args=ARGS, constants=dict(APPLY=1),
#@        options=dict(num_worker_warps=TILE // 512))
import cuda.tile as ct

from isokern.cutile_columns import end_of, locate_in_channel, store_row, sum_all, sum_parts
from isokern.cutile_tiles import Cuboid, Matrix, Vector, load, load_row, store


@ct.kernel
def backward(
    grad: Cuboid,
    x: Cuboid,
    mean: Vector,
    rstd: Vector,
    weight: Vector,
    dots: Matrix,
    sums: Matrix,
    grad_x: Cuboid,
    grad_weight: Vector,
    grad_bias: Vector,
    B: ct.Constant[int],
    PLANE: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
    TILES: ct.Constant[int],
    STEPS: ct.Constant[int],
    PARTS: ct.Constant[int],
    APPLY: ct.Constant[int],
):
    channel, part, tile = ct.bid(0), ct.bid(1), (ROWS, 1, COLUMNS)
    first, end = part * STEPS, end_of(part, STEPS, TILES, 1)
    centre, scale, w = load_row(mean, channel, 1), load_row(rstd, channel, 1), load_row(weight, channel, 1)
    if APPLY and PARTS > 1:
        dot, total = sum_parts(dots, channel, PARTS, 1), sum_parts(sums, channel, PARTS, 1)
    else:
        products, grads = ct.zeros(tile, ct.float32), ct.zeros(tile, ct.float32)
        for step in range(first, end):
            at = locate_in_channel(x, channel, step, COLUMNS)
            dy = load(grad, at, tile)
            products += dy * (load(x, at, tile) - centre)
            grads += dy
        dot, total = sum_all(products), sum_all(grads)
    if APPLY:
        if part == 0:
            store_row(grad_weight, channel, dot * scale)
            store_row(grad_bias, channel, total)
        slope, shift = dot * scale * scale * (1 / (B * PLANE)), total * (1 / (B * PLANE))
        for back in range(end - first):
            at = locate_in_channel(x, channel, end - 1 - back, COLUMNS)
            dy, h = load(grad, at, tile), load(x, at, tile)
            store(grad_x, at, (dy - (h - centre) * slope - shift) * (scale * w))
    else:
        store(dots, (part, channel), dot)
        store(sums, (part, channel), total)
