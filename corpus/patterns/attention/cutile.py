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
#@ launch(attention, grid=[G, cdiv(S, ROWS), B * KV], options=dict(num_worker_warps=WARPS),
#@        args=[tma(view(q, [-1, S, D]), box=[1, ROWS, D]), tma(view(k, [-1, S, D]), box=[1, KEYS, D]),
#@              tma(view(v, [-1, S, D]), box=[1, KEYS, D]), tma(view(y, [-1, S, D]), box=[1, ROWS, D])])
import math

import cuda.tile as ct

from isokern.cutile_attention import (
    attend,
    dot_rows,
    indices,
    is_seen,
    load_rows,
    nothing_attended,
    store_rows,
)
from isokern.cutile_tiles import Cuboid, divide


@ct.kernel
def attention(
    q: Cuboid,
    k: Cuboid,
    v: Cuboid,
    y: Cuboid,
    S: ct.Constant[int],
    D: ct.Constant[int],
    G: ct.Constant[int],
    CAUSAL: ct.Constant[int],
    ROWS: ct.Constant[int],
    KEYS: ct.Constant[int],
    SCALE: ct.Constant[float],
):
    group = ct.bid(2)
    head, down = group * G + ct.bid(0), ct.cdiv(S, ROWS) - 1 - ct.bid(1)
    queries = load_rows(q, head, down, ROWS)
    attended = nothing_attended(ROWS, D)
    unmasked = (down * ROWS if CAUSAL else S) // KEYS
    for step in range(unmasked):
        scores = dot_rows(queries, load_rows(k, group, step, KEYS))
        attended = attend(attended, scores, load_rows(v, group, step, KEYS), SCALE)
    for step in range(unmasked, ct.cdiv(ct.minimum((down + 1) * ROWS, S) if CAUSAL else S, KEYS)):
        seen = is_seen(indices(down, ROWS)[:, None], indices(step, KEYS)[None, :], S, CAUSAL)
        scores = ct.where(seen, dot_rows(queries, load_rows(k, group, step, KEYS)), -math.inf)
        attended = attend(attended, scores, load_rows(v, group, step, KEYS), SCALE)
    _, total, sums = attended
    store_rows(y, head, down, sums * divide(1.0, total))
