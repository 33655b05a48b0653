# A block takes a tile of many rows by four. Rejected rows are loaded too, since waiting for the mask would
# take a second trip to memory.
#@ ROWS = tune(1024 if 1e6 <= M and M < 4e6 else 512, 256, 512, 1024)
#@ WARPS = tune(4, 8)
#@ constants(M, K, ROWS)
#@ launch(slice_mask, grid=cdiv(M, ROWS), args=[x, keep, y], options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import Matrix, Vector, load, store


@ct.kernel
def slice_mask(x: Matrix, keep: Vector, y: Matrix, ROWS: ct.Constant[int]):
    v, kept = load(x, (ct.bid(0), 0), (ROWS, 4)), ct.load(keep, (ct.bid(0),), (ROWS,), allow_tma=False)
    store(y, (ct.bid(0), 0), ct.where(kept[:, None], v, 0.0))
