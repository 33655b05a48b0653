# A block holds many pixels' channels in one tile, so each is read once. A tile's width is a power of two,
# which leaves over a third of it empty at 80, 144 or 640 channels; that costs instructions, but no traffic.
#@ TILE = tune(4096, 2048, 8192)
#@ WARPS = tune(4, 2)
#@ M = B * H * W
#@ COLUMNS = next_pow2(C)
#@ ROWS = max(1, TILE // COLUMNS)
#@ require(C <= 4096)
#@ BYTES = 2 * M * C * (4 if T == f32 else 2)
#@ constants(BYTES, M, C, ROWS, COLUMNS)
#@ launch(layer_norm, grid=cdiv(M, ROWS), options=dict(num_worker_warps=WARPS),
#@        args=[view(x, [M, C]), weight, bias, view(y, [M, C]), view(mean, [M, 1]), view(rstd, [M, 1])])
import cuda.tile as ct

from isokern.cutile_tiles import Matrix, Vector, load, load_row, store


@ct.kernel
def layer_norm(
    x: Matrix,
    weight: Vector,
    bias: Vector,
    y: Matrix,
    mean: Matrix,
    rstd: Matrix,
    C: ct.Constant[int],
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
):
    at = (ct.bid(0), 0)
    h = load(x, at, (ROWS, COLUMNS))
    w, b = load_row(weight, 0, COLUMNS), load_row(bias, 0, COLUMNS)
    centre = ct.sum(h, 1, keepdims=True) * (1 / C)
    centred = ct.where(ct.arange(COLUMNS, dtype=ct.int32)[None, :] < C, h - centre, 0.0)
    scale = ct.rsqrt(ct.sum(centred * centred, 1, keepdims=True) * (1 / C) + 1e-6)
    store(y, at, centred * scale * w + b)
    store(mean, at, centre)
    store(rstd, at, scale)
