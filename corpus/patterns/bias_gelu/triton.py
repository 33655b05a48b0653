# A block takes a tile of a few rows, which share one load of the bias. GELU is written as v / (1 + e^(-2u)):
# one exponential and one division, where tanh is a branch and a polynomial.
#@ TILE = tune(4096 if M * N < 8e6 else 1024, 1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ COLUMNS = min(256, next_pow2(N))
#@ ROWS = TILE // COLUMNS
#@ constants(M, N, ROWS, COLUMNS)
#@ launch(bias_gelu, grid=cdiv(M, ROWS) * cdiv(N, COLUMNS), args=[x, bias, y],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_activation import gelu_tanh
from isokern.triton_tiles import load_row, load_streamed, locate


@triton.jit
def bias_gelu(x, bias, y, M: tl.constexpr, N: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    down, across = tl.program_id(0) // tl.cdiv(N, COLUMNS), tl.program_id(0) % tl.cdiv(N, COLUMNS)
    offsets, inside = locate(down, across, M, N, ROWS, COLUMNS)
    v = load_streamed(x + offsets, inside, 8 * M * N) + load_row(bias, across, N, COLUMNS)
    tl.store(y + offsets, gelu_tanh(v), inside)
