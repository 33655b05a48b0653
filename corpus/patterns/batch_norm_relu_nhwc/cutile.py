# A block takes a tile of pixels by channels, and folds the statistics of its channels into a scale and a
# shift once.
#@ TILE = tune(2048, 1024, 4096)
#@ WARPS = tune(4, 8)
#@ M = B * H * W
#@ COLUMNS = 256 if C % 256 == 0 else min(64, next_pow2(C))
#@ ROWS = TILE // COLUMNS
#@ constants(M, C, ROWS, COLUMNS)
#@ launch(batch_norm_relu_nhwc, grid=cdiv(M, ROWS) * cdiv(C, COLUMNS),
#@        args=[view(x, [M, C]), mean, variance, weight, bias, view(y, [M, C])],
#@        options=dict(num_worker_warps=WARPS))
import cuda.tile as ct

from isokern.cutile_activation import relu
from isokern.cutile_tiles import Matrix, Vector, load, load_row, store


@ct.kernel
def batch_norm_relu_nhwc(
    x: Matrix,
    mean: Vector,
    variance: Vector,
    weight: Vector,
    bias: Vector,
    y: Matrix,
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    down, across = ct.divmod(ct.bid(0), ct.cdiv(x.shape[1], COLUMNS))
    v = load(x, (down, across), (ROWS, COLUMNS))
    inverse = ct.rsqrt(load_row(variance, across, COLUMNS) + 1e-5, flush_to_zero=True)
    scale = load_row(weight, across, COLUMNS) * inverse
    shift = load_row(bias, across, COLUMNS) - load_row(mean, across, COLUMNS) * scale
    store(y, (down, across), relu(v * scale + shift))
