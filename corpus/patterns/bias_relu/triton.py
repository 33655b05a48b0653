# A block takes a tile of a few rows, which share one load of the bias.
#@ TILE = tune(2048, 1024, 4096)
#@ WARPS = tune(4, 8)
#@ COLUMNS = 1024 if N % 1024 == 0 else min(256, next_pow2(N))
#@ ROWS = TILE // COLUMNS
#@ constants(M, N, ROWS, COLUMNS)
#@ launch(bias_relu, grid=cdiv(M, ROWS) * cdiv(N, COLUMNS), args=[x, bias, y],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_activation import relu
from isokern.triton_tiles import load_row, load_streamed, locate


@triton.jit
def bias_relu(x, bias, y, M: tl.constexpr, N: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    down, across = tl.program_id(0) // tl.cdiv(N, COLUMNS), tl.program_id(0) % tl.cdiv(N, COLUMNS)
    offsets, inside = locate(down, across, M, N, ROWS, COLUMNS)
    v = load_streamed(x + offsets, inside, 4 * M * N) + load_row(bias, across, N, COLUMNS)
    tl.store(y + offsets, relu(v), inside)
