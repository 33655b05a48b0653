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
#@        options=dict(num_warps=8))
#@ launch(apply, grid=[TILES, PARTS], options=dict(num_warps=8),
#@        args=[view(grad, [M, C]), view(x, [M, C]), mean, rstd, weight, dots, sums, view(grad_x, [M, C]),
#@              grad_weight, grad_bias])
import triton
import triton.language as tl

from isokern.triton_columns import end_of, store_row, sum_down, sum_parts
from isokern.triton_tiles import load_row, load_streamed, locate


@triton.jit
def sum_rows(
    grad,
    x,
    mean,
    dots,
    sums,
    M: tl.constexpr,
    C: tl.constexpr,
    STEPS: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    across, part = tl.program_id(0), tl.program_id(1)
    centre = load_row(mean, across, C, COLUMNS)
    products, grads = tl.zeros([ROWS, COLUMNS], tl.float32), tl.zeros([ROWS, COLUMNS], tl.float32)
    for down in range(part * STEPS, end_of(part, STEPS, M, ROWS)):
        offsets, inside = locate(down, across, M, C, ROWS, COLUMNS)
        dy = tl.load(grad + offsets, inside, 0.0).to(tl.float32)
        products += dy * (tl.load(x + offsets, inside, 0.0).to(tl.float32) - centre)
        grads += dy
    store_row(dots, part, across, C, sum_down(products))
    store_row(sums, part, across, C, sum_down(grads))


@triton.jit
def apply(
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
    M: tl.constexpr,
    C: tl.constexpr,
    STEPS: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    PARTS: tl.constexpr,
    BYTES: tl.constexpr,
):
    across, part = tl.program_id(0), tl.program_id(1)
    centre, scale = load_row(mean, across, C, COLUMNS), load_row(rstd, across, C, COLUMNS)
    gain = scale * load_row(weight, across, C, COLUMNS)
    dot, total = sum_parts(dots, across, PARTS, C, COLUMNS), sum_parts(sums, across, PARTS, C, COLUMNS)
    if part == 0:
        store_row(grad_weight, 0, across, C, dot * scale)
        store_row(grad_bias, 0, across, C, total)
    slope, shift = dot * scale * scale * (1 / M), total * (1 / M)
    end = end_of(part, STEPS, M, ROWS)
    for back in range(end - part * STEPS):
        offsets, inside = locate(end - 1 - back, across, M, C, ROWS, COLUMNS)
        dy, h = load_streamed(grad + offsets, inside, BYTES), load_streamed(x + offsets, inside, BYTES)
        tl.store(grad_x + offsets, (dy - (h - centre) * slope - shift) * gain, inside)
