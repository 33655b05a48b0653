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
#@ launch(of_queries, grid=[G, cdiv(S, HELD), B * KV], options=dict(num_warps=WARPS),
#@        args=[tma(view(dy, SHAPE), box=KEPT), tma(view(q, SHAPE), box=KEPT),
#@              tma(view(k, SHAPE), box=MOVING),
#@              tma(view(v, SHAPE), box=MOVING), tma(view(y, SHAPE), box=KEPT), view(lse, [-1, S]),
#@              mean_slopes, tma(view(dq, SHAPE), box=KEPT)])
#@ launch(of_keys, grid=[B * KV, cdiv(S, HELD)], options=dict(num_warps=WARPS),
#@        args=[tma(view(dy, SHAPE), box=MOVING), tma(view(q, SHAPE), box=MOVING),
#@              tma(view(k, SHAPE), box=KEPT),
#@              tma(view(v, SHAPE), box=KEPT), view(lse, [-1, S]), mean_slopes,
#@              tma(view(dk, SHAPE), box=KEPT), tma(view(dv, SHAPE), box=KEPT)])
import triton
import triton.language as tl

from isokern.triton_attention import is_seen, load_rows, store_rows
from isokern.triton_tiles import LOG2E, span


@triton.jit
def of_queries(
    dy,
    q,
    k,
    v,
    y,
    lse,
    mean_slopes,
    dq,
    S: tl.constexpr,
    D: tl.constexpr,
    G: tl.constexpr,
    CAUSAL: tl.constexpr,
    HELD: tl.constexpr,
    PASSING: tl.constexpr,
    SCALE: tl.constexpr,
    STAGES: tl.constexpr,
):
    group, down = tl.program_id(2), tl.cdiv(S, HELD) - 1 - tl.program_id(1)
    head, top = group * G + tl.program_id(0), down * HELD
    rows, inside = span(down, HELD, S)
    queries, gradients = load_rows(q, head, top), load_rows(dy, head, top)
    level = tl.load(lse + head * S + rows, inside, 0.0)[:, None] * LOG2E
    mean_slope = tl.sum(gradients.to(tl.float32) * load_rows(y, head, top), 1)
    tl.store(mean_slopes + head * S + rows, mean_slope, inside)
    sums = tl.zeros([HELD, D], tl.float32)
    unmasked, end = (top if CAUSAL else S) // PASSING * PASSING, tl.minimum(top + HELD, S) if CAUSAL else S
    for masked in tl.static_range(2):
        for first in tl.range(
            unmasked if masked else 0, end if masked else unmasked, PASSING, num_stages=STAGES
        ):
            keys = load_rows(k, group, first)
            weights = tl.exp2(tl.dot(queries, keys.T) * (SCALE * LOG2E) - level)
            if masked:
                weights = tl.where(
                    is_seen(rows[:, None], first + tl.arange(0, PASSING)[None, :], S, CAUSAL), weights, 0.0
                )
            slopes = tl.dot(gradients, load_rows(v, group, first).T)
            sums = tl.dot((weights * (slopes - mean_slope[:, None])).to(keys.dtype), keys, sums)
    store_rows(dq, head, top, sums * SCALE)


@triton.jit
def of_keys(
    dy,
    q,
    k,
    v,
    lse,
    mean_slopes,
    dk,
    dv,
    S: tl.constexpr,
    D: tl.constexpr,
    G: tl.constexpr,
    CAUSAL: tl.constexpr,
    HELD: tl.constexpr,
    PASSING: tl.constexpr,
    SCALE: tl.constexpr,
    STAGES: tl.constexpr,
):
    """Everything is transposed: keys down, queries across. A query past the end is zeros, and adds
    nothing."""
    group, top = tl.program_id(0), tl.program_id(1) * HELD
    keys, values = load_rows(k, group, top), load_rows(v, group, top)
    key_sums, value_sums = tl.zeros([HELD, D], tl.float32), tl.zeros([HELD, D], tl.float32)
    steps = G * tl.cdiv(S - (top if CAUSAL else 0), PASSING)
    unmasked = tl.maximum(steps - G * (HELD // PASSING), 0) if CAUSAL else steps
    for masked in tl.static_range(1 + CAUSAL):
        for step in tl.range(unmasked if masked else 0, steps if masked else unmasked, num_stages=STAGES):
            head, down = group * G + step % G, tl.cdiv(S, PASSING) - 1 - step // G
            rows, inside = span(down, PASSING, S)
            queries, gradients = load_rows(q, head, down * PASSING), load_rows(dy, head, down * PASSING)
            level = tl.load(lse + head * S + rows, inside, 0.0)[None, :] * LOG2E
            weights = tl.exp2(tl.dot(keys, queries.T) * (SCALE * LOG2E) - level)
            if masked:
                weights = tl.where(
                    is_seen(rows[None, :], top + tl.arange(0, HELD)[:, None], S, CAUSAL), weights, 0.0
                )
            slopes = (
                tl.dot(values, gradients.T) - tl.load(mean_slopes + head * S + rows, inside, 0.0)[None, :]
            )
            value_sums = tl.dot(weights.to(keys.dtype), gradients, value_sums)
            key_sums = tl.dot((weights * slopes).to(keys.dtype), queries, key_sums)
    store_rows(dk, group, top, key_sums * SCALE)
    store_rows(dv, group, top, value_sums)
