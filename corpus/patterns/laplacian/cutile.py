# A block loads its tile five times, shifted each way. All but the tile's rim then comes from L1.
#@ ROWS = tune(4 if H * W < 2**22 else 8, 4, 8, 16)
#@ COLUMNS = tune(128, 256)
#@ constants(H, W, ROWS, COLUMNS)
#@ launch(laplacian, grid=[cdiv(W, COLUMNS), cdiv(H, ROWS)], args=[u, y], options=dict(num_worker_warps=4))
import cuda.tile as ct

from isokern.cutile_tiles import Matrix


@ct.kernel
def laplacian(u: Matrix, y: Matrix, ROWS: ct.Constant[int], COLUMNS: ct.Constant[int]):
    rows = ct.bid(1) * ROWS + ct.arange(ROWS, dtype=ct.int32)[:, None]
    columns = ct.bid(0) * COLUMNS + ct.arange(COLUMNS, dtype=ct.int32)[None, :]
    total = ct.gather(u, (rows - 1, columns)) + ct.gather(u, (rows + 1, columns))
    total += ct.gather(u, (rows, columns - 1)) + ct.gather(u, (rows, columns + 1))
    ct.scatter(y, (rows, columns), total - 4 * ct.gather(u, (rows, columns)))
