# A plane is a row, and a block holds whole rows in one tile.
#@ M = B * C
#@ N = H * W
#@ TILE = tune(4096, 8192)
#@ PER_THREAD = tune(32, 16, 32, 64)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 64 * 1024)
#@ constants(M, N, ROWS, COLUMNS)
#@ launch(global_average_pool, grid=cdiv(M, ROWS), args=[view(x, [M, N]), view(y, [M])],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import Matrix, Vector, load, store


@ct.kernel
def global_average_pool(
    x: Matrix, y: Vector, N: ct.Constant[int], ROWS: ct.Constant[int], COLUMNS: ct.Constant[int]
):
    store(y, (ct.bid(0),), ct.sum(load(x, (ct.bid(0), 0), (ROWS, COLUMNS)), 1) * (1 / N))
