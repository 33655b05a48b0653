# A block holds whole rows in one tile, so each is read once.
#@ mirrors(triton)
#@ TILE = tune(1024, 2048)
#@ PER_THREAD = tune(32, 16, 64)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 64 * 1024)
#@ constants(M, N, ROWS, COLUMNS)
#@ launch(softmax, grid=cdiv(M, ROWS), args=[x, y], options=dict(num_warps=WARPS))
from triton.experimental import gluon
from triton.experimental.gluon import language as gl

from isokern.gluon_tiles import by_rows, locate
from isokern.triton_rows import exp_below
from isokern.triton_tiles import load_streamed


@gluon.jit
def softmax(x, y, M: gl.constexpr, N: gl.constexpr, ROWS: gl.constexpr, COLUMNS: gl.constexpr):
    offsets, inside = locate(
        gl.program_id(0), 0, M, N, ROWS, COLUMNS, by_rows(x.dtype, N, COLUMNS, gl.num_warps())
    )
    h = load_streamed(x + offsets, inside, 4 * M * N, float("-inf"))
    e = exp_below(h, gl.max(h, 1)[:, None])
    gl.store(y + offsets, e * (1 / gl.sum(e, 1))[:, None], inside)
