# cuBLAS's product with scales by blocks, which reads both kinds of scale four at a time.
#@ compiler(torch)
#@ require(M % 4 == 0 and N % 128 == 0 and K % 512 == 0)
import torch


def run(a, w, a_scales, w_scales):
    return torch._scaled_mm(a, w.t(), a_scales.t(), w_scales.t(), out_dtype=torch.bfloat16)
