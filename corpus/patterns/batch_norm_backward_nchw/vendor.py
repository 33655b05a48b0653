# What autograd calls for a batch norm in training.
#@ compiler(torch)
import torch


def run(grad, x, mean, rstd, weight):
    backward = torch.ops.aten.native_batch_norm_backward
    return backward(grad, x, weight, None, None, mean, rstd, True, 1e-5, [True] * 3)
