# PyTorch's batch norm for inference on a channels-last view, and then ReLU in place.
#@ compiler(torch)
import torch.nn.functional as F


def run(x, mean, variance, weight, bias):
    return F.batch_norm(x.movedim(3, 1), mean, variance, weight, bias, eps=1e-5).relu_().movedim(1, 3)
