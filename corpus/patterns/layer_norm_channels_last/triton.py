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
    BYTES: tl.constexpr,
):
    offsets, inside = locate(tl.program_id(0), 0, M, C, ROWS, COLUMNS)
    h = load_streamed(x + offsets, inside, BYTES)
    w, b = load_row(weight, 0, C, COLUMNS), load_row(bias, 0, C, COLUMNS)
    centre = tl.sum(h, 1, keep_dims=True) * (1 / C)
    centred = tl.where(inside, h - centre, 0.0)
    scale = tl.rsqrt(tl.sum(centred * centred, 1, keep_dims=True) * (1 / C) + 1e-6)
    tl.store(y + offsets, centred * scale * w + b, inside)
    pixels, real = locate(tl.program_id(0), 0, M, 1, ROWS, 1)
    tl.store(mean + pixels, centre, real)
    tl.store(rstd + pixels, scale, real)
