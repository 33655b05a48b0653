# A block holds whole rows in one fragment, so each is read once.
#@ mirrors(triton)
#@ TILE = tune(1024, 2048)
#@ PER_THREAD = tune(32, 16, 64)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, TILE // COLUMNS)
#@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
#@ require(N <= 64 * 1024)
#@ constants(M, N, ROWS, COLUMNS, WARPS)
#@ launch(softmax, args=[x, y])
import tilelang.language as T

LOG2E = 1.4426950408889634


def softmax(M, N, ROWS, COLUMNS, WARPS):
    @T.prim_func
    def kernel(x: T.Tensor((M, N), "bfloat16"), y: T.Tensor((M, N), "bfloat16")):
        with T.Kernel(T.ceildiv(M, ROWS), threads=32 * WARPS) as down:
            tile = T.alloc_fragment((ROWS, COLUMNS), "float32")
            top = T.alloc_fragment((ROWS,), "float32")
            total = T.alloc_fragment((ROWS,), "float32")
            T.copy(x[down * ROWS, 0], tile, disable_tma=True)
            if N < COLUMNS:
                for i, j in T.Parallel(ROWS, COLUMNS):
                    tile[i, j] = T.if_then_else(j < N, tile[i, j], -T.infinity("float32"))
            T.reduce_max(tile, top, dim=1)
            for i, j in T.Parallel(ROWS, COLUMNS):
                tile[i, j] = T.exp2((tile[i, j] - top[i]) * LOG2E)
            T.reduce_sum(tile, total, dim=1)
            for i, j in T.Parallel(ROWS, COLUMNS):
                tile[i, j] *= 1 / total[i]
            T.copy(tile, y[down * ROWS, 0], disable_tma=True)

    return kernel
