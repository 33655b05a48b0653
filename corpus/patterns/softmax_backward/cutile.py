# A block holds whole rows in one tile, so each is read once. Short rows go several to a block.
#@ TILE = tune(1024, 2048)
#@ PER_THREAD = tune(32, 8, 16)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 32 * 1024)
#@ constants(M, N, ROWS, COLUMNS)
#@ launch(softmax_backward, grid=cdiv(M, ROWS), args=[y, dy, dx], options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import Matrix, load, store


@ct.kernel
def softmax_backward(y: Matrix, dy: Matrix, dx: Matrix, ROWS: ct.Constant[int], COLUMNS: ct.Constant[int]):
    at, shape = (ct.bid(0), 0), (ROWS, COLUMNS)
    p, g = load(y, at, shape), load(dy, at, shape)
    store(dx, at, p * (g - ct.sum(p * g, 1, keepdims=True)))
