# Neither language has atomics on shared memory. Up to 256 bins are counted in registers instead, and more
# with atomics in global memory. Either way the counts go to several copies of the bins, so that few atomics
# meet at one address, and a second launch adds the copies.
#@ TILE = tune(256 if BINS <= 1024 else 512, 256, 512, 1024)
#@ WARPS = tune(1 if BINS <= 1024 else 4, 1, 4)
#@ BLOCKS = min(32 // WARPS * SMS, cdiv(N, TILE))
#@ COPIES = min(next_pow2(BLOCKS), 64 if BINS <= 256 else 8)
#@ require(N < BLOCKS * 2**24)
#@ constants(N, BINS, TILE, BLOCKS, COPIES)
#@ partial = scratch(i32, [COPIES, BINS])
#@ zero(partial)
#@ launch(count, grid=BLOCKS, args=[x, partial], options=dict(num_worker_warps=WARPS))
#@ launch(add_copies, grid=cdiv(BINS, 32), args=[partial, counts], options=dict(num_worker_warps=4))
import cuda.tile as ct

from isokern.cutile_tiles import Matrix, Vector, store


def one_hot(digits, codes):
    """In pairs of halves, which a comparison would not be."""
    distance = digits - codes
    return ct.maximum(1 - distance * distance, 0)


@ct.kernel
def count(
    x: Vector,
    partial: Matrix,
    N: ct.Constant[int],
    BINS: ct.Constant[int],
    TILE: ct.Constant[int],
    BLOCKS: ct.Constant[int],
    COPIES: ct.Constant[int],
):
    copy, digits = ct.bid(0) % COPIES, ct.arange(16, dtype=ct.int32)
    codes, own = digits.astype(ct.float16), ct.zeros((16, 16), ct.float32)
    for tile in range(ct.bid(0), ct.cdiv(N, TILE), BLOCKS):
        values = ct.load(x, (tile,), (TILE,), allow_tma=False).astype(ct.int32)
        if N % TILE != 0:
            values = ct.where(tile * TILE + ct.arange(TILE, dtype=ct.int32) < N, values, -1)
        if BINS <= 256:
            # There is no histogram of a tile, but it is the product of the codes of the two hex digits.
            high, low = (values >> 4).astype(ct.float16), (values & 15).astype(ct.float16)
            own = ct.mma(one_hot(high[None, :], codes[:, None]), one_hot(low[:, None], codes[None, :]), own)
        else:
            ct.atomic_add(partial, (copy, values), 1, memory_order=ct.MemoryOrder.RELAXED)
    if BINS <= 256:
        bins = digits[:, None] * 16 + digits[None, :]
        ct.atomic_add(partial, (copy, bins), own.astype(ct.int32), memory_order=ct.MemoryOrder.RELAXED)


@ct.kernel
def add_copies(partial: Matrix, counts: Vector, COPIES: ct.Constant[int]):
    store(counts, (ct.bid(0),), ct.sum(ct.load(partial, (0, ct.bid(0)), (COPIES, 32), allow_tma=False), 0))
