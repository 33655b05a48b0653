# A tile of the result is pieces of R rows of the input, loaded side by side and interleaved by a reshape. A
# tile's sides are powers of two, so for any other R each element finds its own source.
#@ TILE = tune(2048 if R == next_pow2(R) else 1024, 1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ COUNT = numel(y)
#@ require(COUNT < 2**31)
#@ WIDTH = min(8, W & -W)
#@ constants(R, H, W, COUNT, TILE, WIDTH)
#@ launch(shuffle, grid=cdiv(COUNT, TILE), args=[view(x, [-1]), view(y, [-1])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_rearrange import fetch
from isokern.triton_tiles import span


@triton.jit
def source(pixel, phase, R: tl.constexpr, H: tl.constexpr, W: tl.constexpr):
    """Of the result's element `pixel * R + phase`."""
    row = pixel // W
    return (((row // (H * R) * R + row % R) * R + phase) * H + row // R % H) * W + pixel % W


@triton.jit
def shuffle(x, y, R: tl.constexpr, H: tl.constexpr, W: tl.constexpr, COUNT: tl.constexpr, TILE: tl.constexpr):
    at, real = span(tl.program_id(0), TILE, COUNT)
    if TILE % R == 0:
        pixels, real_pixels = span(tl.program_id(0), TILE // R, COUNT // R)
        sides = fetch(
            x + source(pixels[:, None], tl.arange(0, R)[None, :], R, H, W), real_pixels[:, None], 4 * COUNT
        )
        tile = tl.reshape(sides, [TILE])
    else:
        tile = tl.load(x + source(at // R, at % R, R, H, W), real)
    tl.store(y + at, tile, real)
