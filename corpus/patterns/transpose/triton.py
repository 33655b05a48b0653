# A block loads a square tile by rows and stores it by columns; the compiler turns it in shared memory.
#@ ROWS = tune(128 if M * N > 2**24 else 64, 64, 128)
#@ WARPS = tune(ROWS // 16, 4, 8)
#@ COLUMNS = 64
#@ BYTES = (8 if T == f32 else 4) * M * N
#@ constants(M, N, ROWS, COLUMNS, BYTES)
#@ launch(transpose, grid=cdiv(M, ROWS) * cdiv(N, COLUMNS), args=[view(x, [1, M, N]), view(y, [1, N, M])],
#@        options=dict(num_warps=WARPS))
import triton
import triton.language as tl

from isokern.triton_rearrange import transpose_tile


@triton.jit
def transpose(
    x, y, M: tl.constexpr, N: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr, BYTES: tl.constexpr
):
    transpose_tile(x, y, M, N, ROWS, COLUMNS, BYTES)
