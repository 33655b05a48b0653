# PyTorch's batch norm for inference, and then ReLU in place.
#@ compiler(torch)
import torch.nn.functional as F


def run(x, mean, variance, weight, bias):
    return F.batch_norm(x, mean, variance, weight, bias, eps=1e-5).relu_()
