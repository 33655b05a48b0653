# cuDNN's attention, which is the fastest of PyTorch's on Hopper. It refuses a single key.
#@ compiler(torch)
#@ require(S > 1)
#@ constants(CAUSAL)
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel


def run(q, k, v, CAUSAL):
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        return torch.nn.functional.scaled_dot_product_attention(
            q, k, v, is_causal=CAUSAL == 1, enable_gqa=True
        )
