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
#@ launch(layer_norm, grid=cdiv(M, ROWS), options=dict(num_warps=WARPS),
#@        args=[view(x, [M, C]), weight, bias, view(y, [M, C]), view(mean, [M, 1]), view(rstd, [M, 1])])
import triton
import triton.language as tl

from isokern.triton_tiles import load_row, load_streamed, locate


@triton.jit
def layer_norm(
    x,
    weight,
    bias,
    y,
    mean,
    rstd,
    M: tl.constexpr,
    C: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    TILES: tl.constexpr,
    BYTES: tl.constexpr,
):
    down, held = tl.program_id(0), ()
    total = tl.zeros([ROWS, COLUMNS], tl.float32)
    for across in tl.static_range(TILES):
        offsets, inside = locate(down, across, M, C, ROWS, COLUMNS)
        held += (load_streamed(x + offsets, inside, BYTES),)
        total += held[across]
    centre = tl.sum(total, 1, keep_dims=True) * (1 / C)

    squares = tl.zeros([ROWS, COLUMNS], tl.float32)
    for across in tl.static_range(TILES):
        offsets, inside = locate(0, across, 1, C, 1, COLUMNS)
        centred = tl.where(inside, held[across] - centre, 0.0)
        squares += centred * centred
    scale = tl.rsqrt(tl.sum(squares, 1, keep_dims=True) * (1 / C) + 1e-6)

    for across in tl.static_range(TILES):
        offsets, inside = locate(down, across, M, C, ROWS, COLUMNS)
        w, b = load_row(weight, across, C, COLUMNS), load_row(bias, across, C, COLUMNS)
        tl.store(y + offsets, (held[across] - centre) * scale * w + b, inside)
    pixels, real = locate(down, 0, M, 1, ROWS, 1)
    tl.store(mean + pixels, centre, real)
    tl.store(rstd + pixels, scale, real)
