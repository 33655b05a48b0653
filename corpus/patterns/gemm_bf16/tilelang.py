# The Triton port's tiles. From one pipelined loop, TileLang makes a warpgroup that fetches by TMA and others
# that multiply.
#@ mirrors(triton)
#@ ROWS = 128 if M * N > 512 * 1024 and M > 64 else 64
#@ COLUMNS = tune(256 if M * N >= 4096 * 4096 else 128 if M * N >= 2048 * 2048 else 64, 256, 128, 64)
#@ TILES = cdiv(M, ROWS) * cdiv(N, COLUMNS)
#@ CHUNK = split_chunk(K, split_parts(K, TILES, 2 * SMS - 8, 2048, 512) if TILES < SMS // 2 else 1, 64)
#@ PARTS = cdiv(K, CHUNK)
#@ STAGES = 4 if ROWS + COLUMNS > 256 else min(6, 880 // (ROWS + COLUMNS))
#@ WARPS = 8 if ROWS * COLUMNS >= 128 * 128 and ROWS == 128 else 4
#@ parts = scratch(f32, [PARTS, M, N], when=PARTS > 1)
#@ sums = parts if PARTS > 1 else view(c, [1, M, N])
#@ require(ARCH >= 80)
#@ constants(M, N, K, ROWS, COLUMNS, CHUNK, PARTS, STAGES, WARPS, SUMS=f32 if PARTS > 1 else bf16)
#@ launch(linear, args=[a, w, sums])
#@ launch(add_parts, args=[parts, c], when=PARTS > 1)
import tilelang.language as T


def linear(TYPES, M, N, K, ROWS, COLUMNS, CHUNK, PARTS, STAGES, WARPS, SUMS):
    @T.prim_func
    def kernel(x: TYPES[0], w: TYPES[1], y: TYPES[2]):
        with T.Kernel(T.ceildiv(N, COLUMNS), T.ceildiv(M, ROWS), PARTS, threads=32 * WARPS) as (
            across,
            down,
            part,
        ):
            x_tile = T.alloc_shared((ROWS, 64), "bfloat16")
            w_tile = T.alloc_shared((COLUMNS, 64), "bfloat16")
            y_tile = T.alloc_shared((ROWS, COLUMNS), SUMS)
            sums = T.alloc_fragment((ROWS, COLUMNS), "float32")
            T.use_swizzle(panel_size=16)
            T.clear(sums)
            for step in T.Pipelined(T.ceildiv(T.min(CHUNK, K - part * CHUNK), 64), num_stages=STAGES):
                T.copy(x[down * ROWS, part * CHUNK + step * 64], x_tile)
                T.copy(w[across * COLUMNS, part * CHUNK + step * 64], w_tile)
                T.gemm(x_tile, w_tile, sums, transpose_B=True, policy=T.GemmWarpPolicy.FullRow)
            T.copy(sums, y_tile)
            T.copy(y_tile, y[part, down * ROWS, across * COLUMNS])

    return kernel


def add_parts(TYPES, M, N, PARTS):
    @T.prim_func
    def kernel(parts: TYPES[0], y: TYPES[1]):
        with T.Kernel(T.ceildiv(M, 4), T.ceildiv(N, 128), threads=128) as (down, across):
            sums = T.alloc_fragment((4, 128), "float32")
            T.clear(sums)
            for part in T.unroll(PARTS):
                for i, j in T.Parallel(4, 128):
                    sums[i, j] += parts[part, down * 4 + i, across * 128 + j]
            T.copy(sums, y[down * 4, across * 128], disable_tma=True)

    return kernel
