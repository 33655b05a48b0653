# PyTorch's fused attention. The heads that share their keys are the queries of one sequence.
#@ compiler(torch)
import torch.nn.functional as F


def run(q, k, v):
    return F.scaled_dot_product_attention(q, k, v)
