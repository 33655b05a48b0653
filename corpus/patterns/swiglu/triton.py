# A block takes a tile of the output, and the same tile of each half of the input.
#@ TILE = tune(1024, 2048, 4096)
#@ WARPS = tune(8 if M * N < 2**22 else 4, 4, 8)
#@ COLUMNS = min(256, next_pow2(N))
#@ ROWS = TILE // COLUMNS
#@ constants(M, N, ROWS, COLUMNS)
#@ launch(swiglu, grid=cdiv(M, ROWS) * cdiv(N, COLUMNS), args=[view(x, [M, 2, N]), y],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_activation import sigmoid
from isokern.triton_tiles import load_streamed, locate


@triton.jit
def swiglu(x, y, M: tl.constexpr, N: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    BYTES: tl.constexpr = 6 * M * N
    down, across = tl.program_id(0) // tl.cdiv(N, COLUMNS), tl.program_id(0) % tl.cdiv(N, COLUMNS)
    offsets, inside = locate(down, across, M, N, ROWS, COLUMNS)
    in_x, _ = locate(down, across, M, 2 * N, ROWS, COLUMNS)
    gate, up = load_streamed(x + in_x, inside, BYTES), load_streamed(x + N + in_x, inside, BYTES)
    tl.store(y + offsets, gate * sigmoid(gate) * up, inside)
