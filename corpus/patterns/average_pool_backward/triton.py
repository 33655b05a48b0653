# Cuts the padded image into cells of S x S pixels, one window starting at each, so that which windows cover
# which pixel is known at compile time. A row of the tile takes a strip of cells, which share their loads.
#@ STRIP = tune(1 if K <= S else 5 if S == 1 else 2, 1, 2, 5, 7)
#@ PACKS = 128
#@ STRIPS = cdiv(cdiv(H + P, S) - P // S, STRIP)
#@ CELLS = cdiv(W + P, S) - P // S
#@ WIDTH = 8 if C % 8 == 0 else 1
#@ OH = size(dy, 1)
#@ OW = size(dy, 2)
#@ BACK = cdiv(K, S) - 1
#@ require(S <= K)
#@ constants(N, H, W, C, K, S, P, OH, OW, BACK, STRIP, STRIPS, CELLS, PACKS, WIDTH)
#@ launch(spread, grid=cdiv(N * STRIPS * CELLS * C // WIDTH, PACKS), args=[dy, dx],
#@        options=dict(num_warps=4))
import triton
import triton.language as tl

from isokern.triton_windows import load_pixels, place, store_pixels


@triton.jit
def spread(
    dy,
    dx,
    N: tl.constexpr,
    H: tl.constexpr,
    W: tl.constexpr,
    C: tl.constexpr,
    K: tl.constexpr,
    S: tl.constexpr,
    P: tl.constexpr,
    OH: tl.constexpr,
    OW: tl.constexpr,
    BACK: tl.constexpr,
    STRIP: tl.constexpr,
    STRIPS: tl.constexpr,
    CELLS: tl.constexpr,
    PACKS: tl.constexpr,
    WIDTH: tl.constexpr,
):
    image, strip, cell, channels = place(STRIPS, CELLS, C, PACKS, WIDTH)
    down, across = P // S + strip * STRIP, P // S + cell
    # For each row of windows and each column of a cell, the sum of those that cover the column.
    sums = ()
    for row in tl.static_range(-BACK, STRIP):
        windows = ()
        for back in tl.static_range(BACK + 1):
            windows += (load_pixels(dy, (image, down + row, across - back, channels), N, OH, OW, C),)
        for column in tl.static_range(S):
            total = windows[0]
            for back in tl.static_range(1, (K - column + S - 1) // S):
                total += windows[back]
            sums += (total,)
    for row in tl.static_range(STRIP * S):
        for column in tl.static_range(S):
            total = sums[(BACK + row // S) * S + column]
            for back in tl.static_range(1, (K - row % S + S - 1) // S):
                total += sums[(BACK + row // S - back) * S + column]
            at = (image, down * S - P + row, across * S - P + column, channels)
            store_pixels(dx, at, total * (1 / (K * K)), N, H, W, C)
