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
#@ launch(find_tops, grid=[PARTS, B], args=[logits, tops, bins, counts], options=dict(num_warps=8))
#@ launch(fill_bins, grid=[PARTS, B], args=[logits, tops, p, bins], options=dict(num_warps=8))
#
# The end of the nucleus, whose mass goes to `wholes`.
#@ launch(list_bin, grid=[PARTS, B], args=[logits, tops, bins, p, wholes, counts, listed],
#@        constants=dict(ROUND=0), options=dict(num_warps=8))
#@ launch(choose, grid=B, args=[bins, p, wholes, counts, listed, token], constants=dict(ROUND=0),
#@        options=dict(num_warps=CHOOSING_WARPS))
#
# The token. Where every probability is NaN, no token is listed, and the first stands first.
#@ launch(list_bin, grid=[PARTS, B], args=[logits, tops, bins, random, wholes, counts, listed],
#@        constants=dict(ROUND=1), options=dict(num_warps=8))
#@ launch(choose, grid=B, args=[bins, random, wholes, counts, listed, token], constants=dict(ROUND=1),
#@        options=dict(num_warps=CHOOSING_WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import LOG2E, max_or_nan, span

BINS_PER_UNIT = tl.constexpr(64)
LIST_TILE = tl.constexpr(256)


@triton.jit
def load_logits(logits, V: tl.constexpr, TILE: tl.constexpr):
    tokens, inside = span(tl.program_id(0), TILE, V)
    return tokens, tl.load(logits + tl.program_id(1) * V + tokens, inside, -float("inf")).to(tl.float32)


@triton.jit
def weigh(values, tops, PARTS: tl.constexpr, DEPTH: tl.constexpr):
    """Masses, of which the greatest is 2 ^ 40, and bins. A token past the last bin has no mass."""
    parts, real = span(0, DEPTH, PARTS)
    below = (
        tl.reduce(tl.load(tops + tl.program_id(1) * PARTS + parts, real, -float("inf")), 0, max_or_nan)
        - values
    )
    return tl.where(below < 30, tl.exp2(below * -LOG2E) * 2.0**40, 0.0).to(tl.int64), (
        below * BINS_PER_UNIT
    ).to(tl.int32)


@triton.jit
def find_bin(row, bins, shares, wholes, BINS: tl.constexpr, ROUND: tl.constexpr):
    """The unit of mass that is sought, the bin that holds it, and the mass before that bin."""
    masses = tl.load(bins + row * BINS + tl.arange(0, BINS))
    whole = tl.sum(masses) - 1 if ROUND == 0 else tl.load(wholes + row)
    unit = tl.minimum((tl.load(shares + row).to(tl.float64) * whole).to(tl.int64), whole - 1)
    earlier = tl.cumsum(masses, 0) <= unit
    return unit, tl.sum(earlier.to(tl.int32)), tl.sum(tl.where(earlier, masses, 0))


@triton.jit
def find_tops(
    logits, tops, bins, counts, V: tl.constexpr, TILE: tl.constexpr, PARTS: tl.constexpr, BINS: tl.constexpr
):
    part, row = tl.program_id(0), tl.program_id(1)
    tl.store(tops + row * PARTS + part, tl.reduce(load_logits(logits, V, TILE)[1], 0, max_or_nan))
    if part == 0:
        tl.store(bins + row * BINS + tl.arange(0, BINS), 0)
        tl.store(counts + row * 2 + tl.arange(0, 2), 0)


@triton.jit
def fill_bins(
    logits,
    tops,
    p,
    bins,
    V: tl.constexpr,
    TILE: tl.constexpr,
    PARTS: tl.constexpr,
    DEPTH: tl.constexpr,
    BINS: tl.constexpr,
):
    """Tokens from some bin on cannot reach the nucleus, even all together. They go to the last bin, in one
    sum."""
    row = tl.program_id(1)
    masses, own_bins = weigh(load_logits(logits, V, TILE)[1], tops, PARTS, DEPTH)
    is_far = own_bins > tl.log(V / tl.maximum(1 - tl.load(p + row), 0.0)) * BINS_PER_UNIT + 1
    tl.atomic_add(bins + row * BINS + own_bins, masses, (masses > 0) & ~is_far, sem="relaxed")
    tl.atomic_add(bins + row * BINS + BINS - 1, tl.sum(tl.where(is_far, masses, 0)), sem="relaxed")


@triton.jit
def list_bin(
    logits,
    tops,
    bins,
    shares,
    wholes,
    counts,
    listed,
    V: tl.constexpr,
    TILE: tl.constexpr,
    PARTS: tl.constexpr,
    DEPTH: tl.constexpr,
    BINS: tl.constexpr,
    INDEX_BITS: tl.constexpr,
    ROUND: tl.constexpr,
):
    row = tl.program_id(1)
    tokens, values = load_logits(logits, V, TILE)
    masses, own_bins = weigh(values, tops, PARTS, DEPTH)
    wanted = (own_bins == find_bin(row, bins, shares, wholes, BINS, ROUND)[1]) & (masses > 0)
    slots = tl.atomic_add(counts + row * 2 + ROUND + 0 * tokens, 1, wanted, sem="relaxed")
    bits = tl.where(values == 0, 0, values.to(tl.int32, bitcast=True)).to(tl.int64)
    ranks = tl.where(bits < 0, bits + 2**32, 2**31 - 1 - bits) << INDEX_BITS | tokens
    tl.store(listed + row * 2 * V + slots, ranks, wanted)
    tl.store(listed + (row * 2 + 1) * V + slots, masses, wanted)


@triton.jit
def mass_before(end, listed, count, V: tl.constexpr):
    sums = tl.zeros([LIST_TILE], tl.int64)
    for first in range(0, count, LIST_TILE):
        at = first + tl.arange(0, LIST_TILE)
        sums += tl.where(
            tl.load(listed + at, at < count, 0) < end, tl.load(listed + V + at, at < count, 0), 0
        )
    return tl.sum(sums)


@triton.jit
def choose(
    bins,
    shares,
    wholes,
    counts,
    listed,
    token,
    V: tl.constexpr,
    BINS: tl.constexpr,
    INDEX_BITS: tl.constexpr,
    ROUND: tl.constexpr,
):
    row = tl.program_id(0)
    unit, _, before = find_bin(row, bins, shares, wholes, BINS, ROUND)
    count, own = tl.load(counts + row * 2 + ROUND), listed + row * 2 * V
    found, bit = tl.zeros([], tl.int64), tl.full([], 1 << (31 + INDEX_BITS), tl.int64)
    for _step in range(32 + INDEX_BITS):
        found = tl.where(before + mass_before(found | bit, own, count, V) <= unit, found | bit, found)
        bit >>= 1
    if ROUND == 0:
        tl.store(wholes + row, before + mass_before(found + 1, own, count, V))
    else:
        tl.store(token + row, tl.where(count > 0, found % (1 << INDEX_BITS), 0))
