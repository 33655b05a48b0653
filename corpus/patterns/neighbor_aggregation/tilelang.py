# A block takes a node, and gathers the features of a whole batch of its neighbours before it adds any, so
# that their cache misses overlap.
#@ mirrors(triton)
#@ EDGES = tune(16 if E >= 16 * R else 8, 4, 8, 16)
#@ WARPS = tune(1, 2)
#@ COLUMNS = min(128, next_pow2(F))
#@ WIDTH = max(COLUMNS, 32 * WARPS)
#@ constants(R, F, EDGES, WARPS, COLUMNS=WIDTH)
# TileLang would test every gathered index, which only columns past the end need.
#@ launch(aggregate, args=[offsets, neighbors, weights, features, y],
#@        options=dict(disable_safe_memory_legalize=F % WIDTH == 0))
import tilelang.language as T


def aggregate(TYPES, R, F, EDGES, WARPS, COLUMNS):
    @T.prim_func
    def kernel(offsets: TYPES[0], neighbors: TYPES[1], weights: TYPES[2], features: TYPES[3], y: TYPES[4]):
        with T.Kernel(R, T.ceildiv(F, COLUMNS), threads=32 * WARPS) as (node, across):
            rows = T.alloc_local((EDGES,), "int32")
            scales = T.alloc_local((EDGES,), "float32")
            total = T.alloc_fragment((COLUMNS,), "float32")
            start, end = offsets[node], offsets[node + 1]
            T.clear(total)
            for batch in T.serial(T.ceildiv(end - start, EDGES)):
                first = start + batch * EDGES
                for k in T.unroll(EDGES):
                    rows[k] = neighbors[T.min(first + k, end - 1)]
                    scales[k] = weights[T.min(first + k, end - 1)]
                for k in T.unroll(EDGES):
                    for j in T.Parallel(COLUMNS):
                        term = scales[k] * features[rows[k], across * COLUMNS + j]
                        total[j] += T.Select(first + k < end, term, T.float32(0))
            for j in T.Parallel(COLUMNS):
                y[node, across * COLUMNS + j] = total[j]

    return kernel
