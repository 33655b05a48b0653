# A block holds the logits of a few tokens, and K times takes each one's greatest and strikes it out. Of many
# experts it first picks K groups that way, by their maxima: no other group can hold a chosen expert.
#@ ROWS = tune(4, 2, 8)
#@ WARPS = tune(1, 2)
#@ COLUMNS = next_pow2(E)
#@ SLOTS = next_pow2(K)
#@ GROUP = 4 if COLUMNS >= 16 * SLOTS and E > 128 else 1
#@ constants(M, E, K, ROWS, COLUMNS, SLOTS, GROUP)
#@ launch(route, grid=cdiv(M, ROWS), args=[logits, weights, experts], options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_tiles import LOG2E, Matrix, divide, load, store

LOWEST = -(2**31)


def flip_negatives(bits):
    """Makes the bits of floats order as integers do, which a warp reduces in one instruction; and back."""
    return bits ^ (bits >> 31 & 0x7FFFFFFF)


def key_of(logit):
    return flip_negatives(ct.bitcast(logit, ct.int32))


def logit_of(key):
    return ct.bitcast(flip_negatives(key), ct.float32)


def greatest(keys, labels, count, width, none):
    """Each row's `count` greatest keys and their labels, the least label first among equals."""
    slots, shape = ct.arange(width, dtype=ct.int32)[None, :], (keys.shape[0], width)
    top, chosen = ct.full(shape, LOWEST, ct.int32), ct.full(shape, none, ct.int32)
    for k in ct.static_iter(range(count)):
        best = ct.max(keys, 1, keepdims=True)
        label = ct.min(ct.where(keys == best, labels, none), 1, keepdims=True)
        top, chosen = ct.where(slots == k, best, top), ct.where(slots == k, label, chosen)
        keys = ct.where(labels == label, LOWEST, keys)
    return top, chosen


@ct.kernel
def route(
    logits: Matrix,
    weights: Matrix,
    experts: Matrix,
    E: ct.Constant[int],
    K: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
    SLOTS: ct.Constant[int],
    GROUP: ct.Constant[int],
):
    keys = key_of(load(logits, (ct.bid(0), 0), (ROWS, COLUMNS), ct.PaddingMode.NEG_INF))
    labels = ct.arange(COLUMNS // GROUP, dtype=ct.int32)[None, :]
    if GROUP > 1:
        _, groups = greatest(ct.max(keys.reshape((ROWS, COLUMNS // GROUP, GROUP)), 2), labels, K, SLOTS, E)
        members = groups[:, :, None] * GROUP + ct.arange(GROUP, dtype=ct.int32)[None, None, :]
        labels = members.reshape((ROWS, SLOTS * GROUP))
        rows = ct.bid(0) * ROWS + ct.arange(ROWS, dtype=ct.int32)[:, None]
        keys = key_of(ct.gather(logits, (rows, labels), padding_value=float("-inf")))
    top, chosen = greatest(keys, labels, K, SLOTS, E)

    shifted = logit_of(top) - logit_of(ct.max(top, 1, keepdims=True))
    e = ct.where(
        ct.arange(SLOTS, dtype=ct.int32)[None, :] < K, ct.exp2(shifted * LOG2E, flush_to_zero=True), 0.0
    )
    store(weights, (ct.bid(0), 0), e * divide(1.0, ct.sum(e, 1, keepdims=True)))
    store(experts, (ct.bid(0), 0), chosen)
