# A block takes a tile of the output, and the same tile of each half of the input.
#@ TILE = tune(1024, 2048, 4096)
#@ WARPS = tune(8 if M * N < 2**22 else 4, 4, 8)
#@ COLUMNS = min(256, next_pow2(N))
#@ ROWS = TILE // COLUMNS
#@ constants(M, N, ROWS, COLUMNS)
#@ launch(swiglu, grid=cdiv(M, ROWS) * cdiv(N, COLUMNS), args=[view(x, [M, 2, N]), y],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_activation import sigmoid
from isokern.cutile_tiles import Cuboid, Matrix, load, store


@ct.kernel
def swiglu(x: Cuboid, y: Matrix, ROWS: ct.Constant[int], COLUMNS: ct.Constant[int]):
    down, across = ct.divmod(ct.bid(0), ct.cdiv(y.shape[1], COLUMNS))
    gate = load(x, (down, 0, across), (ROWS, 1, COLUMNS))
    up = load(x, (down, 1, across), (ROWS, 1, COLUMNS))
    store(y, (down, across), (gate * sigmoid(gate) * up).reshape((ROWS, COLUMNS)))
