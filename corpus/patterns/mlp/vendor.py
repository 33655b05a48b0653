# Two of cuBLASLt's products; the first has the bias and GELU's tanh form as its epilogue.
#@ compiler(torch)
import torch


def run(x, w_up, bias_up, w_down, bias_down):
    return torch.addmm(bias_down, torch._addmm_activation(bias_up, x, w_up.T, use_gelu=True), w_down.T)
