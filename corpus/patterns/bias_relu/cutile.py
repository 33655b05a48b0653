# A block takes a tile of a few rows, which share one load of the bias.
#@ TILE = tune(2048, 1024, 4096)
#@ WARPS = tune(4, 8)
#@ COLUMNS = 1024 if N % 1024 == 0 else min(256, next_pow2(N))
#@ ROWS = TILE // COLUMNS
#@ constants(M, N, ROWS, COLUMNS)
#@ launch(bias_relu, grid=cdiv(M, ROWS) * cdiv(N, COLUMNS), args=[x, bias, y],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_activation import relu
from isokern.cutile_tiles import Matrix, Vector, load, load_row, store


@ct.kernel
def bias_relu(x: Matrix, bias: Vector, y: Matrix, ROWS: ct.Constant[int], COLUMNS: ct.Constant[int]):
    down, across = ct.divmod(ct.bid(0), ct.cdiv(x.shape[1], COLUMNS))
    store(y, (down, across), relu(load(x, (down, across), (ROWS, COLUMNS)) + load_row(bias, across, COLUMNS)))
