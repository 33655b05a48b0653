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
#@ launch(attention, grid=[GROUPS, PARTS], options=dict(num_warps=4),
#@        args=[view(q, [GROUPS, G, D]), view(k, [-1, PAGE, D]), view(v, [-1, PAGE, D]), table, lengths,
#@              parts, levels])
#@ launch(merge, grid=[GROUPS, G * D // 64], options=dict(num_warps=4),
#@        args=[view(parts, [GROUPS, PARTS, G * D]), view(levels, [GROUPS, PARTS, G]), lengths,
#@              view(y, [GROUPS, G * D])])
import triton
import triton.language as tl

from isokern.triton_attention import LEAST, attend, nothing_attended
from isokern.triton_tiles import load_once, locate


@triton.jit
def attention(
    q,
    k,
    v,
    table,
    lengths,
    parts,
    levels,
    KV: tl.constexpr,
    G: tl.constexpr,
    D: tl.constexpr,
    PAGE: tl.constexpr,
    PAGES: tl.constexpr,
    KEYS: tl.constexpr,
    CHUNK: tl.constexpr,
    PARTS: tl.constexpr,
    SCALE: tl.constexpr,
):
    group, part = tl.program_id(0), tl.program_id(1)
    end = tl.minimum(tl.load(lengths + group // KV), (part + 1) * CHUNK)
    if end <= part * CHUNK:
        return
    own, real_heads = locate(0, 0, G, D, 16, D)
    queries = tl.load(q + group * (G * D) + own, real_heads, 0.0)
    attended = nothing_attended(16, D)
    for first in range(part * CHUNK, end, KEYS):
        at = first + tl.arange(0, KEYS)
        pages = tl.load(table + group // KV * PAGES + at // PAGE, at < end, 0)
        offsets = ((pages * KV + group % KV) * PAGE + at % PAGE)[:, None] * D + tl.arange(0, D)[None, :]
        keys, values = (
            tl.load(k + offsets, at[:, None] < end, 0.0),
            tl.load(v + offsets, at[:, None] < end, 0.0),
        )
        attended = attend(
            attended, tl.where(at[None, :] < end, tl.dot(queries, keys.T), -float("inf")), values, SCALE
        )
    level, total, sums = attended
    heads = tl.arange(0, 16)
    tl.store(
        parts + (group * PARTS + part) * (G * D) + own, sums / tl.maximum(total, 1e-30)[:, None], real_heads
    )
    tl.store(levels + (group * PARTS + part) * G + heads, level + tl.log2(total), heads < G)


@triton.jit
def merge(
    parts,
    levels,
    lengths,
    y,
    KV: tl.constexpr,
    G: tl.constexpr,
    D: tl.constexpr,
    CHUNK: tl.constexpr,
    PARTS: tl.constexpr,
    DEPTH: tl.constexpr,
):
    group, across = tl.program_id(0), tl.program_id(1)
    own = tl.arange(0, DEPTH)[:, None]
    written = own * CHUNK < tl.load(lengths + group // KV)
    columns = across * 64 + tl.arange(0, 64)
    level = load_once(levels + (group * PARTS + own) * G + across * 64 // D, written, LEAST)
    values = load_once(parts + (group * PARTS + own) * (G * D) + columns[None, :], written)
    weights = tl.exp2(level - tl.max(level))
    tl.store(y + group * (G * D) + columns, tl.sum(weights * values, 0) / tl.sum(weights))
