# A block holds the logits of a few tokens, and K times takes each one's greatest and strikes it out.
#@ PER_THREAD = tune(16 if E > 64 else 4, 4, 8, 16)
#@ WARPS = tune(1, 4)
#@ COLUMNS = next_pow2(E)
#@ ROWS = max(1, 32 * WARPS * PER_THREAD // COLUMNS)
#@ SLOTS = next_pow2(K)
#@ constants(M, E, K, ROWS, COLUMNS, SLOTS)
#@ launch(route, grid=cdiv(M, ROWS), args=[logits, weights, experts], options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import LOG2E, Matrix, divide, load, store


@ct.kernel
def route(
    logits: Matrix,
    weights: Matrix,
    experts: Matrix,
    K: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
    SLOTS: ct.Constant[int],
):
    rest = load(logits, (ct.bid(0), 0), (ROWS, COLUMNS), ct.PaddingMode.NEG_INF)
    columns, slots = ct.arange(COLUMNS, dtype=ct.int32)[None, :], ct.arange(SLOTS, dtype=ct.int32)[None, :]
    top, chosen = ct.full((ROWS, SLOTS), float("-inf"), ct.float32), ct.zeros((ROWS, SLOTS), ct.int32)
    for k in ct.static_iter(range(K)):
        best = ct.max(rest, 1, keepdims=True)
        expert = ct.min(ct.where(rest == best, columns, COLUMNS), 1, keepdims=True)
        top, chosen = ct.where(slots == k, best, top), ct.where(slots == k, expert, chosen)
        rest = ct.where(columns == expert, float("-inf"), rest)
    e = ct.exp2((top - ct.max(top, 1, keepdims=True)) * LOG2E, flush_to_zero=True)
    store(weights, (ct.bid(0), 0), e * divide(1.0, ct.sum(e, 1, keepdims=True)))
    store(experts, (ct.bid(0), 0), chosen)
