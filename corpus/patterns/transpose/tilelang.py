# A block copies a tile into swizzled shared memory by rows, and writes it out by columns.
#@ mirrors(triton)
#@ ROWS = tune(128 if M * N > 2**24 else 64, 64, 128)
#@ WARPS = tune(ROWS // 16, 4, 8)
#@ COLUMNS = 64
#@ constants(M, N, ROWS, COLUMNS, WARPS, DTYPE=T)
#@ launch(transpose, args=[x, y])
import tilelang.language as T
from tilelang.layout import make_swizzled_layout


def transpose(M, N, ROWS, COLUMNS, WARPS, DTYPE):
    @T.prim_func
    def kernel(x: T.Tensor((M, N), DTYPE), y: T.Tensor((N, M), DTYPE)):
        with T.Kernel(T.ceildiv(N, COLUMNS), T.ceildiv(M, ROWS), threads=32 * WARPS) as (across, down):
            tile = T.alloc_shared((ROWS, COLUMNS), DTYPE)
            T.annotate_layout({tile: make_swizzled_layout(tile)})
            T.copy(x[down * ROWS, across * COLUMNS], tile, disable_tma=True)
            for j, i in T.Parallel(COLUMNS, ROWS):
                y[across * COLUMNS + j, down * ROWS + i] = tile[i, j]

    return kernel
