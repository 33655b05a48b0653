# A tile of words meets the eight elements of x that each is for. A weight is masked into the fraction of a
# float in which it counts in ones, which saves a conversion and most shifts.
#@ LEAST_ROWS = tune(16 if N > 4096 else 8, 4, 8, 16)
#@ WARPS = tune(8 if K > 4096 else 4, 4, 8)
#@ GROUPS = min(2 * WARPS, next_pow2(K // 128))
#@ ROWS = LEAST_ROWS * 2 * WARPS // GROUPS
#@ CHUNK = split_chunk(K, split_parts(K, cdiv(N, ROWS), 2 * SMS, 8192, 4096), 128 * GROUPS)
#@ PARTS = cdiv(K, CHUNK)
#@ STEPS = CHUNK // (128 * GROUPS)
#@ DEPTH = next_pow2(PARTS)
#@ TILE = 128
#@ constants(N, K, ROWS, GROUPS, PARTS, STEPS, DEPTH, TILE)
#@ partial = scratch(f32, [PARTS, N], when=PARTS > 1)
#@ launch(gemv, grid=[cdiv(N, ROWS), PARTS], options=dict(num_worker_warps=WARPS),
#@        args=[view(x, [-1, 16, 8]), view(words, [N, -1, 16]), scales, partial if PARTS > 1 else y])
#@ launch(add_parts, grid=cdiv(N, 128), args=[partial, y], when=PARTS > 1, options=dict(num_worker_warps=4))
import cuda.tile as ct

from isokern.cutile_gemv import add_parts, store_sums  # noqa: F401
from isokern.cutile_rearrange import fetch
from isokern.cutile_tiles import Cuboid, Matrix, load


def level(words, i):
    shift = i % 4 * 4
    bits = (words >> i // 4 * 16) & (15 << shift) | ((150 - shift) << 23)
    return ct.bitcast(bits, ct.float32) - ((1 << (23 - shift)) + 8)


@ct.kernel
def gemv(
    x: Cuboid,
    words: Cuboid,
    scales: Matrix,
    sums: Matrix,
    K: ct.Constant[int],
    ROWS: ct.Constant[int],
    GROUPS: ct.Constant[int],
    STEPS: ct.Constant[int],
):
    first = ct.bid(1) * STEPS
    total = ct.zeros((ROWS, GROUPS), ct.float32)
    for across in range(first, ct.minimum(first + STEPS, ct.cdiv(K // 128, GROUPS))):
        tile = fetch(words, (ct.bid(0), across, 0), (ROWS, GROUPS, 16))
        vector = load(x, (across, 0, 0), (GROUPS, 16, 8))
        products = ct.zeros((ROWS, GROUPS, 16), ct.float32)
        for i in ct.static_iter(range(8)):
            products += level(tile, i) * ct.extract(vector, (0, 0, i), (GROUPS, 16, 1)).reshape(
                (1, GROUPS, 16)
            )
        total += ct.sum(products, 2) * load(scales, (ct.bid(0), across), (ROWS, GROUPS))
    store_sums(sums, ct.sum(total, 1))
