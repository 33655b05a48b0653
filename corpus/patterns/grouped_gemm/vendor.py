#@ compiler(torch)
import torch


def run(x, w, offsets):
    return torch._grouped_mm(x, w.transpose(1, 2), offsets[1:])
