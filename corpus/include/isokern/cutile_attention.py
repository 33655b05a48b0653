"""The running softmax of attention, for the cuTile ports. triton_attention.py is its twin."""

import cuda.tile as ct

LEAST = -3e38  # Not -inf, which a score of -inf could not be subtracted from.


def nothing_attended(rows, width):
    """Each row's level, which is the log2 of what its weights are divided by, their total, and the weighted
    values."""
    return (
        ct.full((rows, 1), LEAST, ct.float32),
        ct.zeros((rows, 1), ct.float32),
        ct.zeros((rows, width), ct.float32),
    )


def exp2(x):
    return ct.exp2(x, flush_to_zero=True)


def attend(attended, scores, values, scale):
    """Takes in a tile of keys. `scale` includes log2(e)."""
    old_level, total, sums = attended
    level = ct.maximum(old_level, ct.max(scores, 1, keepdims=True) * scale)
    shrink, weights = exp2(old_level - level), exp2(scores * scale - level)
    total = total * shrink + ct.sum(weights, 1, keepdims=True)
    return level, total, ct.mma(weights.astype(values.dtype), values, sums * shrink)


def dot_rows(left, right):
    """Each row of one with each of the other."""
    return ct.mma(left, ct.transpose(right), ct.zeros((left.shape[0], right.shape[0]), ct.float32))


def load_rows(matrices, matrix, down, rows):
    width = matrices.shape[2]
    return ct.load(matrices, (matrix, down, 0), (1, rows, width), padding_mode=ct.PaddingMode.ZERO).reshape(
        (rows, width)
    )


def store_rows(matrices, matrix, down, tile):
    ct.store(matrices, (matrix, down, 0), tile.astype(matrices.dtype)[None, :, :])


def indices(down, size):
    return down * size + ct.arange(size, dtype=ct.int32)


def is_seen(queries, keys, length, causal):
    return keys <= queries if causal else keys < length
