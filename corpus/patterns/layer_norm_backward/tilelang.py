# Reads each matrix once. A block walks down a chunk of rows, writing the input's gradient as it goes and
# keeping the parameters' in fragments. A second launch adds the blocks' shares.
#@ mirrors(triton)
#@ WAVES = tune(1 if M * N < 2**21 or N > 4096 else 2, 1, 2, 4)
#@ COLUMNS = next_pow2(N)
#@ ROWS = max(1, 4096 // COLUMNS)
#@ WARPS = 8 if COLUMNS <= 4096 else 16
#@ CHUNK = split_chunk(M, split_parts(M, 1, WAVES * SMS, 0, ROWS), ROWS)
#@ PARTS = cdiv(M, CHUNK)
#@ require(N <= 8192)
#@ weight_parts = scratch(f32, [PARTS, N])
#@ bias_parts = scratch(f32, [PARTS, N])
#@ constants(M, N, ROWS, COLUMNS, WARPS, PARTS, STEPS=CHUNK // ROWS, HEIGHT=max(16, next_pow2(PARTS)))
#@ launch(backward,
#@        args=[grad, x, view(mean, [M]), view(rstd, [M]), weight, grad_x, weight_parts, bias_parts])
#@ launch(finish, args=[weight_parts, bias_parts, grad_weight, grad_bias])
import tilelang.language as T


def backward(TYPES, M, N, ROWS, COLUMNS, WARPS, PARTS, STEPS):
    @T.prim_func
    def kernel(
        grad: TYPES[0],
        x: TYPES[1],
        mean: TYPES[2],
        rstd: TYPES[3],
        weight: TYPES[4],
        grad_x: TYPES[5],
        weight_parts: TYPES[6],
        bias_parts: TYPES[7],
    ):
        with T.Kernel(PARTS, threads=32 * WARPS) as part:
            dy = T.alloc_fragment((ROWS, COLUMNS), "float32")
            normal = T.alloc_fragment((ROWS, COLUMNS), "float32")
            g = T.alloc_fragment((ROWS, COLUMNS), "float32")
            product = T.alloc_fragment((ROWS, COLUMNS), "float32")
            for_weight = T.alloc_fragment((ROWS, COLUMNS), "float32")
            for_bias = T.alloc_fragment((ROWS, COLUMNS), "float32")
            shift = T.alloc_fragment((ROWS,), "float32")
            slope = T.alloc_fragment((ROWS,), "float32")
            sums = T.alloc_fragment((COLUMNS,), "float32")
            T.clear(for_weight)
            T.clear(for_bias)
            for step in T.serial(T.min(STEPS, T.ceildiv(M, ROWS) - part * STEPS)):
                top = (part * STEPS + step) * ROWS
                T.copy(grad[top, 0], dy, disable_tma=True)
                T.copy(x[top, 0], normal, disable_tma=True)
                for i, j in T.Parallel(ROWS, COLUMNS):
                    normal[i, j] = (normal[i, j] - mean[top + i]) * rstd[top + i]
                    g[i, j] = dy[i, j] * T.cast(weight[j], "float32")
                    product[i, j] = g[i, j] * normal[i, j]
                    for_weight[i, j] += dy[i, j] * normal[i, j]
                    for_bias[i, j] += dy[i, j]
                T.reduce_sum(g, shift, dim=1)
                T.reduce_sum(product, slope, dim=1)
                for i, j in T.Parallel(ROWS, COLUMNS):
                    g[i, j] = (g[i, j] - (shift[i] + normal[i, j] * slope[i]) * (1 / N)) * rstd[top + i]
                T.copy(g, grad_x[top, 0], disable_tma=True)
            T.reduce_sum(for_weight, sums, dim=0)
            for j in T.Parallel(COLUMNS):
                weight_parts[part, j] = sums[j]
            T.reduce_sum(for_bias, sums, dim=0)
            for j in T.Parallel(COLUMNS):
                bias_parts[part, j] = sums[j]

    return kernel


def finish(TYPES, N, HEIGHT):
    @T.macro
    def add_up(parts, total, across):
        tile = T.alloc_fragment((HEIGHT, 16), "float32")
        sums = T.alloc_fragment((16,), "float32")
        T.copy(parts[0, across * 16], tile, disable_tma=True)
        T.reduce_sum(tile, sums, dim=0)
        for j in T.Parallel(16):
            total[across * 16 + j] = sums[j]

    @T.prim_func
    def kernel(weight_parts: TYPES[0], bias_parts: TYPES[1], grad_weight: TYPES[2], grad_bias: TYPES[3]):
        with T.Kernel(T.ceildiv(N, 16), threads=256) as across:
            add_up(weight_parts, grad_weight, across)
            add_up(bias_parts, grad_bias, across)

    return kernel
