# |x - y|^2 = |x|^2 + |y|^2 - 2 x.y makes this a matrix product, with half the arithmetic of the differences.
# That cancels for points that are close, so a tile in which it loses more than a bit starts again from the
# differences. Points of few dimensions, which are often close, start there. The compiler's f32 product meets
# bank conflicts if both operands run along the depth, so the launch that finds the norms also transposes y.
#@ ROWS = tune(64 if K >= 64 else 16 if M * N < 2**22 else 32, 32, 128)
#@ COLUMNS = tune(128 if K >= 256 or ROWS == 32 else 64, 64, 128)
#@ constants(M, N, K, ROWS, COLUMNS)
#@ x_norms = scratch(f32, [1, M])
#@ y_norms = scratch(f32, [1, N])
#@ turned = scratch(f32, [K, N])
#@ launch(prepare, grid=cdiv(M, 32) + cdiv(N, 32), args=[x, y, x_norms, y_norms, turned], when=K >= 64,
#@        options=dict(num_warps=4))
#@ launch(cdist, grid=[cdiv(M, ROWS), cdiv(N, COLUMNS)], args=[x, y, x_norms, y_norms, turned, distances],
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
def find_norms(points, norms, turned, tile, COUNT: tl.constexpr, K: tl.constexpr):
    squares = tl.zeros([32, 128], tl.float32)
    for step in range(tl.cdiv(K, 128)):
        values = load_tile(points, tile, step, COUNT, K, 32, 128)
        squares += values * values
        if turned is not None:
            offsets, inside = locate(step, tile, K, COUNT, 128, 32)
            tl.store(turned + offsets, values.T, inside)
    offsets, inside = locate(0, tile, 1, COUNT, 1, 32)
    tl.store(norms + offsets, tl.sum(squares, 1)[None, :], inside)


@triton.jit
def prepare(x, y, x_norms, y_norms, turned, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    if tl.program_id(0) < tl.cdiv(N, 32):
        find_norms(y, y_norms, turned, tl.program_id(0), N, K)
    else:
        find_norms(x, x_norms, None, tl.program_id(0) - tl.cdiv(N, 32), M, K)


@triton.jit
def cdist(
    x,
    y,
    x_norms,
    y_norms,
    turned,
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
        dots = tl.zeros([ROWS, COLUMNS], tl.float32)
        for step in range(tl.cdiv(K, 32)):
            from_x, from_y = (
                load_tile(x, down, step, M, K, ROWS, 32),
                load_tile(turned, step, across, K, N, 32, COLUMNS),
            )
            dots = tl.dot(from_x, from_y, dots, input_precision="ieee")
        norms = load_tile(x_norms, down, 0, M, 1, ROWS, 1) + load_tile(y_norms, 0, across, 1, N, 1, COLUMNS)
        squares = norms - 2 * dots
        if tl.min((4 * dots <= norms).to(tl.int32)) == 0:
            squares = by_differences(x, y, M, N, K, ROWS, COLUMNS)
    offsets, inside = locate(down, across, M, N, ROWS, COLUMNS)
    tl.store(distances + offsets, tl.sqrt(squares), inside)
