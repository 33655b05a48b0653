# cuBLASLt's product, with the bias and GELU's tanh form as its epilogue.
#@ compiler(torch)
import torch


def run(x, w, bias):
    return torch._addmm_activation(bias, x, w.T, use_gelu=True)
