# PyTorch's group norm.
#@ compiler(torch)
#@ constants(G)
import torch


def run(x, weight, bias, G):
    return torch.group_norm(x, G, weight, bias, 1e-5)
