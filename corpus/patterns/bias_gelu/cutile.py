# A block takes a tile of a few rows, which share one load of the bias. GELU is written as v / (1 + e^(-2u)):
# one exponential and one division, where tanh is a branch and a polynomial.
#@ TILE = tune(4096 if M * N < 8e6 else 1024, 1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ COLUMNS = min(256, next_pow2(N))
#@ ROWS = TILE // COLUMNS
#@ constants(M, N, ROWS, COLUMNS)
#@ launch(bias_gelu, grid=cdiv(M, ROWS) * cdiv(N, COLUMNS), args=[x, bias, y],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_activation import gelu_tanh
from isokern.cutile_tiles import Matrix, Vector, load, load_row, store


@ct.kernel
def bias_gelu(x: Matrix, bias: Vector, y: Matrix, ROWS: ct.Constant[int], COLUMNS: ct.Constant[int]):
    down, across = ct.divmod(ct.bid(0), ct.cdiv(x.shape[1], COLUMNS))
    v = load(x, (down, across), (ROWS, COLUMNS)) + load_row(bias, across, COLUMNS)
    store(y, (down, across), gelu_tanh(v))
