# Two launches with no atomics, each of which computes the weights anew. In the first a block holds queries
# while the keys pass, and in the second it holds keys while the queries of all their heads pass.
#@ HELD = tune(128, 64)
#@ PASSING = tune(64, 32)
#@ WARPS = tune(8, 4)
#@ STAGES = tune(3, 2)
#@ require(D == next_pow2(D) and D >= 16 and D <= 128)
#@ G = H // KV
#@ SCALE = 1 / sqrt(D)
#@ constants(S, D, G, CAUSAL, HELD, PASSING, STAGES, SCALE)
#@ SHAPE, KEPT, MOVING = [[-1, S, D], [1, HELD, D], [1, PASSING, D]]
#@ mean_slopes = scratch(f32, [B * H, S])
#@ launch(of_queries, grid=[G, cdiv(S, HELD), B * KV], options=dict(num_worker_warps=WARPS),
#@        args=[tma(view(dy, SHAPE), box=KEPT), tma(view(q, SHAPE), box=KEPT),
#@              tma(view(k, SHAPE), box=MOVING),
#@              tma(view(v, SHAPE), box=MOVING), tma(view(y, SHAPE), box=KEPT), view(lse, [-1, S]),
#@              mean_slopes, tma(view(dq, SHAPE), box=KEPT)])
#@ launch(of_keys, grid=[B * KV, cdiv(S, HELD)], options=dict(num_worker_warps=WARPS),
#@        args=[tma(view(dy, SHAPE), box=MOVING), tma(view(q, SHAPE), box=MOVING),
#@              tma(view(k, SHAPE), box=KEPT),
#@              tma(view(v, SHAPE), box=KEPT), view(lse, [-1, S]), mean_slopes,
#@              tma(view(dk, SHAPE), box=KEPT), tma(view(dv, SHAPE), box=KEPT)])
import cuda.tile as ct

from isokern.cutile_attention import dot_rows, exp2, indices, is_seen, load_rows, store_rows
from isokern.cutile_tiles import LOG2E, Cuboid, Matrix, load, store


@ct.kernel
def of_queries(
    dy: Cuboid,
    q: Cuboid,
    k: Cuboid,
    v: Cuboid,
    y: Cuboid,
    lse: Matrix,
    mean_slopes: Matrix,
    dq: Cuboid,
    S: ct.Constant[int],
    D: ct.Constant[int],
    G: ct.Constant[int],
    CAUSAL: ct.Constant[int],
    HELD: ct.Constant[int],
    PASSING: ct.Constant[int],
    SCALE: ct.Constant[float],
):
    group, down = ct.bid(2), ct.cdiv(S, HELD) - 1 - ct.bid(1)
    head, top = group * G + ct.bid(0), down * HELD
    queries, gradients = load_rows(q, head, down, HELD), load_rows(dy, head, down, HELD)
    level = load(lse, (head, down), (1, HELD)).reshape((HELD, 1)) * LOG2E
    mean_slope = ct.sum(gradients.astype(ct.float32) * load_rows(y, head, down, HELD), 1, keepdims=True)
    store(mean_slopes, (head, down), mean_slope.reshape((1, HELD)))
    sums = ct.zeros((HELD, D), ct.float32)
    unmasked, end = (
        (top if CAUSAL else S) // PASSING,
        ct.cdiv(ct.minimum(top + HELD, S) if CAUSAL else S, PASSING),
    )
    for masked in ct.static_iter(range(2)):
        for step in range(unmasked if masked else 0, end if masked else unmasked):
            keys = load_rows(k, group, step, PASSING)
            weights = exp2(dot_rows(queries, keys) * (SCALE * LOG2E) - level)
            if masked:
                seen = is_seen(indices(down, HELD)[:, None], indices(step, PASSING)[None, :], S, CAUSAL)
                weights = ct.where(seen, weights, 0.0)
            slopes = dot_rows(gradients, load_rows(v, group, step, PASSING))
            sums = ct.mma((weights * (slopes - mean_slope)).astype(keys.dtype), keys, sums)
    store_rows(dq, head, down, sums * SCALE)


@ct.kernel
def of_keys(
    dy: Cuboid,
    q: Cuboid,
    k: Cuboid,
    v: Cuboid,
    lse: Matrix,
    mean_slopes: Matrix,
    dk: Cuboid,
    dv: Cuboid,
    S: ct.Constant[int],
    D: ct.Constant[int],
    G: ct.Constant[int],
    CAUSAL: ct.Constant[int],
    HELD: ct.Constant[int],
    PASSING: ct.Constant[int],
    SCALE: ct.Constant[float],
):
    """Everything is transposed: keys down, queries across. A query past the end is zeros, and adds
    nothing."""
    group, own = ct.bid(0), ct.bid(1)
    keys, values = load_rows(k, group, own, HELD), load_rows(v, group, own, HELD)
    key_sums, value_sums = ct.zeros((HELD, D), ct.float32), ct.zeros((HELD, D), ct.float32)
    steps = G * ct.cdiv(S - (own * HELD if CAUSAL else 0), PASSING)
    unmasked = ct.maximum(steps - G * (HELD // PASSING), 0) if CAUSAL else steps
    for masked in ct.static_iter(range(1 + CAUSAL)):
        for step in range(unmasked if masked else 0, steps if masked else unmasked):
            head, down = group * G + step % G, ct.cdiv(S, PASSING) - 1 - step // G
            queries, gradients = load_rows(q, head, down, PASSING), load_rows(dy, head, down, PASSING)
            weights = exp2(
                dot_rows(keys, queries) * (SCALE * LOG2E) - load(lse, (head, down), (1, PASSING)) * LOG2E
            )
            if masked:
                seen = is_seen(indices(down, PASSING)[None, :], indices(own, HELD)[:, None], S, CAUSAL)
                weights = ct.where(seen, weights, 0.0)
            slopes = dot_rows(values, gradients) - load(mean_slopes, (head, down), (1, PASSING))
            value_sums = ct.mma(weights.astype(keys.dtype), gradients, value_sums)
            key_sums = ct.mma((weights * slopes).astype(keys.dtype), queries, key_sums)
    store_rows(dk, group, own, key_sums * SCALE)
    store_rows(dv, group, own, value_sums)
