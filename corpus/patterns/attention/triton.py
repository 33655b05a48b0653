# A block takes a tile of queries through the keys, first those that all of them see, and then those that need
# the mask. The heads that share keys run side by side, and the longest rows start first.
#@ ROWS = tune(64, 128)
#@ KEYS = tune(64, 128)
#@ WARPS = tune(4, 8)
#@ STAGES = tune(3, 2, 4)
#@ require(D == next_pow2(D) and D >= 16 and D <= 128)
#@ G = H // KV
#@ SCALE = 1 / (log(2) * sqrt(D))
#@ constants(S, D, G, CAUSAL, ROWS, KEYS, STAGES, SCALE)
#@ launch(attention, grid=[G, cdiv(S, ROWS), B * KV], options=dict(num_warps=WARPS),
#@        args=[tma(view(q, [-1, S, D]), box=[1, ROWS, D]), tma(view(k, [-1, S, D]), box=[1, KEYS, D]),
#@              tma(view(v, [-1, S, D]), box=[1, KEYS, D]), tma(view(y, [-1, S, D]), box=[1, ROWS, D])])
import triton
import triton.language as tl

from isokern.triton_attention import attend, is_seen, load_rows, nothing_attended, store_rows


@triton.jit
def attention(
    q,
    k,
    v,
    y,
    S: tl.constexpr,
    D: tl.constexpr,
    G: tl.constexpr,
    CAUSAL: tl.constexpr,
    ROWS: tl.constexpr,
    KEYS: tl.constexpr,
    STAGES: tl.constexpr,
    SCALE: tl.constexpr,
):
    group = tl.program_id(2)
    head, top = group * G + tl.program_id(0), (tl.cdiv(S, ROWS) - 1 - tl.program_id(1)) * ROWS
    queries = load_rows(q, head, top)
    attended = nothing_attended(ROWS, D)
    unmasked = (top if CAUSAL else S) // KEYS * KEYS
    for first in tl.range(0, unmasked, KEYS, num_stages=STAGES):
        scores = tl.dot(queries, load_rows(k, group, first).T)
        attended = attend(attended, scores, load_rows(v, group, first), SCALE)
    for first in tl.range(unmasked, tl.minimum(top + ROWS, S) if CAUSAL else S, KEYS, num_stages=1):
        seen = is_seen(top + tl.arange(0, ROWS)[:, None], first + tl.arange(0, KEYS)[None, :], S, CAUSAL)
        scores = tl.where(seen, tl.dot(queries, load_rows(k, group, first).T), -float("inf"))
        attended = attend(attended, scores, load_rows(v, group, first), SCALE)
    _, total, sums = attended
    store_rows(y, head, top, sums * (1 / total)[:, None])
