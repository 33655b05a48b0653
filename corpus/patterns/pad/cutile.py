# Walks the result, so that the stores are wide and aligned. Each element finds its own source, or is zero.
#@ TILE = tune(1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ COUNT = numel(y)
#@ HEIGHT = size(y, 1)
#@ PITCH = size(y, 2)
#@ require(COUNT < 2**31)
#@ constants(H, W, ABOVE, BEFORE, HEIGHT, PITCH, COUNT, TILE)
#@ launch(pad, grid=cdiv(COUNT, TILE), args=[view(x, [-1]), view(y, [-1])],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_rearrange import span
from isokern.cutile_tiles import Vector, store


@ct.kernel
def pad(
    x: Vector,
    y: Vector,
    H: ct.Constant[int],
    W: ct.Constant[int],
    ABOVE: ct.Constant[int],
    BEFORE: ct.Constant[int],
    HEIGHT: ct.Constant[int],
    PITCH: ct.Constant[int],
    TILE: ct.Constant[int],
):
    at = span(ct.bid(0), TILE)
    # Unsigned, so what lies before the plane wraps round to beyond it.
    column, row = ct.wrapping_sub(at % PITCH, BEFORE), ct.wrapping_sub(at // PITCH % HEIGHT, ABOVE)
    source = (at // (PITCH * HEIGHT) * H + row) * W + column
    store(y, (ct.bid(0),), ct.gather(x, source, mask=(column < W) & (row < H)))
