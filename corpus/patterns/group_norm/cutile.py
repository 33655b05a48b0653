# A group is too long for one block's registers. One launch takes each tile's mean and its squares about that
# mean; the next merges a group's tiles and normalises, from the last tile to the first, since the last are
# still in L2.
#@ TILE = tune(4096, 8192)
#@ PER_THREAD = tune(32, 16, 64)
#@ PIXELS = H * W
#@ COLUMNS = min(TILE, next_pow2(PIXELS))
#@ ACROSS = cdiv(PIXELS, COLUMNS)
#@ PARTS = C // G * ACROSS
#@ SLOTS = next_pow2(PARTS)
#@ PLANES = B * C
#@ WARPS = max(4, COLUMNS // (32 * PER_THREAD))
#@ BYTES = 3 * PLANES * PIXELS * itemsize(T)
#@ constants(C, PLANES, PIXELS, COLUMNS, ACROSS, PARTS, SLOTS, BYTES)
#@ means = scratch(f32, [B * G, PARTS])
#@ squares = scratch(f32, [B * G, PARTS])
#@ launch(measure, grid=PLANES * ACROSS, args=[view(x, [PLANES, PIXELS]), means, squares],
#@        options=dict(num_worker_warps=WARPS))
#@ launch(apply, grid=PLANES * ACROSS, options=dict(num_worker_warps=WARPS),
#@        args=[view(x, [PLANES, PIXELS]), means, squares, weight, bias, view(y, [PLANES, PIXELS])])
import cuda.tile as ct

from isokern.cutile_rows import indices
from isokern.cutile_tiles import Matrix, Vector, divide, load, store


@ct.kernel
def measure(
    x: Matrix,
    means: Matrix,
    squares: Matrix,
    PIXELS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
    ACROSS: ct.Constant[int],
    PARTS: ct.Constant[int],
):
    tile = ct.bid(0)
    h = load(x, (tile // ACROSS, tile % ACROSS), (1, COLUMNS))
    count = ct.minimum(COLUMNS, PIXELS - tile % ACROSS * COLUMNS)
    mean = divide(ct.sum(h, 1, keepdims=True), count.astype(ct.float32))
    centred = h - mean
    if PIXELS % COLUMNS != 0:
        centred = ct.where(indices(COLUMNS)[None, :] < count, centred, 0.0)
    store(means, (tile // PARTS, tile % PARTS), mean)
    store(squares, (tile // PARTS, tile % PARTS), ct.sum(centred * centred, 1, keepdims=True))


@ct.kernel
def apply(
    x: Matrix,
    means: Matrix,
    squares: Matrix,
    weight: Vector,
    bias: Vector,
    y: Matrix,
    C: ct.Constant[int],
    PLANES: ct.Constant[int],
    PIXELS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
    ACROSS: ct.Constant[int],
    PARTS: ct.Constant[int],
    SLOTS: ct.Constant[int],
):
    tile = PLANES * ACROSS - 1 - ct.bid(0)
    at = (tile // ACROSS, tile % ACROSS)
    h = load(x, at, (1, COLUMNS))
    channel = tile // ACROSS % C
    w, b = load(weight, (channel,), ()), load(bias, (channel,), ())

    parts = indices(SLOTS)[None, :]
    counts = ct.where(parts < PARTS, ct.minimum(COLUMNS, PIXELS - parts % ACROSS * COLUMNS), 0)
    part_means = load(means, (tile // PARTS, 0), (1, SLOTS))
    part_squares = load(squares, (tile // PARTS, 0), (1, SLOTS))
    share = 1 / (PARTS // ACROSS * PIXELS)
    mean = ct.sum(counts * part_means) * share
    variance = ct.sum(part_squares + counts * (part_means - mean) * (part_means - mean)) * share
    store(y, at, (h - mean) * (ct.rsqrt(variance + 1e-5) * w) + b)
