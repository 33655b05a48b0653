# A block holds many pixels' channels, so each is read once. A tile's width is a power of two, and one tile
# would be over a third empty at 80, 144 or 640 channels; so the channels are held as several narrow tiles.
#@ WARPS = tune(8 if C > 512 else 2, 2, 4, 8)
#@ M = B * H * W
#@ COLUMNS = min(max(16, next_pow2(cdiv(C, 9))), next_pow2(C))
#@ TILES = cdiv(C, COLUMNS)
#@ ROWS = max(1, 256 * WARPS // COLUMNS)
#@ require(C <= 4096)
#@ BYTES = 2 * M * C * itemsize(T)
#@ constants(BYTES, M, C, ROWS, COLUMNS, TILES)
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
    TILES: ct.Constant[int],
):
    down, held = ct.bid(0), ()
    total = ct.zeros((ROWS, COLUMNS), ct.float32)
    for across in ct.static_iter(range(TILES)):
        held += (load(x, (down, across), (ROWS, COLUMNS)),)
        total += held[across]
    centre = ct.sum(total, 1, keepdims=True) * (1 / C)

    squares = ct.zeros((ROWS, COLUMNS), ct.float32)
    for across in ct.static_iter(range(TILES)):
        centred = held[across] - centre
        if (across + 1) * COLUMNS > C:
            centred = ct.where(ct.arange(COLUMNS, dtype=ct.int32)[None, :] < C % COLUMNS, centred, 0.0)
        squares += centred * centred
    scale = ct.rsqrt(ct.sum(squares, 1, keepdims=True) * (1 / C) + 1e-6)

    for across in ct.static_iter(range(TILES)):
        w, b = load_row(weight, across, COLUMNS), load_row(bias, across, COLUMNS)
        store(y, (down, across), (held[across] - centre) * scale * w + b)
    store(mean, (down, 0), centre)
    store(rstd, (down, 0), scale)
