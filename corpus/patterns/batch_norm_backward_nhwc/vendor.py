# What autograd calls for a batch norm in training, on channels-last views.
#@ compiler(torch)
import torch


def run(grad, x, mean, rstd, weight):
    backward = torch.ops.aten.native_batch_norm_backward
    images = grad.movedim(3, 1), x.movedim(3, 1)
    grad_x, grad_weight, grad_bias = backward(*images, weight, None, None, mean, rstd, True, 1e-5, [True] * 3)
    return grad_x.movedim(1, 3), grad_weight, grad_bias
