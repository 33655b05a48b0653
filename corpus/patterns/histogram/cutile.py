# Blocks count into several copies of the bins in global memory, so that few atomics meet at one address, and
# a second launch adds the copies.
#@ TILE = tune(2048, 1024, 4096)
#@ WAVES = tune(8, 4)
#@ BLOCKS = min(WAVES * SMS, cdiv(N, TILE))
#@ COPIES = min(next_pow2(BLOCKS), 256 if BINS <= 256 else 8)
#@ constants(N, BINS, TILE, BLOCKS, COPIES)
#@ partial = scratch(i32, [COPIES, BINS])
#@ zero(partial)
#@ launch(count, grid=BLOCKS, args=[x, partial], options=dict(num_worker_warps=4))
#@ launch(add_copies, grid=cdiv(BINS, 32), args=[partial, counts], options=dict(num_worker_warps=4))
import cuda.tile as ct

from isokern.cutile_tiles import Matrix, Vector, store


@ct.kernel
def count(
    x: Vector,
    partial: Matrix,
    N: ct.Constant[int],
    TILE: ct.Constant[int],
    BLOCKS: ct.Constant[int],
    COPIES: ct.Constant[int],
):
    # cuTile has no histogram of a tile, so every element is an atomic.
    for tile in range(ct.bid(0), ct.cdiv(N, TILE), BLOCKS):
        values = ct.load(x, (tile,), (TILE,), allow_tma=False).astype(ct.int32)
        bins = ct.where(tile * TILE + ct.arange(TILE, dtype=ct.int32) < N, values, -1)
        ct.atomic_add(partial, (ct.bid(0) % COPIES, bins), 1, memory_order=ct.MemoryOrder.RELAXED)


@ct.kernel
def add_copies(partial: Matrix, counts: Vector, COPIES: ct.Constant[int]):
    store(counts, (ct.bid(0),), ct.sum(ct.load(partial, (0, ct.bid(0)), (COPIES, 32), allow_tma=False), 0))
