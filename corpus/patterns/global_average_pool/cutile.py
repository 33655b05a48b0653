# A plane is a row. A block adds up a few slices of its rows and then reduces once, since for short rows the
# shuffles of a reduction cost more than the loads.
#@ M = B * C
#@ N = H * W
#@ SLICES = tune(8, 4, 16)
#@ TILE = tune(512, 1024)
#@ COLUMNS = cdiv(next_pow2(N), SLICES)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, max(4, COLUMNS // 256))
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
    total = ct.zeros((ROWS, COLUMNS), ct.float32)
    for across in ct.static_iter(range((N + COLUMNS - 1) // COLUMNS)):
        total += load(x, (ct.bid(0), across), (ROWS, COLUMNS))
    store(y, (ct.bid(0),), ct.sum(total, 1) * (1 / N))
