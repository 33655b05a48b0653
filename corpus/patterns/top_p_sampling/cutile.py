# Nothing is sorted. A histogram of mass by distance from the greatest logit says in which bin a given mass
# lies. That bin's tokens are listed, and bisection finds the one among them, by a rank made of logit and
# index. That is done twice: for the end of the nucleus, and for the random share of it. Masses are integers,
# so sums agree exactly.
#@ TILE = tune(2048 if B < 16 else 8192, 2048, 4096, 8192)
#@ PARTS = cdiv(V, TILE)
#@ DEPTH = next_pow2(PARTS)
#@ CHOOSING_WARPS = tune(4, 1)
#@ BINS = 2048
#@ INDEX_BITS = int(log2(next_pow2(V)))
#@ require(INDEX_BITS <= 22 and B * V < 2**30)
#@ constants(V, TILE, PARTS, DEPTH, BINS, INDEX_BITS)
#@ tops = scratch(f32, [B, PARTS])
#@ bins = scratch(i64, [B, BINS])
#@ counts = scratch(i32, [B, 2])
#@ listed = scratch(i64, [B, 2, V])
#@ wholes = scratch(i64, [B, 1])
#@ launch(find_tops, grid=[PARTS, B], args=[logits, tops, bins, counts], options=dict(num_worker_warps=8))
#@ launch(fill_bins, grid=[PARTS, B], args=[logits, tops, p, bins], options=dict(num_worker_warps=8))
#
# The end of the nucleus, whose mass goes to `wholes`.
#@ launch(list_bin, grid=[PARTS, B], args=[logits, tops, bins, p, wholes, counts, listed],
#@        constants=dict(ROUND=0), options=dict(num_worker_warps=8))
#@ launch(choose, grid=B, args=[bins, p, wholes, counts, listed, token], constants=dict(ROUND=0),
#@        options=dict(num_worker_warps=CHOOSING_WARPS))
#
# The token. Where every probability is NaN, no token is listed, and the first stands first.
#@ launch(list_bin, grid=[PARTS, B], args=[logits, tops, bins, random, wholes, counts, listed],
#@        constants=dict(ROUND=1), options=dict(num_worker_warps=8))
#@ launch(choose, grid=B, args=[bins, random, wholes, counts, listed, token], constants=dict(ROUND=1),
#@        options=dict(num_worker_warps=CHOOSING_WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import LOG2E, Cuboid, Matrix, load

BINS_PER_UNIT = 64
LIST_TILE = 256
RELAXED = ct.MemoryOrder.RELAXED


def load_logits(logits, tile):
    values = load(logits, (ct.bid(1), ct.bid(0)), (1, tile), ct.PaddingMode.NEG_INF).reshape((tile,))
    return ct.bid(0) * tile + ct.arange(tile, dtype=ct.int32), values


def weigh(values, tops, depth):
    """Masses, of which the greatest is 2 ^ 40, and bins. A token past the last bin has no mass."""
    below = (
        ct.max(load(tops, (ct.bid(1), 0), (1, depth), ct.PaddingMode.NEG_INF), propagate_nan=True) - values
    )
    masses = ct.where(below < 30, ct.exp2(below * -LOG2E, flush_to_zero=True) * 2.0**40, 0.0)
    return masses.astype(ct.int64), (below * BINS_PER_UNIT).astype(ct.int32)


def find_bin(row, bins, shares, wholes, round_number):
    """The unit of mass that is sought, the bin that holds it, and the mass before that bin."""
    masses = ct.load(bins, (row, 0), (1, bins.shape[1]), allow_tma=False)
    whole = ct.sum(masses) - 1 if round_number == 0 else ct.load(wholes, (row, 0), ())
    unit = ct.minimum((ct.load(shares, (row, 0), ()).astype(ct.float64) * whole).astype(ct.int64), whole - 1)
    earlier = ct.cumsum(masses, 1) <= unit
    return unit, ct.sum(earlier.astype(ct.int32)), ct.sum(ct.where(earlier, masses, 0))


