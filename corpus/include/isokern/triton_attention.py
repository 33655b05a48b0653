"""The running softmax of attention, for the Triton ports. cutile_attention.py is its twin."""

import triton
import triton.language as tl

LEAST = tl.constexpr(-3e38)  # Not -inf, which a score of -inf could not be subtracted from.


@triton.jit
def nothing_attended(ROWS: tl.constexpr, D: tl.constexpr):
    """Each row's level, which is the log2 of what its weights are divided by, their total, and the weighted
    values."""
    return tl.full([ROWS], LEAST, tl.float32), tl.zeros([ROWS], tl.float32), tl.zeros([ROWS, D], tl.float32)


@triton.jit
def attend(attended, scores, values, SCALE: tl.constexpr):
    """Takes in a tile of keys. SCALE includes log2(e)."""
    old_level, total, sums = attended
    level = tl.maximum(old_level, tl.max(scores, 1) * SCALE)
    shrink, weights = tl.exp2(old_level - level), tl.exp2(scores * SCALE - level[:, None])
    total = total * shrink + tl.sum(weights, 1)
    return level, total, tl.dot(weights.to(values.dtype), values, sums * shrink[:, None])


@triton.jit
def load_rows(matrices, matrix, top):
    """From a descriptor of three dimensions."""
    tile = matrices.load([matrix, top, 0])
    return tile.reshape(tile.shape[1], tile.shape[2])


@triton.jit
def store_rows(matrices, matrix, top, tile):
    matrices.store([matrix, top, 0], tile.to(matrices.dtype)[None, :, :])


@triton.jit
def is_seen(queries, keys, LENGTH: tl.constexpr, CAUSAL: tl.constexpr):
    return keys <= queries if CAUSAL else keys < LENGTH
