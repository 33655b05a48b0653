# A block takes a tile of one head, and loads nothing if the tile lies wholly above the diagonal.
#@ TILE = tune(4096 if numel(x) < 8e6 else 1024, 1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ COLUMNS = min(64, next_pow2(S))
#@ ROWS = TILE // COLUMNS
#@ SCALE = rsqrt(D)
#@ constants(HEADS, S, SCALE, ROWS, COLUMNS)
#@ launch(causal_mask_scale, grid=[cdiv(S, COLUMNS), cdiv(S, ROWS), HEADS], args=[x, y],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import Cuboid, load, store

MASKED = -float("inf")


@ct.kernel
def causal_mask_scale(
    x: Cuboid, y: Cuboid, SCALE: ct.Constant[float], ROWS: ct.Constant[int], COLUMNS: ct.Constant[int]
):
    across, down, head = ct.bid(0), ct.bid(1), ct.bid(2)
    v = ct.zeros((1, ROWS, COLUMNS), ct.float32)
    if across * COLUMNS < (down + 1) * ROWS:
        v = load(x, (head, down, across), (1, ROWS, COLUMNS))
    query = down * ROWS + ct.arange(ROWS, dtype=ct.int32)
    key = across * COLUMNS + ct.arange(COLUMNS, dtype=ct.int32)
    store(y, (head, down, across), ct.where(key[None, None, :] > query[None, :, None], MASKED, v * SCALE))
