# PyTorch's fused layer norm, with the statistics that it keeps for autograd.
#@ compiler(torch)
import torch


def run(x, weight, bias):
    return torch.native_layer_norm(x, weight.shape, weight, bias, 1e-6)
