# What autograd calls after cuDNN's attention. It refuses a single key.
#@ compiler(torch)
#@ require(S > 1)
#@ constants(S, CAUSAL)
import torch


def run(dy, q, k, v, y, lse, S, CAUSAL):
    unused_seed = q.new_empty((), dtype=torch.int64)
    return torch.ops.aten._scaled_dot_product_cudnn_attention_backward(
        dy, q, k, v, y, lse[..., None], unused_seed, unused_seed, None, None, None, S, S, 0.0, CAUSAL == 1
    )
