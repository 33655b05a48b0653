# What autograd calls for GELU.
#@ compiler(torch)
import torch


def run(dy, x):
    return torch.ops.aten.gelu_backward(dy, x)
