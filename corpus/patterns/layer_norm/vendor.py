# PyTorch's fused layer norm.
#@ compiler(torch)
import torch.nn.functional as F


def run(x, weight, bias):
    return F.layer_norm(x, weight.shape, weight, bias, 1e-5)
