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
#@        args=[x, view(weight, [C, K * K]), y], options=dict(num_warps=4))
import triton
import triton.language as tl

from isokern.triton_windows import load_pixels, split, store_pixels


@triton.jit
def convolve(
    x,
    weight,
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
    CHANNELS: tl.constexpr,
    PIECES: tl.constexpr,
):
    block, runs = tl.program_id(0), tl.cdiv(C, CHANNELS)
    channels = block % runs * CHANNELS + tl.arange(0, CHANNELS)[None, :]
    image, strip, across = split(block // runs * PIECES + tl.arange(0, PIECES)[:, None], STRIPS, OW)
    top, left = strip * STRIP * S - P, across * S - P
    sums = ()
    for _ in tl.static_range(STRIP):
        sums += (tl.zeros([PIECES, CHANNELS], tl.float32),)
    for column in tl.static_range(K):
        pixels, taps, earlier, sums = (), (), sums, ()
        for row in tl.static_range((STRIP - 1) * S + K):
            pixels += (load_pixels(x, (image, top + row, left + column, channels), N, H, W, C),)
        for row in tl.static_range(K):
            taps += (tl.load(weight + (channels * K + row) * K + column, channels < C).to(tl.float32),)
        for down in tl.static_range(STRIP):
            total = earlier[down]
            for row in tl.static_range(K):
                total += pixels[down * S + row] * taps[row]
            sums += (total,)
    for down in tl.static_range(STRIP):
        store_pixels(y, (image, strip * STRIP + down, across, channels), sums[down], N, OH, OW, C)