@ct.kernel
def find_tops(
    logits: Matrix, tops: Matrix, bins: Matrix, counts: Matrix, TILE: ct.Constant[int], BINS: ct.Constant[int]
):
    part, row = ct.bid(0), ct.bid(1)
    ct.scatter(tops, (row, part), ct.max(load_logits(logits, TILE)[1], propagate_nan=True))
    if part == 0:
        ct.store(bins, (row, 0), ct.zeros((1, BINS), ct.int64), allow_tma=False)
        ct.store(counts, (row, 0), ct.zeros((1, 2), ct.int32), allow_tma=False)


@ct.kernel
def fill_bins(
    logits: Matrix,
    tops: Matrix,
    p: Matrix,
    bins: Matrix,
    V: ct.Constant[int],
    TILE: ct.Constant[int],
    DEPTH: ct.Constant[int],
):
    """Tokens from some bin on cannot reach the nucleus, even all together. They go to the last bin, in one
    sum."""
    row = ct.bid(1)
    masses, own_bins = weigh(load_logits(logits, TILE)[1], tops, DEPTH)
    is_far = own_bins > ct.log(V / ct.maximum(1 - ct.load(p, (row, 0), ()), 0.0)) * BINS_PER_UNIT + 1
    # An atomic sum has no mask, but does nothing outside its array.
    ct.atomic_add(bins, (row, ct.where((masses > 0) & ~is_far, own_bins, -1)), masses, memory_order=RELAXED)
    ct.atomic_add(bins, (row, bins.shape[1] - 1), ct.sum(ct.where(is_far, masses, 0)), memory_order=RELAXED)


@ct.kernel
def list_bin(
    logits: Matrix,
    tops: Matrix,
    bins: Matrix,
    shares: Matrix,
    wholes: Matrix,
    counts: Matrix,
    listed: Cuboid,
    TILE: ct.Constant[int],
    DEPTH: ct.Constant[int],
    INDEX_BITS: ct.Constant[int],
    ROUND: ct.Constant[int],
):
    row = ct.bid(1)
    tokens, values = load_logits(logits, TILE)
    masses, own_bins = weigh(values, tops, DEPTH)
    wanted = (own_bins == find_bin(row, bins, shares, wholes, ROUND)[1]) & (masses > 0)
    slots = ct.atomic_add(counts, (row, ct.where(wanted, ROUND, -1)), 1, memory_order=RELAXED)
    bits = ct.where(values == 0, 0, ct.bitcast(values, ct.int32)).astype(ct.int64)
    ranks = ct.where(bits < 0, bits + 2**32, 2**31 - 1 - bits) << INDEX_BITS | tokens.astype(ct.int64)
    ct.scatter(listed, (row, 0, slots), ranks, mask=wanted)
    ct.scatter(listed, (row, 1, slots), masses, mask=wanted)


def mass_before(end, listed, row, count):
    sums = ct.zeros((LIST_TILE,), ct.int64)
    for first in range(0, count, LIST_TILE):
        at = first + ct.arange(LIST_TILE, dtype=ct.int32)
        ranks, masses = (
            ct.gather(listed, (row, 0, at), mask=at < count),
            ct.gather(listed, (row, 1, at), mask=at < count),
        )
        sums += ct.where(ranks < end, masses, 0)
    return ct.sum(sums)


@ct.kernel
def choose(
    bins: Matrix,
    shares: Matrix,
    wholes: Matrix,
    counts: Matrix,
    listed: Cuboid,
    token: Matrix,
    INDEX_BITS: ct.Constant[int],
    ROUND: ct.Constant[int],
):
    row = ct.bid(0)
    unit, _, before = find_bin(row, bins, shares, wholes, ROUND)
    count = ct.load(counts, (row, ROUND), ())
    found, bit = ct.zeros((), ct.int64), ct.full((), 1 << (31 + INDEX_BITS), ct.int64)
    for _step in range(32 + INDEX_BITS):
        found = ct.where(before + mass_before(found | bit, listed, row, count) <= unit, found | bit, found)
        bit >>= 1
    if ROUND == 0:
        ct.scatter(wholes, (row, 0), before + mass_before(found + 1, listed, row, count))
    else:
        ct.scatter(token, (row, 0), ct.where(count > 0, found % (1 << INDEX_BITS), 0))
