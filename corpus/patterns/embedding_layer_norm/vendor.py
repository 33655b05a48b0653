# PyTorch's lookup, sum and fused layer norm.
#@ compiler(torch)
import torch.nn.functional as F


def run(ids, words, positions, weight, bias):
    return F.layer_norm(F.embedding(ids, words) + positions, weight.shape, weight, bias, 1e-5)
