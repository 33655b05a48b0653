# A row of the tile takes a strip of windows, one below another. Each row of the strip is summed once, and
# windows that overlap share those sums.
#@ STRIP = tune(1 if K <= S else 5 if S == 1 else 3, 1, 3, 5, 7)
#@ PACKS = 128
#@ OH = (H + 2 * P - K) // S + 1
#@ OW = (W + 2 * P - K) // S + 1
#@ STRIPS = cdiv(OH, STRIP)
#@ WIDTH = 8 if C % 8 == 0 else 1
#@ constants(N, H, W, C, K, S, P, OH, OW, STRIP, STRIPS, PACKS, WIDTH)
#@ launch(average_pool, grid=cdiv(N * STRIPS * OW * C // WIDTH, PACKS), args=[x, y],
#@        options=dict(num_warps=4))
import triton
import triton.language as tl

from isokern.triton_windows import load_pixels, place, store_pixels


@triton.jit
def average_pool(
    x,
    y,
    N: tl.constexpr,
    H: tl.constexpr,
    W: tl.constexpr,
    C: tl.constexpr,
    K: tl.constexpr,
    S: tl.constexpr,
    P: tl.constexpr,
    OH: tl.constexpr,
    OW: tl.constexpr,
    STRIP: tl.constexpr,
    STRIPS: tl.constexpr,
    PACKS: tl.constexpr,
    WIDTH: tl.constexpr,
):
    image, strip, across, channels = place(STRIPS, OW, C, PACKS, WIDTH)
    top, left = strip * STRIP * S - P, across * S - P
    sums = ()
    for row in tl.static_range((STRIP - 1) * S + K):
        total = load_pixels(x, (image, top + row, left, channels), N, H, W, C)
        for column in tl.static_range(1, K):
            total += load_pixels(x, (image, top + row, left + column, channels), N, H, W, C)
        sums += (total,)
    for down in tl.static_range(STRIP):
        total = sums[down * S]
        for row in tl.static_range(1, K):
            total += sums[down * S + row]
        store_pixels(y, (image, strip * STRIP + down, across, channels), total * (1 / (K * K)), N, OH, OW, C)
