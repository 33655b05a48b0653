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
#@ launch(attention, grid=[PARTS, GROUPS], options=dict(num_warps=4),
#@        args=[view(q, [GROUPS, G, D]), view(k, [GROUPS, L, D]), view(v, [GROUPS, L, D]),
#@              parts if PARTS > 1 else view(y, [GROUPS, G, D]), levels])
#@ launch(merge, grid=[G * D // 32, GROUPS], when=PARTS > 1, options=dict(num_warps=4),
#@        args=[view(parts, [GROUPS, PARTS, G * D]), view(levels, [GROUPS, PARTS, G]),
#@              view(y, [GROUPS, G * D])])
import triton
import triton.language as tl

from isokern.triton_tiles import load_once, locate, span


@triton.jit
def attention(
    q,
    k,
    v,
    parts,
    levels,
    G: tl.constexpr,
    D: tl.constexpr,
    L: tl.constexpr,
    KEYS: tl.constexpr,
    PARTS: tl.constexpr,
    STEPS: tl.constexpr,
    SCALE: tl.constexpr,
):
    part, group = tl.program_id(0), tl.program_id(1).to(tl.int64)
    own, real_heads = locate(0, 0, G, D, 16, D)
    query = tl.load(q + group * (G * D) + own, real_heads, 0.0)
    top, total = tl.full([16], -float("inf"), tl.float32), tl.zeros([16], tl.float32)
    sums = tl.zeros([16, D], tl.float32)
    for down in range(part * STEPS, tl.minimum((part + 1) * STEPS, tl.cdiv(L, KEYS))):
        offsets, inside = locate(down, 0, L, D, KEYS, D)
        keys = tl.load(k + group * (L * D) + offsets, inside, 0.0)
        values = tl.load(v + group * (L * D) + offsets, inside, 0.0)
        _, real_keys = span(down, KEYS, L)
        scores = tl.where(real_keys[None, :], tl.dot(query, tl.trans(keys)), -float("inf"))
        new_top = tl.maximum(top, tl.max(scores, 1))
        shrink, weights = tl.exp2((top - new_top) * SCALE), tl.exp2((scores - new_top[:, None]) * SCALE)
        top, total = new_top, total * shrink + tl.sum(weights, 1)
        sums = tl.dot(weights.to(values.dtype), values, sums * shrink[:, None])
    tl.store(parts + (group * PARTS + part) * (G * D) + own, sums / total[:, None], real_heads)
    if PARTS > 1:
        heads = tl.arange(0, 16)
        tl.store(levels + (group * PARTS + part) * G + heads, top * SCALE + tl.log2(total), heads < G)


@triton.jit
def merge(parts, levels, y, G: tl.constexpr, D: tl.constexpr, PARTS: tl.constexpr, DEPTH: tl.constexpr):
    across, group = tl.program_id(0), tl.program_id(1)
    offsets, inside = locate(0, across * 32 // D, PARTS, G, DEPTH, 1)
    level = load_once(levels + group * (PARTS * G) + offsets, inside, -float("inf"))
    offsets, inside = locate(0, across, PARTS, G * D, DEPTH, 32)
    values = load_once(parts + group * (PARTS * G * D) + offsets, inside)
    weights = tl.exp2(level - tl.max(level))
    tl.store(
        y + group * (G * D) + across * 32 + tl.arange(0, 32), tl.sum(weights * values, 0) / tl.sum(weights)
    )
