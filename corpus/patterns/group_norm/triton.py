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
#@        options=dict(num_warps=WARPS))
#@ launch(apply, grid=PLANES * ACROSS, options=dict(num_warps=WARPS),
#@        args=[view(x, [PLANES, PIXELS]), means, squares, weight, bias, view(y, [PLANES, PIXELS])])
import triton
import triton.language as tl

from isokern.triton_tiles import load_streamed, locate, span


@triton.jit
def measure(
    x, means, squares, PLANES: tl.constexpr, PIXELS: tl.constexpr, COLUMNS: tl.constexpr, ACROSS: tl.constexpr
):
    tile = tl.program_id(0)
    offsets, inside = locate(tile // ACROSS, tile % ACROSS, PLANES, PIXELS, 1, COLUMNS)
    h = tl.load(x + offsets, inside, 0.0).to(tl.float32)
    mean = tl.sum(h) / tl.minimum(COLUMNS, PIXELS - tile % ACROSS * COLUMNS)
    centred = tl.where(inside, h - mean, 0.0)
    tl.store(means + tile, mean)
    tl.store(squares + tile, tl.sum(centred * centred))


@triton.jit
def apply(
    x,
    means,
    squares,
    weight,
    bias,
    y,
    C: tl.constexpr,
    PLANES: tl.constexpr,
    PIXELS: tl.constexpr,
    COLUMNS: tl.constexpr,
    ACROSS: tl.constexpr,
    PARTS: tl.constexpr,
    SLOTS: tl.constexpr,
    BYTES: tl.constexpr,
):
    tile = PLANES * ACROSS - 1 - tl.program_id(0)
    offsets, inside = locate(tile // ACROSS, tile % ACROSS, PLANES, PIXELS, 1, COLUMNS)
    h = load_streamed(x + offsets, inside, BYTES)
    channel = tile // ACROSS % C
    w, b = tl.load(weight + channel).to(tl.float32), tl.load(bias + channel).to(tl.float32)

    parts, real = span(0, SLOTS, PARTS)
    counts = tl.where(real, tl.minimum(COLUMNS, PIXELS - parts % ACROSS * COLUMNS), 0)
    part_means = tl.load(means + tile // PARTS * PARTS + parts, real, 0.0)
    part_squares = tl.load(squares + tile // PARTS * PARTS + parts, real, 0.0)
    share = 1 / (PARTS // ACROSS * PIXELS)
    mean = tl.sum(counts * part_means) * share
    variance = tl.sum(part_squares + counts * (part_means - mean) * (part_means - mean)) * share
    tl.store(y + offsets, (h - mean) * (tl.rsqrt(variance + 1e-5) * w) + b, inside)
