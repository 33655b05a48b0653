# PyTorch's kernel, which computes in f32 without the casts.
#@ compiler(torch)
import torch


def run(x):
    return torch.log_softmax(x, -1)
