# A block holds the logits of a few tokens, and K times takes each one's greatest and strikes it out.
#@ PER_THREAD = tune(16 if E > 64 else 4, 4, 8, 16)
#@ WARPS = tune(1, 4)
#@ COLUMNS = next_pow2(E)
#@ ROWS = max(1, 32 * WARPS * PER_THREAD // COLUMNS)
#@ SLOTS = next_pow2(K)
#@ constants(M, E, K, ROWS, COLUMNS, SLOTS)
#@ launch(route, grid=cdiv(M, ROWS), args=[logits, weights, experts], options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import LOG2E, load_once, locate


@triton.jit
def route(
    logits,
    weights,
    experts,
    M: tl.constexpr,
    E: tl.constexpr,
    K: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    SLOTS: tl.constexpr,
):
    offsets, inside = locate(tl.program_id(0), 0, M, E, ROWS, COLUMNS)
    rest = load_once(logits + offsets, inside, float("-inf"))
    columns, slots = tl.arange(0, COLUMNS)[None, :], tl.arange(0, SLOTS)[None, :]
    top, chosen = tl.full([ROWS, SLOTS], float("-inf"), tl.float32), tl.zeros([ROWS, SLOTS], tl.int32)
    for k in tl.static_range(K):
        best = tl.max(rest, 1, keep_dims=True)
        expert = tl.min(tl.where(rest == best, columns, COLUMNS), 1, keep_dims=True)
        top, chosen = tl.where(slots == k, best, top), tl.where(slots == k, expert, chosen)
        rest = tl.where(columns == expert, float("-inf"), rest)
    e = tl.exp2((top - tl.max(top, 1, keep_dims=True)) * LOG2E)
    offsets, inside = locate(tl.program_id(0), 0, M, K, ROWS, SLOTS)
    tl.store(weights + offsets, e * (1 / tl.sum(e, 1, keep_dims=True)), inside)
    tl.store(experts + offsets, chosen, inside)
