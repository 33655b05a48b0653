# A block takes ROWS of the blocks of 128, as the rows of a tile. The conversion clamps by itself.
#@ ROWS = tune(8 if M * N < 4e6 else 16, 8, 16, 32)
#@ COUNT = M * N // 128
#@ constants(COUNT, ROWS)
#@ launch(quantize, grid=cdiv(COUNT, ROWS), options=dict(num_warps=4),
#@        args=[view(x, [COUNT, 128]), view(q, [COUNT, 128]), view(scales, [COUNT])])
import triton
import triton.language as tl

from isokern.triton_tiles import load_streamed, locate, max_or_nan, span


@triton.jit
def quantize(x, q, scales, COUNT: tl.constexpr, ROWS: tl.constexpr):
    offsets, inside = locate(tl.program_id(0), 0, COUNT, 128, ROWS, 128)
    tile = load_streamed(x + offsets, inside, 3 * 128 * COUNT)
    scale = max_or_nan(tl.reduce(tl.abs(tile), 1, max_or_nan), 1e-4) * (1 / 448)
    tl.store(q + offsets, (tile * (1 / scale)[:, None]).to(tl.float8e4nv), inside)
    rows, real = span(tl.program_id(0), ROWS, COUNT)
    tl.store(scales + rows, scale, real)
