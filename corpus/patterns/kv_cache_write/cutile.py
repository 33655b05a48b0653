# A block takes one sequence, and asks for its position, keys and values at once.
#@ WARPS = tune(4, 8)
#@ ROWS = next_pow2(KV)
#@ COLUMNS = next_pow2(D)
#@ constants(KV, D, L, ROWS, COLUMNS)
#@ launch(append, grid=B, options=dict(num_worker_warps=WARPS),
#@        args=[k, v, positions, view(k_cache, [B, KV, L * D]), view(v_cache, [B, KV, L * D])])
import cuda.tile as ct

from isokern.cutile_rearrange import fetch
from isokern.cutile_tiles import Cuboid, Vector, store


@ct.kernel
def append(
    k: Cuboid,
    v: Cuboid,
    positions: Vector,
    k_cache: Cuboid,
    v_cache: Cuboid,
    D: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    own = (ct.bid(0), 0, 0)
    start = ct.gather(positions, ct.bid(0), check_bounds=False).astype(ct.int32) * D
    keys, values = fetch(k, own, (1, ROWS, COLUMNS)), fetch(v, own, (1, ROWS, COLUMNS))
    store(k_cache.slice(2, start, start + D), own, keys)
    store(v_cache.slice(2, start, start + D), own, values)
