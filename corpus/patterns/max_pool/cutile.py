# A block takes a run of output pixels and channels, and loads one tile for each place in the window.
#@ PACKS = tune(128, 256)
#@ WIDEST = tune(4 if K <= S else 2 if numel(x) < 2**24 else 8, 2, 4, 8)
#@ OH = (H + 2 * P - K) // S + 1
#@ OW = (W + 2 * P - K) // S + 1
#@ WIDTH = WIDEST if C % WIDEST == 0 else 1
#@ constants(N, H, W, C, K, S, P, OH, OW, PACKS, WIDTH)
#@ launch(max_pool, grid=cdiv(N * OH * OW * C // WIDTH, PACKS), args=[x, y, indices],
#@        options=dict(num_worker_warps=4))
import cuda.tile as ct

from isokern.cutile_windows import Images, load_pixels, place, store_pixels


@ct.kernel
def max_pool(
    x: Images,
    y: Images,
    indices: Images,
    W: ct.Constant[int],
    C: ct.Constant[int],
    K: ct.Constant[int],
    S: ct.Constant[int],
    P: ct.Constant[int],
    OH: ct.Constant[int],
    OW: ct.Constant[int],
    PACKS: ct.Constant[int],
    WIDTH: ct.Constant[int],
):
    image, down, across, channels = place(OH, OW, C, PACKS, WIDTH)
    top, left = down * S - P, across * S - P
    best = ct.full((PACKS, WIDTH), float("-inf"), ct.float32)
    pixels = ct.broadcast_to(ct.maximum(top, 0) * W + ct.maximum(left, 0), (PACKS, WIDTH))
    for tap in ct.static_iter(range(K * K)):
        row, column = top + tap // K, left + tap % K
        value = load_pixels(x, (image, row, column, channels), float("-inf"))
        wins = (value > best) | ct.isnan(value)
        best, pixels = ct.where(wins, value, best), ct.where(wins, row * W + column, pixels)
    store_pixels(y, (image, down, across, channels), best)
    store_pixels(indices, (image, down, across, channels), pixels)
