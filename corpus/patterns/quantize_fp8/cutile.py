# A block takes ROWS of the blocks of 128, as the rows of a tile. The conversion clamps by itself.
#@ ROWS = tune(8 if M * N < 4e6 else 16, 8, 16, 32)
#@ COUNT = M * N // 128
#@ constants(COUNT, ROWS)
#@ launch(quantize, grid=cdiv(COUNT, ROWS), options=dict(num_worker_warps=4),
#@        args=[view(x, [COUNT, 128]), view(q, [COUNT, 128]), view(scales, [COUNT])])
import cuda.tile as ct

from isokern.cutile_tiles import Matrix, Vector, divide, load, max_or_nan, store


@ct.kernel
def quantize(x: Matrix, q: Matrix, scales: Vector, ROWS: ct.Constant[int]):
    tile = load(x, (ct.bid(0), 0), (ROWS, 128))
    scale = max_or_nan(ct.max(ct.abs(tile), 1, propagate_nan=True), 1e-4) * (1 / 448)
    store(q, (ct.bid(0), 0), tile * divide(1.0, scale)[:, None])
    store(scales, (ct.bid(0),), scale)
