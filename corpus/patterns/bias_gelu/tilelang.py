# A block takes a tile of a few rows. TileLang spreads the loop over the threads, widens it, and guards its
# edges.
#@ mirrors(triton)
#@ TILE = tune(4096 if M * N < 8e6 else 1024, 1024, 2048, 4096)
#@ WARPS = tune(4, 8)
#@ COLUMNS = min(256, next_pow2(N))
#@ ROWS = TILE // COLUMNS
#@ constants(M, N, ROWS, COLUMNS, WARPS)
#@ launch(bias_gelu, args=[x, bias, y])
import tilelang.language as T

LINEAR = -2 * 0.7978845608028654 * 1.4426950408889634


def bias_gelu(M, N, ROWS, COLUMNS, WARPS):
    @T.prim_func
    def kernel(
        x: T.Tensor((M, N), "float32"), bias: T.Tensor((N,), "float32"), y: T.Tensor((M, N), "float32")
    ):
        with T.Kernel(T.ceildiv(N, COLUMNS), T.ceildiv(M, ROWS), threads=32 * WARPS) as (across, down):
            tile = T.alloc_fragment((ROWS, COLUMNS), "float32")
            T.copy(x[down * ROWS, across * COLUMNS], tile, disable_tma=True)
            for i, j in T.Parallel(ROWS, COLUMNS):
                v = tile[i, j] + bias[across * COLUMNS + j]
                tile[i, j] = v / (1 + T.exp2(v * (0.044715 * LINEAR * v * v + LINEAR)))
            T.copy(tile, y[down * ROWS, across * COLUMNS], disable_tma=True)

    return kernel
