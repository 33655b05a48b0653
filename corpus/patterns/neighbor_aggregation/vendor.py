# A node's neighbours are a weighted bag of embeddings.
#@ compiler(torch)
import torch.nn.functional as F


def run(offsets, neighbors, weights, features):
    return F.embedding_bag(
        neighbors, features, offsets, mode="sum", per_sample_weights=weights, include_last_offset=True
    )
