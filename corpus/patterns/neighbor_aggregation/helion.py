# A block takes a node, and gathers the features of a whole batch of its neighbours as one tile.
#@ mirrors(triton)
#@ EDGES = tune(16 if E >= 16 * R else 8, 4, 8, 16)
#@ WARPS = tune(1, 2)
#@ COLUMNS = min(128, next_pow2(F))
# Helion 1.4 takes a vector of one element for a broadcast, and then adds it for every lane of the tile.
#@ require(E > 1)
#@ launch(aggregate, args=[offsets, neighbors, weights, features, y],
#@        options=dict(block_sizes=[COLUMNS, EDGES], num_warps=WARPS))
import helion
import helion.language as hl
import torch


@helion.kernel(static_shapes=True)
def aggregate(offsets, neighbors, weights, features, y):
    for node, columns in hl.tile(y.shape, block_size=[1, None]):
        total = hl.zeros([columns], torch.float32)
        for edges in hl.tile(offsets[node.begin], offsets[node.begin + 1]):
            total += (weights[edges][:, None] * features[neighbors[edges], columns]).sum(0)
        y[node.begin, columns] = total
