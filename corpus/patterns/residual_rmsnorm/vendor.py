# The sum, and then PyTorch's fused RMS norm.
#@ compiler(torch)
import torch.nn.functional as F


def run(x, residual, weight):
    total = x + residual
    return total, F.rms_norm(total, weight.shape, weight, 1e-6)
