# The fused kernel of torch.optim.AdamW.
#@ compiler(torch)
#@ constants(STEP)
import functools

import torch


@functools.cache
def counter(step, device):
    """The optimiser keeps this on the device between its steps."""
    return torch.full([], step, dtype=torch.float32, device=device)


def run(param, grad, moment, variance, STEP):
    tensors = [param], [grad], [moment], [variance], [], [counter(STEP, param.device)]
    rates = {"lr": 0.001, "beta1": 0.9, "beta2": 0.999, "weight_decay": 0.1, "eps": 1e-8}
    torch._fused_adamw_(*tensors, **rates, amsgrad=False, maximize=False)
    return param, moment, variance
