# A block takes one part of one cache head's keys, with all its query heads as the rows of two matrix products
# and a running softmax between them. A second launch merges the parts, by the log2 of their total weights.
#@ KEYS = tune(128 if D > 64 or L <= 1024 else 64, 64, 128)
#@ WAVES = tune(1 if KEYS == 128 and B * KV * L >= 2**17 else 2, 1, 2, 4)
#@ GROUPS = B * KV
#@ CHUNK = split_chunk(L, split_parts(L, GROUPS, max(1, WAVES * SMS - GROUPS + 1), 256, 128), KEYS)
#@ PARTS = cdiv(L, CHUNK)
#@ require(G <= 16 and D == next_pow2(D))
#@ STEPS = CHUNK // KEYS
#@ DEPTH = next_pow2(PARTS)
#@ SCALE = 1 / (log(2) * sqrt(D))
#@ constants(G, D, L, KEYS, PARTS, STEPS, DEPTH, SCALE)
#@ parts = scratch(f32, [GROUPS * PARTS, G, D])
#@ levels = scratch(f32, [GROUPS * PARTS, G])
#@ launch(attention, grid=[PARTS, GROUPS], options=dict(num_worker_warps=4),
#@        args=[view(q, [GROUPS, G, D]), view(k, [GROUPS, L, D]), view(v, [GROUPS, L, D]),
#@              parts if PARTS > 1 else view(y, [GROUPS, G, D]), levels])
#@ launch(merge, grid=[G * D // 32, GROUPS], when=PARTS > 1, options=dict(num_worker_warps=4),
#@        args=[view(parts, [GROUPS, PARTS, G * D]), view(levels, [GROUPS, PARTS, G]),
#@              view(y, [GROUPS, G * D])])
import math

import cuda.tile as ct

from isokern.cutile_tiles import Cuboid, Matrix, divide, load, store


def load_operand(array, group, down, rows, D):
    return ct.load(array, (group, down, 0), (1, rows, D), padding_mode=ct.PaddingMode.ZERO).reshape((rows, D))


@ct.kernel(occupancy=2)
def attention(
    q: Cuboid,
    k: Cuboid,
    v: Cuboid,
    parts: Cuboid,
    levels: Matrix,
    D: ct.Constant[int],
    L: ct.Constant[int],
    KEYS: ct.Constant[int],
    PARTS: ct.Constant[int],
    STEPS: ct.Constant[int],
    SCALE: ct.Constant[float],
):
    part, group = ct.bid(0), ct.bid(1)
    query = load_operand(q, group, 0, 16, D)
    top, total = ct.full((16, 1), -math.inf, ct.float32), ct.zeros((16, 1), ct.float32)
    sums = ct.zeros((16, D), ct.float32)
    for down in range(part * STEPS, ct.minimum((part + 1) * STEPS, ct.cdiv(L, KEYS))):
        keys, values = load_operand(k, group, down, KEYS, D), load_operand(v, group, down, KEYS, D)
        scores = ct.mma(query, ct.transpose(keys), ct.zeros((16, KEYS), ct.float32))
        if L % KEYS != 0:
            scores = ct.where(down * KEYS + ct.arange(KEYS, dtype=ct.int32)[None, :] < L, scores, -math.inf)
        new_top = ct.maximum(top, ct.max(scores, 1, keepdims=True))
        shrink = ct.exp2((top - new_top) * SCALE, flush_to_zero=True)
        weights = ct.exp2((scores - new_top) * SCALE, flush_to_zero=True)
        top, total = new_top, total * shrink + ct.sum(weights, 1, keepdims=True)
        sums = ct.mma(weights.astype(values.dtype), values, sums * shrink)
    store(parts, (group * PARTS + part, 0, 0), divide(sums, total)[None, :, :])
    if PARTS > 1:
        store(levels, (group * PARTS + part, 0), (top * SCALE + ct.log2(total)).reshape((1, 16)))


@ct.kernel
def merge(parts: Cuboid, levels: Cuboid, y: Matrix, D: ct.Constant[int], DEPTH: ct.Constant[int]):
    across, group = ct.bid(0), ct.bid(1)
    level = load(levels, (group, 0, across * 32 // D), (1, DEPTH, 1), ct.PaddingMode.NEG_INF)
    values = load(parts, (group, 0, across), (1, DEPTH, 32))
    weights = ct.exp2(level - ct.max(level), flush_to_zero=True)
    store(y, (group, across), divide(ct.sum(weights * values, 1), ct.sum(weights)))
