# A block takes a flat tile, as rows of eight so that it moves 16 bytes at a time even at 7x7. Such a row may
# straddle two planes, so it folds the statistics of both into a scale and a shift, and each element picks
# one.
#@ TILE = tune(2048, 1024, 4096)
#@ WARPS = tune(8 if numel(x) < 2**23 else 4, 4, 8)
#@ PLANE = H * W
#@ WIDTH = 8 if numel(x) % 8 == 0 and PLANE >= 8 else 1
#@ PACKS = numel(x) // WIDTH
#@ ROWS = TILE // WIDTH
#@ require(numel(x) < 2**31)
#@ constants(C, PLANE, PACKS, ROWS, WIDTH)
#@ launch(batch_norm_relu_nchw, grid=cdiv(PACKS, ROWS),
#@        args=[view(x, [PACKS, WIDTH]), mean, variance, weight, bias, view(y, [PACKS, WIDTH])],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_activation import relu
from isokern.cutile_tiles import Matrix, Vector, load, store


def at(vector, c):
    return ct.gather(vector, c, check_bounds=False)


def normalise(v, c, mean, variance, weight, bias):
    scale = at(weight, c) * ct.rsqrt(at(variance, c) + 1e-5, flush_to_zero=True)
    return v * scale + (at(bias, c) - at(mean, c) * scale)


@ct.kernel
def batch_norm_relu_nchw(
    x: Matrix,
    mean: Vector,
    variance: Vector,
    weight: Vector,
    bias: Vector,
    y: Matrix,
    C: ct.Constant[int],
    PLANE: ct.Constant[int],
    ROWS: ct.Constant[int],
    WIDTH: ct.Constant[int],
):
    v = load(x, (ct.bid(0), 0), (ROWS, WIDTH))
    # Unsigned, since signed division here rounds down, as Python's does, at a cost.
    start = (ct.bid(0) * ROWS + ct.arange(ROWS, dtype=ct.int32))[:, None].astype(ct.uint32) * WIDTH
    plane = start // PLANE
    h = normalise(v, plane % C, mean, variance, weight, bias)
    if PLANE % WIDTH != 0:
        in_next = normalise(v, (plane + 1) % C, mean, variance, weight, bias)
        h = ct.where(ct.arange(WIDTH, dtype=ct.uint32)[None, :] < (plane + 1) * PLANE - start, h, in_next)
    store(y, (ct.bid(0), 0), relu(h))
