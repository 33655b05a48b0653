# PyTorch's norm, which widens its input as it reads.
#@ compiler(torch)
import torch


def run(x):
    return torch.linalg.vector_norm(x, dtype=torch.float32)
