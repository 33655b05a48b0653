# A block holds the logits of a few tokens, and K times takes each one's greatest and strikes it out. Of many
# experts it first picks K groups that way, by their maxima: no other group can hold a chosen expert.
#@ ROWS = tune(4, 2, 8)
#@ WARPS = tune(1, 2)
#@ COLUMNS = next_pow2(E)
#@ SLOTS = next_pow2(K)
#@ GROUP = 4 if COLUMNS >= 16 * SLOTS and E > 128 else 1
#@ constants(M, E, K, ROWS, COLUMNS, SLOTS, GROUP)
#@ launch(route, grid=cdiv(M, ROWS), args=[logits, weights, experts], options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_tiles import LOG2E, locate

LOWEST = tl.constexpr(-(2**31))


@triton.jit
def flip_negatives(bits):
    """Makes the bits of floats order as integers do, which a warp reduces in one instruction; and back."""
    return bits ^ (bits >> 31 & 0x7FFFFFFF)


@triton.jit
def load_keys(pointers, inside):
    return flip_negatives(tl.load(pointers, inside, float("-inf")).to(tl.int32, bitcast=True))


@triton.jit
def logit_of(key):
    return flip_negatives(key).to(tl.float32, bitcast=True)


@triton.jit
def greatest(keys, labels, K: tl.constexpr, SLOTS: tl.constexpr, NONE: tl.constexpr):
    """Each row's K greatest keys and their labels, the least label first among equals."""
    slots = tl.arange(0, SLOTS)[None, :]
    top, chosen = (
        tl.full([keys.shape[0], SLOTS], LOWEST, tl.int32),
        tl.full([keys.shape[0], SLOTS], NONE, tl.int32),
    )
    for k in tl.static_range(K):
        best = tl.max(keys, 1, keep_dims=True)
        label = tl.min(tl.where(keys == best, labels, NONE), 1, keep_dims=True)
        top, chosen = tl.where(slots == k, best, top), tl.where(slots == k, label, chosen)
        keys = tl.where(labels == label, LOWEST, keys)
    return top, chosen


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
    GROUP: tl.constexpr,
):
    offsets, inside = locate(tl.program_id(0), 0, M, E, ROWS, COLUMNS)
    keys, labels = load_keys(logits + offsets, inside), tl.arange(0, COLUMNS // GROUP)[None, :]
    if GROUP > 1:
        _, groups = greatest(tl.max(keys.reshape(ROWS, COLUMNS // GROUP, GROUP), 2), labels, K, SLOTS, E)
        labels = (groups[:, :, None] * GROUP + tl.arange(0, GROUP)[None, None, :]).reshape(
            ROWS, SLOTS * GROUP
        )
        starts, real = locate(tl.program_id(0), 0, M, E, ROWS, 1)
        keys = load_keys(logits + starts + labels, real & (labels < E))
    top, chosen = greatest(keys, labels, K, SLOTS, E)

    offsets, inside = locate(tl.program_id(0), 0, M, K, ROWS, SLOTS)
    shifted = logit_of(top) - logit_of(tl.max(top, 1, keep_dims=True))
    e = tl.where(inside, tl.exp2(shifted * LOG2E), 0.0)
    tl.store(weights + offsets, e * (1 / tl.sum(e, 1, keep_dims=True)), inside)
    tl.store(experts + offsets, chosen, inside)
