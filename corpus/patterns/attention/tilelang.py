# A block takes a tile of queries through the keys in one pipelined loop, and masks only the tiles that need
# it. The heads that share keys run side by side, and the longest rows start first.
#@ mirrors(triton)
#@ ROWS = tune(64, 128)
#@ KEYS = tune(64, 128)
#@ STAGES = tune(3, 2, 4)
#@ require(D == 64 or D == 128)
#@ G = H // KV
#@ SCALE = 1 / (log(2) * sqrt(D))
#@ HEADS = [-1, S, D]
#@ require(ARCH >= 80)
#@ constants(S, D, G, CAUSAL, ROWS, KEYS, STAGES, SCALE, GROUPS=B * KV)
#@ launch(attention, args=[view(q, HEADS), view(k, HEADS), view(v, HEADS), view(y, HEADS)])
import tilelang.language as T

LEAST = -3e38  # Not -inf, which a score of -inf could not be subtracted from.


def attention(TYPES, S, D, G, GROUPS, CAUSAL, ROWS, KEYS, STAGES, SCALE):
    @T.prim_func
    def kernel(q: TYPES[0], k: TYPES[1], v: TYPES[2], y: TYPES[3]):
        with T.Kernel(G, T.ceildiv(S, ROWS), GROUPS, threads=2 * ROWS) as (member, turn, group):
            queries = T.alloc_shared((ROWS, D), "bfloat16")
            keys = T.alloc_shared((KEYS, D), "bfloat16")
            values = T.alloc_shared((KEYS, D), "bfloat16")
            results = T.alloc_shared((ROWS, D), "bfloat16")
            scores = T.alloc_fragment((ROWS, KEYS), "float32")
            weights = T.alloc_fragment((ROWS, KEYS), "bfloat16")
            sums = T.alloc_fragment((ROWS, D), "float32")
            level = T.alloc_fragment((ROWS,), "float32")
            shrink = T.alloc_fragment((ROWS,), "float32")
            total = T.alloc_fragment((ROWS,), "float32")
            of_tile = T.alloc_fragment((ROWS,), "float32")
            head, top = group * G + member, (T.ceildiv(S, ROWS) - 1 - turn) * ROWS
            T.copy(q[head, top, 0], queries)
            T.fill(level, LEAST)
            T.clear(total)
            T.clear(sums)
            for step in T.Pipelined(
                T.ceildiv(T.min(top + ROWS, S) if CAUSAL else S, KEYS), num_stages=STAGES
            ):
                T.copy(k[group, step * KEYS, 0], keys)
                T.gemm(
                    queries, keys, scores, transpose_B=True, policy=T.GemmWarpPolicy.FullRow, clear_accum=True
                )
                if (step + 1) * KEYS > (top if CAUSAL else S):
                    for i, j in T.Parallel(ROWS, KEYS):
                        last = top + i if CAUSAL else S - 1
                        scores[i, j] = T.if_then_else(
                            step * KEYS + j <= last, scores[i, j], -T.infinity("float32")
                        )
                T.reduce_max(scores, of_tile, dim=1)
                for i in T.Parallel(ROWS):
                    higher = T.max(level[i], of_tile[i] * SCALE)
                    shrink[i] = T.exp2(level[i] - higher)
                    level[i] = higher
                for i, j in T.Parallel(ROWS, KEYS):
                    scores[i, j] = T.exp2(scores[i, j] * SCALE - level[i])
                T.reduce_sum(scores, of_tile, dim=1)
                for i in T.Parallel(ROWS):
                    total[i] = total[i] * shrink[i] + of_tile[i]
                for i, j in T.Parallel(ROWS, D):
                    sums[i, j] *= shrink[i]
                T.copy(scores, weights)
                T.copy(v[group, step * KEYS, 0], values)
                T.gemm(weights, values, sums, policy=T.GemmWarpPolicy.FullRow)
            for i, j in T.Parallel(ROWS, D):
                sums[i, j] *= 1 / total[i]
            T.copy(sums, results)
            T.copy(results, y[head, top, 0])

    return kernel
