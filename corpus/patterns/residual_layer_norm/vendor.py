# The sum, and then PyTorch's fused layer norm.
#@ compiler(torch)
import torch.nn.functional as F


def run(x, residual, weight, bias):
    total = x + residual
    return total, F.layer_norm(total, weight.shape, weight, bias, 1e-5)
