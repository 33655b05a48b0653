# |x - y|^2 = |x|^2 + |y|^2 - 2 x.y makes this a matrix product, with half the arithmetic of the differences.
# That cancels for points that are close, so a tile in which it loses more than a bit starts again from the
# differences. Points of few dimensions, which are often close, start there.
#@ ROWS = tune(128 if K >= 64 else 16, 64, 32)
#@ COLUMNS = tune(128, 64)
#@ constants(M, N, K, ROWS, COLUMNS)
#@ launch(cdist, grid=[cdiv(M, ROWS), cdiv(N, COLUMNS)], args=[x, y, distances],
#@        options=dict(num_warps=8 if ROWS * COLUMNS >= 128 * 128 else 4))
import triton
import triton.language as tl

from isokern.triton_matmul import load_tile
from isokern.triton_tiles import locate


@triton.jit
def by_differences(
    x, y, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr
):
    squares = tl.zeros([ROWS, COLUMNS], tl.float32)
    for k in tl.range(K, loop_unroll_factor=min(K, 4)):
        from_x, from_y = (
            load_tile(x, tl.program_id(0), k, M, K, ROWS, 1),
            load_tile(y, tl.program_id(1), k, N, K, COLUMNS, 1),
        )
        difference = from_x - from_y.T
        squares += difference * difference
    return squares


@triton.jit
def norms_of(points, tile, COUNT: tl.constexpr, K: tl.constexpr, ROWS: tl.constexpr):
    """In a loop of their own: within the product's, they would take the registers that it needs."""
    squares = tl.zeros([ROWS, 32], tl.float32)
    for step in tl.range(tl.cdiv(K, 32), loop_unroll_factor=2):
        values = load_tile(points, tile, step, COUNT, K, ROWS, 32)
        squares += values * values
    return tl.sum(squares, 1)


@triton.jit
def cdist(
    x,
    y,
    distances,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
):
    down, across = tl.program_id(0), tl.program_id(1)
    if K < 64:
        squares = by_differences(x, y, M, N, K, ROWS, COLUMNS)
    else:
        x_norms, y_norms = norms_of(x, down, M, K, ROWS), norms_of(y, across, N, K, COLUMNS)
        dots = tl.zeros([ROWS, COLUMNS], tl.float32)
        for step in range(tl.cdiv(K, 16)):
            from_x, from_y = (
                load_tile(x, down, step, M, K, ROWS, 16),
                load_tile(y, across, step, N, K, COLUMNS, 16),
            )
            dots = tl.dot(from_x, from_y.T, dots, input_precision="ieee")
        norms = x_norms[:, None] + y_norms[None, :]
        squares = norms - 2 * dots
        if tl.min((4 * dots <= norms).to(tl.int32)) == 0:
            squares = by_differences(x, y, M, N, K, ROWS, COLUMNS)
    offsets, inside = locate(down, across, M, N, ROWS, COLUMNS)
    tl.store(distances + offsets, tl.sqrt(squares), inside)
