# A block takes a chunk of one head of the cache, with its query heads as the rows of two products. The grid
# allows for the longest sequence, and blocks past a sequence's end leave at once. A second launch merges the
# chunks.
#@ KEYS = 64
#@ BLOCKS_PER_SM = tune(16, 8, 32)
#@ require(G <= 16 and (D == 64 or D == 128) and (PAGE == 16 or PAGE == 32 or PAGE % KEYS == 0))
#@ require(numel(k) < 2**31)
#@ GROUPS = B * KV
#@ CHUNK = split_chunk(L, split_parts(L, GROUPS, BLOCKS_PER_SM * SMS, 256, 128), KEYS)
#@ PARTS = cdiv(L, CHUNK)
#@ DEPTH = next_pow2(PARTS)
#@ PAGES = cdiv(L, PAGE)
#@ SCALE = 1 / (log(2) * sqrt(D))
#@ constants(KV, G, D, PAGE, PAGES, KEYS, CHUNK, PARTS, DEPTH, SCALE)
#@ parts = scratch(f32, [GROUPS * PARTS, G, D])
#@ levels = scratch(f32, [GROUPS * PARTS, G])
#@ launch(attention, grid=[GROUPS, PARTS], options=dict(num_worker_warps=4),
#@        args=[view(q, [GROUPS, G, D]), view(k, [-1, PAGE, D]), view(v, [-1, PAGE, D]), table, lengths,
#@              parts, levels])
#@ launch(merge, grid=[GROUPS, G * D // 64], options=dict(num_worker_warps=4),
#@        args=[view(parts, [GROUPS, PARTS, G * D]), view(levels, [GROUPS, PARTS, G]), lengths,
#@              view(y, [GROUPS, G * D])])
import math

import cuda.tile as ct

from isokern.cutile_attention import LEAST, attend, dot_rows, exp2, indices, load_rows, nothing_attended
from isokern.cutile_tiles import Cuboid, Matrix, Vector, divide, load, store


def load_keys(cache, table, group, heads, first, count):
    """The `count` keys or values from `first` on, which may span pages."""
    page_size = cache.shape[1]
    if count > page_size:
        upper = load_keys(cache, table, group, heads, first, count // 2)
        return ct.cat((upper, load_keys(cache, table, group, heads, first + count // 2, count // 2)), 0)
    # ct.load() of one element ignores its padding, and would read past the table.
    page = ct.gather(table, (group // heads, first // page_size))
    return load_rows(cache, page * heads + group % heads, first % page_size // count, count)


@ct.kernel(occupancy=2)
def attention(
    q: Cuboid,
    k: Cuboid,
    v: Cuboid,
    table: Matrix,
    lengths: Vector,
    parts: Cuboid,
    levels: Matrix,
    KV: ct.Constant[int],
    D: ct.Constant[int],
    KEYS: ct.Constant[int],
    CHUNK: ct.Constant[int],
    PARTS: ct.Constant[int],
    SCALE: ct.Constant[float],
):
    group, part = ct.bid(0), ct.bid(1)
    end = ct.minimum(ct.load(lengths, (group // KV,), ()), (part + 1) * CHUNK)
    if end <= part * CHUNK:
        return
    queries = load_rows(q, group, 0, 16)
    attended = nothing_attended(16, D)
    for step in range(part * (CHUNK // KEYS), ct.cdiv(end, KEYS)):
        cached = indices(step, KEYS) < end
        keys = load_keys(k, table, group, KV, step * KEYS, KEYS)
        values = ct.where(cached[:, None], load_keys(v, table, group, KV, step * KEYS, KEYS), 0.0)
        attended = attend(
            attended, ct.where(cached[None, :], dot_rows(queries, keys), -math.inf), values, SCALE
        )
    level, total, sums = attended
    store(parts, (group * PARTS + part, 0, 0), divide(sums, ct.maximum(total, 1e-30))[None, :, :])
    store(levels, (group * PARTS + part, 0), (level + ct.log2(total)).reshape((1, 16)))


@ct.kernel
def merge(
    parts: Cuboid,
    levels: Cuboid,
    lengths: Vector,
    y: Matrix,
    KV: ct.Constant[int],
    D: ct.Constant[int],
    CHUNK: ct.Constant[int],
    DEPTH: ct.Constant[int],
):
    group, across = ct.bid(0), ct.bid(1)
    written = indices(0, DEPTH)[None, :, None] * CHUNK < ct.load(lengths, (group // KV,), ())
    level = ct.where(written, load(levels, (group, 0, across * 64 // D), (1, DEPTH, 1)), LEAST)
    values = ct.where(written, load(parts, (group, 0, across), (1, DEPTH, 64)), 0.0)
    weights = exp2(level - ct.max(level))
    store(y, (group, across), divide(ct.sum(weights * values, 1), ct.sum(weights)))
