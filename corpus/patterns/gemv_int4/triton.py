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
#@ launch(gemv, grid=[cdiv(N, ROWS), PARTS], options=dict(num_warps=WARPS),
#@        args=[view(x, [-1, 16, 8]), view(words, [N, -1, 16]), scales, partial if PARTS > 1 else y])
#@ launch(add_parts, grid=cdiv(N, 128), args=[partial, y], when=PARTS > 1, options=dict(num_warps=4))
import triton
import triton.language as tl

from isokern.triton_gemv import add_parts, store_sums  # noqa: F401
from isokern.triton_rearrange import fetch
from isokern.triton_tiles import load_once, locate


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
    first, i = tl.program_id(1) * STEPS, tl.arange(0, 8)[None, None, :]
    shift = i % 4 * 4
    total = tl.zeros([ROWS, 16 * GROUPS], tl.float32)
    for across in range(first, tl.minimum(first + STEPS, tl.cdiv(K // 128, GROUPS))):
        offsets, inside = locate(tl.program_id(0), across, N, K // 8, ROWS, 16 * GROUPS)
        # Unvectorised, a thread gets one word of a row and just the x for it, so no tile changes layout.
        tile = fetch(tl.multiple_of(words + offsets, [4, 4]), inside)
        groups, inside = locate(tl.program_id(0), across, N, K // 128, ROWS, GROUPS)
        scale = tl.broadcast_to(load_once(scales + groups, inside)[:, :, None], [ROWS, GROUPS, 16])
        columns, real = locate(across, 0, K // 8, 8, 16 * GROUPS, 8)
        vector = tl.load(x + columns[None, :, :], real[None, :, :], 0.0).to(tl.float32)
        bits = (tile[:, :, None] >> i // 4 * 16) & (15 << shift) | ((150 - shift) << 23)
        levels = bits.to(tl.float32, bitcast=True) - ((1 << (23 - shift)) + 8).to(tl.float32)
        total += tl.sum(levels * vector, 2) * tl.reshape(scale, [ROWS, 16 * GROUPS])
    store_sums(sums, tl.sum(total, 1), N, ROWS)
