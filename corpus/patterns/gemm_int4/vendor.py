#@ compiler(torch)
import torch


def run(x, words, scales):
    return torch._weight_int4pack_mm(x, words, 128, scales)
