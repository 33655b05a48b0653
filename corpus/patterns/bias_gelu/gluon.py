# The Triton port's tile, with its layout written out: sixteen bytes for each thread.
#@ mirrors(triton)
#@ TILE = tune(4096 if M * N < 8e6 else 1024, 1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ COLUMNS = min(256, next_pow2(N))
#@ ROWS = TILE // COLUMNS
#@ constants(M, N, ROWS, COLUMNS, BYTES=8 * M * N)
#@ launch(bias_gelu, grid=cdiv(M, ROWS) * cdiv(N, COLUMNS), args=[x, bias, y], options=dict(num_warps=WARPS))
from triton.experimental import gluon
from triton.experimental.gluon import language as gl

from isokern.gluon_tiles import by_rows, load_row, locate
from isokern.triton_activation import gelu_tanh
from isokern.triton_tiles import load_streamed


@gluon.jit
def bias_gelu(
    x,
    bias,
    y,
    M: gl.constexpr,
    N: gl.constexpr,
    ROWS: gl.constexpr,
    COLUMNS: gl.constexpr,
    BYTES: gl.constexpr,
):
    LAYOUT: gl.constexpr = by_rows(x.dtype, N, COLUMNS, gl.num_warps())
    down, across = gl.program_id(0) // gl.cdiv(N, COLUMNS), gl.program_id(0) % gl.cdiv(N, COLUMNS)
    offsets, inside = locate(down, across, M, N, ROWS, COLUMNS, LAYOUT)
    v = load_streamed(x + offsets, inside, BYTES) + load_row(bias, across, N, COLUMNS, LAYOUT)
    gl.store(y + offsets, gelu_tanh(v), inside)
