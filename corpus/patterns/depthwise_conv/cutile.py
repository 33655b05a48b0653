# A block takes a run of channels, so that a tap of their filters is one vector, and a row of its tile takes
# a strip of outputs, one below another. Those share the pixels under each column of the filter.
#@ STRIP = tune(7 if S == 1 else 4, 4, 7)
#@ PER_THREAD = tune(2 if S > 1 and K <= 3 else 4, 2, 4, 8)
#@ OH = (H + 2 * P - K) // S + 1
#@ OW = (W + 2 * P - K) // S + 1
#@ STRIPS = cdiv(OH, STRIP)
#@ CHANNELS = 64 if C % 64 == 0 else 32
#@ PIECES = 128 * PER_THREAD // CHANNELS
#@ constants(N, H, W, C, K, S, P, OH, OW, STRIP, STRIPS, CHANNELS, PIECES)
#@ launch(convolve, grid=cdiv(N * STRIPS * OW, PIECES) * cdiv(C, CHANNELS),
#@        args=[x, view(weight, [C, K * K]), y], options=dict(num_worker_warps=4))
import cuda.tile as ct

from isokern.cutile_tiles import Matrix
from isokern.cutile_windows import Images, load_pixels, split, store_pixels


@ct.kernel
def convolve(
    x: Images,
    weight: Matrix,
    y: Images,
    C: ct.Constant[int],
    K: ct.Constant[int],
    S: ct.Constant[int],
    P: ct.Constant[int],
    OW: ct.Constant[int],
    STRIP: ct.Constant[int],
    STRIPS: ct.Constant[int],
    CHANNELS: ct.Constant[int],
    PIECES: ct.Constant[int],
):
    block, runs = ct.bid(0), ct.cdiv(C, CHANNELS)
    channels = block % runs * CHANNELS + ct.arange(CHANNELS, dtype=ct.int32)[None, :]
    image, strip, across = split(
        block // runs * PIECES + ct.arange(PIECES, dtype=ct.int32)[:, None], STRIPS, OW
    )
    top, left = strip * STRIP * S - P, across * S - P
    sums = ()
    for _ in ct.static_iter(range(STRIP)):
        sums += (ct.zeros((PIECES, CHANNELS), ct.float32),)
    for column in ct.static_iter(range(K)):
        pixels, taps, earlier, sums = (), (), sums, ()
        for row in ct.static_iter(range((STRIP - 1) * S + K)):
            pixels += (load_pixels(x, (image, top + row, left + column, channels)),)
        for row in ct.static_iter(range(K)):
            taps += (ct.gather(weight, (channels, row * K + column)).astype(ct.float32),)
        for down in ct.static_iter(range(STRIP)):
            total = earlier[down]
            for row in ct.static_iter(range(K)):
                total += pixels[down * S + row] * taps[row]
            sums += (total,)
    for down in ct.static_iter(range(STRIP)):
        store_pixels(y, (image, strip * STRIP + down, across, channels), sums[down])
