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
#@        options=dict(num_worker_warps=4))
import cuda.tile as ct

from isokern.cutile_windows import Images, load_pixels, place, store_pixels


@ct.kernel
def average_pool(
    x: Images,
    y: Images,
    C: ct.Constant[int],
    K: ct.Constant[int],
    S: ct.Constant[int],
    P: ct.Constant[int],
    OW: ct.Constant[int],
    STRIP: ct.Constant[int],
    STRIPS: ct.Constant[int],
    PACKS: ct.Constant[int],
    WIDTH: ct.Constant[int],
):
    image, strip, across, channels = place(STRIPS, OW, C, PACKS, WIDTH)
    top, left = strip * STRIP * S - P, across * S - P
    sums = ()
    for row in ct.static_iter(range((STRIP - 1) * S + K)):
        total = load_pixels(x, (image, top + row, left, channels))
        for column in ct.static_iter(range(1, K)):
            total += load_pixels(x, (image, top + row, left + column, channels))
        sums += (total,)
    for down in ct.static_iter(range(STRIP)):
        total = sums[down * S]
        for row in ct.static_iter(range(1, K)):
            total += sums[down * S + row]
        store_pixels(y, (image, strip * STRIP + down, across, channels), total * (1 / (K * K)))
