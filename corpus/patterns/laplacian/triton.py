# A block loads its tile five times, shifted each way. All but the tile's rim then comes from L1.
#@ ROWS = tune(4 if H * W < 2**22 else 8, 4, 8, 16)
#@ COLUMNS = tune(128, 256)
#@ constants(H, W, ROWS, COLUMNS)
#@ launch(laplacian, grid=[cdiv(W, COLUMNS), cdiv(H, ROWS)], args=[u, y], options=dict(num_warps=4))
import triton
import triton.language as tl


@triton.jit
def points(u, rows, columns, H: tl.constexpr, W: tl.constexpr):
    return tl.load(u + rows * W + columns, (rows >= 0) & (rows < H) & (columns >= 0) & (columns < W), 0.0)


@triton.jit
def laplacian(u, y, H: tl.constexpr, W: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    rows = tl.program_id(1) * ROWS + tl.arange(0, ROWS)[:, None]
    columns = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    total = points(u, rows - 1, columns, H, W) + points(u, rows + 1, columns, H, W)
    total += points(u, rows, columns - 1, H, W) + points(u, rows, columns + 1, H, W)
    tl.store(y + rows * W + columns, total - 4 * points(u, rows, columns, H, W), (rows < H) & (columns < W))
