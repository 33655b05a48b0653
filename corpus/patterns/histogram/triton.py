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
#@ launch(count, grid=BLOCKS, args=[x, partial], options=dict(num_warps=WARPS))
#@ launch(add_copies, grid=cdiv(BINS, 32), args=[partial, counts], options=dict(num_warps=4))
import triton
import triton.language as tl

from isokern.triton_tiles import locate, span


@triton.jit
def count(
    x,
    partial,
    N: tl.constexpr,
    BINS: tl.constexpr,
    TILE: tl.constexpr,
    BLOCKS: tl.constexpr,
    COPIES: tl.constexpr,
):
    partial += tl.program_id(0) % COPIES * BINS
    own = tl.zeros([256], tl.int32)
    for tile in range(tl.program_id(0), tl.cdiv(N, TILE), BLOCKS):
        offsets, inside = span(tile, TILE, N)
        values = tl.load(x + offsets, inside, 0, eviction_policy="evict_first").to(tl.int32)
        if BINS <= 256:
            own += tl.histogram(values, 256, inside)
        else:
            tl.atomic_add(partial + values, 1, inside, sem="relaxed")
    if BINS <= 256:
        bins = tl.arange(0, 256)
        tl.atomic_add(partial + bins, own, bins < BINS, sem="relaxed")


@triton.jit
def add_copies(partial, counts, BINS: tl.constexpr, COPIES: tl.constexpr):
    offsets, inside = locate(0, tl.program_id(0), COPIES, BINS, COPIES, 32)
    bins, real = span(tl.program_id(0), 32, BINS)
    tl.store(counts + bins, tl.sum(tl.load(partial + offsets, inside, 0), 0), real)
