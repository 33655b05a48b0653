# A tile of the result is pieces of R rows of the input, loaded side by side and interleaved by a reshape. A
# tile's sides are powers of two, so for any other R each element finds its own source.
#@ TILE = tune(2048 if R == next_pow2(R) else 1024, 1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ COUNT = numel(y)
#@ require(COUNT < 2**31)
#@ WIDTH = min(8, W & -W)
#@ constants(R, H, W, COUNT, TILE, WIDTH)
#@ launch(shuffle, grid=cdiv(COUNT, TILE), args=[view(x, [-1]), view(y, [-1])],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_rearrange import fetch_packs, span
from isokern.cutile_tiles import Vector, store


def source(pixel, phase, R, H, W):
    """Of the result's element `pixel * R + phase`."""
    row = pixel // W
    return (((row // (H * R) * R + row % R) * R + phase) * H + row // R % H) * W + pixel % W


@ct.kernel
def shuffle(
    x: Vector,
    y: Vector,
    R: ct.Constant[int],
    H: ct.Constant[int],
    W: ct.Constant[int],
    TILE: ct.Constant[int],
    WIDTH: ct.Constant[int],
):
    if TILE % R == 0:
        phases = ct.arange(R, dtype=ct.uint32)[:, None]
        starts = source(span(ct.bid(0), TILE // R, WIDTH)[None, :], phases, R, H, W).reshape((-1,))
        tile = ct.transpose(fetch_packs(x, starts, WIDTH).reshape((R, TILE // R))).reshape((TILE,))
    else:
        at = span(ct.bid(0), TILE)
        tile = ct.gather(x, source(at // R, at % R, R, H, W))
    store(y, (ct.bid(0),), tile)
