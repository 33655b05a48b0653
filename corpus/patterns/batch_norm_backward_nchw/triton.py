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
#@        options=dict(num_warps=TILE // 512))
#@ launch(backward, grid=[C, PARTS], args=ARGS, constants=dict(APPLY=1),
#@        options=dict(num_warps=TILE // 512))
import triton
import triton.language as tl

from isokern.triton_columns import end_of, locate_in_channel, store_row, sum_parts
from isokern.triton_tiles import load_once


@triton.jit
def backward(
    grad,
    x,
    mean,
    rstd,
    weight,
    dots,
    sums,
    grad_x,
    grad_weight,
    grad_bias,
    B: tl.constexpr,
    C: tl.constexpr,
    PLANE: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    TILES: tl.constexpr,
    STEPS: tl.constexpr,
    PARTS: tl.constexpr,
    APPLY: tl.constexpr,
):
    channel, part = tl.program_id(0), tl.program_id(1)
    first, end = part * STEPS, end_of(part, STEPS, TILES, 1)
    centre, scale, w = tl.load(mean + channel), tl.load(rstd + channel), tl.load(weight + channel)
    if APPLY and PARTS > 1:
        dot, total = sum_parts(dots, channel, PARTS, C, 1), sum_parts(sums, channel, PARTS, C, 1)
    else:
        products, grads = tl.zeros([ROWS, COLUMNS], tl.float32), tl.zeros([ROWS, COLUMNS], tl.float32)
        for step in range(first, end):
            offsets, inside = locate_in_channel(channel, step, B, C, PLANE, ROWS, COLUMNS)
            dy = tl.load(grad + offsets, inside, 0.0).to(tl.float32)
            products += dy * (tl.load(x + offsets, inside, 0.0).to(tl.float32) - centre)
            grads += dy
        dot, total = tl.sum(products, keep_dims=True), tl.sum(grads, keep_dims=True)
    if APPLY:
        if part == 0:
            store_row(grad_weight, 0, channel, C, dot * scale)
            store_row(grad_bias, 0, channel, C, total)
        slope, shift = dot * scale * scale * (1 / (B * PLANE)), total * (1 / (B * PLANE))
        for back in range(end - first):
            offsets, inside = locate_in_channel(channel, end - 1 - back, B, C, PLANE, ROWS, COLUMNS)
            dy, h = load_once(grad + offsets, inside), load_once(x + offsets, inside)
            tl.store(grad_x + offsets, (dy - (h - centre) * slope - shift) * (scale * w), inside)
    else:
        store_row(dots, part, channel, C, dot)
        store_row(sums, part, channel, C, total)
