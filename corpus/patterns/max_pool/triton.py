# A block takes a run of output pixels and channels, and loads one tile for each place in the window.
#@ PACKS = tune(128, 256)
#@ WIDEST = tune(4 if K <= S else 2 if numel(x) < 2**24 else 8, 2, 4, 8)
#@ OH = (H + 2 * P - K) // S + 1
#@ OW = (W + 2 * P - K) // S + 1
#@ WIDTH = WIDEST if C % WIDEST == 0 else 1
#@ constants(N, H, W, C, K, S, P, OH, OW, PACKS, WIDTH)
#@ launch(max_pool, grid=cdiv(N * OH * OW * C // WIDTH, PACKS), args=[x, y, indices],
#@        options=dict(num_warps=4))
import triton
import triton.language as tl

from isokern.triton_windows import load_pixels, place, store_pixels


@triton.jit
def max_pool(
    x,
    y,
    indices,
    N: tl.constexpr,
    H: tl.constexpr,
    W: tl.constexpr,
    C: tl.constexpr,
    K: tl.constexpr,
    S: tl.constexpr,
    P: tl.constexpr,
    OH: tl.constexpr,
    OW: tl.constexpr,
    PACKS: tl.constexpr,
    WIDTH: tl.constexpr,
):
    image, down, across, channels = place(OH, OW, C, PACKS, WIDTH)
    top, left = down * S - P, across * S - P
    best = tl.full([PACKS, WIDTH], float("-inf"), tl.float32)
    pixels = tl.broadcast_to(tl.maximum(top, 0) * W + tl.maximum(left, 0), [PACKS, WIDTH])
    for tap in tl.static_range(K * K):
        row, column = top + tap // K, left + tap % K
        value = load_pixels(x, (image, row, column, channels), N, H, W, C, float("-inf"))
        wins = (value > best) | (value != value)
        best, pixels = tl.where(wins, value, best), tl.where(wins, row * W + column, pixels)
    store_pixels(y, (image, down, across, channels), best, N, OH, OW, C)
    store_pixels(indices, (image, down, across, channels), pixels, N, OH, OW, C)
