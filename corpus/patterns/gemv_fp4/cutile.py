# A tile of weights meets the elements of x that they are for. A weight's bits are moved to where an f16 has
# its sign, its least exponent bits and its first fraction bit, which makes it 2 ^ -14 times its value.
#@ ROWS = tune(8, 4, 16)
#@ WARPS = tune(4, 8)
#@ BLOCKS = min(8 * WARPS, next_pow2(K // 32))
#@ constants(N, K, ROWS, BLOCKS)
#@ launch(gemv, grid=cdiv(N, ROWS), options=dict(num_worker_warps=WARPS),
#@        args=[view(x, [-1, 16, 2]), w, scales, y])
import math

import cuda.tile as ct

from isokern.cutile_rearrange import fetch
from isokern.cutile_tiles import Cuboid, Matrix, load, store


def tiny_weights(nibbles):
    bits = (nibbles & 7) << 9 | (nibbles & 8) << 12
    return ct.bitcast(bits, ct.float16).astype(ct.float32)


@ct.kernel
def gemv(
    x: Cuboid,
    w: Matrix,
    scales: Matrix,
    y: Matrix,
    K: ct.Constant[int],
    ROWS: ct.Constant[int],
    BLOCKS: ct.Constant[int],
):
    total = ct.zeros((ROWS, BLOCKS), ct.float32)
    for across in range(ct.cdiv(K // 32, BLOCKS)):
        pairs = (
            fetch(w, (ct.bid(0), across), (ROWS, 16 * BLOCKS)).astype(ct.uint16).reshape((ROWS, BLOCKS, 16))
        )
        exponents = fetch(scales, (ct.bid(0), across), (ROWS, BLOCKS)).astype(ct.int32)
        scale = ct.where(exponents == 255, math.nan, ct.bitcast(exponents << 23, ct.float32))
        vector = load(x, (across, 0, 0), (BLOCKS, 16, 2))
        even = ct.extract(vector, (0, 0, 0), (BLOCKS, 16, 1)).reshape((1, BLOCKS, 16))
        odd = ct.extract(vector, (0, 0, 1), (BLOCKS, 16, 1)).reshape((1, BLOCKS, 16))
        total += ct.sum(tiny_weights(pairs) * even + tiny_weights(pairs >> 4) * odd, 2) * 2.0**14 * scale
    store(y, (0, ct.bid(0)), ct.sum(total, 1)[None, :])
