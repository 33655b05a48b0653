# A warp takes a node, and each lane a pack of its features. The lanes fetch a batch of edges together and
# hand them round, so that the batch's cache misses overlap.
#@ mirrors(triton)
#@ EDGES = tune(16 if E >= 16 * R else 8, 4, 8, 16)
#@ constants(EDGES)
#@ launch(aggregate, args=[offsets, neighbors, weights, features, y])
import cutlass
import cutlass.cute as cute
from cutlass import Constexpr, Float32

from isokern.cute_tiles import load, store, width_of


@cute.kernel
def on_node(offsets, neighbors, weights, features, y, EDGES: Constexpr):
    PACKS = y.shape[1] // width_of(y)
    lane, (node, across, _) = cute.arch.thread_idx()[0], cute.arch.block_idx()
    number, end = across * 32 + lane, offsets[node + 1]
    total = cute.make_rmem_tensor(width_of(y), Float32)
    total.fill(0.0)
    for first in range(offsets[node], end, EDGES):
        edge = cutlass.min(first + lane % EDGES, end - 1)
        neighbor, weight = neighbors[edge], weights[edge]
        rows = [
            load(features, cute.arch.shuffle_sync(neighbor, k), cutlass.min(number, PACKS - 1))
            for k in range(EDGES)
        ]
        for k in cutlass.range_constexpr(EDGES):
            term = rows[k] * cute.arch.shuffle_sync(weight, k)
            if first + k < end:
                total.store(total.load() + term)
    if number < PACKS:
        store(y, node, number, total.load())


@cute.jit
def aggregate(offsets, neighbors, weights, features, y, EDGES: Constexpr):
    grid = [y.shape[0], cute.ceil_div(y.shape[1], 32 * width_of(y))]
    on_node(offsets, neighbors, weights, features, y, EDGES).launch(grid=grid, block=[32])
