# A tile is rows by groups by words, and is multiplied eight times, once for each weight of a word. A weight
# is masked into the fraction of a float in which it counts in ones, which saves a conversion and most shifts.
#@ ROWS = tune(8, 4, 16)
#@ MOST_GROUPS = tune(32, 8)
#@ GROUPS = min(next_pow2(K // 128), MOST_GROUPS)
#@ CHUNK = split_chunk(K, split_parts(K, cdiv(N, ROWS), 2 * SMS, 8192, 4096), 128 * GROUPS)
#@ PARTS = cdiv(K, CHUNK)
#@ STEPS = CHUNK // (128 * GROUPS)
#@ DEPTH = next_pow2(PARTS)
#@ TILE = 128
#@ constants(N, K, ROWS, GROUPS, PARTS, STEPS, DEPTH, TILE)
#@ partial = scratch(f32, [PARTS, N], when=PARTS > 1)
#@ launch(gemv, grid=[cdiv(N, ROWS), PARTS], options=dict(num_warps=4),
#@        args=[view(x, [-1, 16, 8]), view(words, [N, -1, 16]), scales, partial if PARTS > 1 else y])
#@ launch(add_parts, grid=cdiv(N, 128), args=[partial, y], when=PARTS > 1, options=dict(num_warps=4))
import triton
import triton.language as tl

from isokern.triton_gemv import add_parts, store_sums  # noqa: F401
from isokern.triton_rearrange import fetch
from isokern.triton_tiles import load_once, locate


@triton.jit
def level(words, i: tl.constexpr):
    shift: tl.constexpr = i % 4 * 4
    bits = (words >> i // 4 * 16) & (15 << shift) | ((150 - shift) << 23)
    return bits.to(tl.float32, bitcast=True) - ((1 << (23 - shift)) + 8)


@triton.jit
def gemv(
    x,
    words,
    scales,
    sums,
    N: tl.constexpr,
    K: tl.constexpr,
    ROWS: tl.constexpr,
    GROUPS: tl.constexpr,
    STEPS: tl.constexpr,
):
    first = tl.program_id(1) * STEPS
    total = tl.zeros([ROWS, GROUPS], tl.float32)
    for across in range(first, tl.minimum(first + STEPS, tl.cdiv(K // 128, GROUPS))):
        groups, inside = locate(tl.program_id(0), across, N, K // 128, ROWS, GROUPS)
        tile = fetch(words + groups[:, :, None] * 16 + tl.arange(0, 16), inside[:, :, None])
        columns, real = locate(across, 0, K // 128, 16, GROUPS, 16)
        products = tl.zeros([ROWS, GROUPS, 16], tl.float32)
        for i in tl.static_range(8):
            products += level(tile, i) * tl.load(x + columns * 8 + i, real, 0.0).to(tl.float32)
        total += tl.sum(products, 2) * load_once(scales + groups, inside)
    store_sums(sums, tl.sum(total, 1), N, ROWS)
