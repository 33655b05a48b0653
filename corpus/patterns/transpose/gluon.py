# A block loads a tile in the layout that suits x, and converts it to the one that suits y.
#@ mirrors(triton)
#@ ROWS = tune(128 if M * N > 2**24 else 64, 64, 128)
#@ WARPS = tune(ROWS // 16, 4, 8)
#@ COLUMNS = 64
#@ constants(M, N, ROWS, COLUMNS, BYTES=2 * itemsize(T) * M * N)
#@ launch(transpose, grid=cdiv(M, ROWS) * cdiv(N, COLUMNS), args=[x, y], options=dict(num_warps=WARPS))
from triton.experimental import gluon
from triton.experimental.gluon import language as gl

from isokern.gluon_tiles import by_rows, locate
from isokern.triton_rearrange import fetch


@gluon.jit
def transpose(
    x, y, M: gl.constexpr, N: gl.constexpr, ROWS: gl.constexpr, COLUMNS: gl.constexpr, BYTES: gl.constexpr
):
    WRITTEN: gl.constexpr = by_rows(y.dtype, M, ROWS, gl.num_warps())
    down, across = gl.program_id(0) // gl.cdiv(N, COLUMNS), gl.program_id(0) % gl.cdiv(N, COLUMNS)
    offsets, inside = locate(down, across, M, N, ROWS, COLUMNS, by_rows(x.dtype, N, COLUMNS, gl.num_warps()))
    tile = fetch(x + offsets, inside, BYTES)
    offsets, inside = locate(across, down, N, M, COLUMNS, ROWS, WRITTEN)
    gl.store(y + offsets, gl.convert_layout(tile.T, WRITTEN), inside)
